"""The folder of `hf-offensive train`, which at any moment holds either a finished model or a run that can go on."""

import json
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hf_offensive.errors import InputError
from hf_offensive.files import replacing

_CONFIG = "config.json"


@dataclass(frozen=True)
class OutputFolder:
    """Trainer's checkpoints lie in it. The model is made in a hidden folder inside, and moved up only when whole."""

    path: Path

    @property
    def _hidden(self) -> Path:
        return self.path / ".unfinished"

    @property
    def finished(self) -> bool:
        return (self.path / _CONFIG).is_file()

    def check(self, *, resume: bool) -> None:
        """Refuse a folder that holds anything but, with `resume`, a run."""
        stopped = self._hidden.is_dir()
        taken = self.path.exists() and (not self.path.is_dir() or any(self.path.iterdir()))
        if taken and not (resume and (stopped or self.finished)):
            advice = ", or pass --resume" if stopped else ""
            raise InputError(f"{self.path} is not empty. Choose another folder{advice}.")

    def tidy(self) -> None:
        """Remove what only a stopped run needs."""
        if self._hidden.is_dir():
            for resumable in self.path.glob("checkpoint-[0-9]*"):
                shutil.rmtree(resumable)
            (self.path / "trainer_state.json").unlink(missing_ok=True)
            shutil.rmtree(self._hidden)

    @contextmanager
    def building(self, inputs: Mapping[str, Any]) -> Iterator[Path]:
        """Yield an empty folder for the model. A run goes on only with the same `inputs`, which are JSON values."""
        self._hidden.mkdir(parents=True, exist_ok=True)
        self._note(inputs)
        model = self._hidden / "model"
        shutil.rmtree(model, ignore_errors=True)
        model.mkdir()
        try:
            yield model
        except InputError:
            if not any(self.path.glob("checkpoint-*")):
                self.tidy()
            raise
        # The config comes last, because without it nothing takes the folder for a checkpoint.
        for file in sorted(model.iterdir(), key=lambda file: file.name == _CONFIG):
            file.replace(self.path / file.name)
        self.tidy()

    def _note(self, inputs: Mapping[str, Any]) -> None:
        note = self._hidden / "inputs.json"
        earlier = json.loads(note.read_bytes()) if note.exists() and any(self.path.glob("checkpoint-*")) else inputs
        if changed := [name for name in inputs if earlier.get(name) != inputs[name]]:
            raise InputError(
                f"The run in {self.path} was started with another {changed[0]}. "
                "Repeat its command, or choose another folder."
            )
        with replacing(note) as unfinished:
            unfinished.write_text(json.dumps(inputs), "utf-8")
