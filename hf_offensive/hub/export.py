"""A complete Hub repository. Export, publish and training all come through here."""

import json
import shutil
import signal
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from huggingface_hub import snapshot_download

from hf_offensive.errors import InputError
from hf_offensive.hub.card_edits import CARD_FILE, Card
from hf_offensive.hub.cards import generate_card
from hf_offensive.hub.onnx_export import add_graph
from hf_offensive.hub.record import Record
from hf_offensive.hub.remote_code import (
    CODE_FILES,
    copy_code,
    model_requirements,
    parser_requirements,
    write_requirements,
)
from hf_offensive.hub.space import write_space
from hf_offensive.inference.checkpoint import DATA_FILES, ONNX_FILE, PRETRAINED, RECORD_FILE, Checkpoint, local_folder
from hf_offensive.inference.detector import Detector
from hf_offensive.models.language import LANGUAGES_FILE

ALLOWED_FILES = (
    *DATA_FILES,
    ONNX_FILE,
    RECORD_FILE,
    LANGUAGES_FILE,
    CARD_FILE,
    "requirements.txt",
    *(path.name for path in CODE_FILES),
)
"""All that a repository may hold: no training text, predictions, pickles or optimiser state."""

_UNFINISHED = ".partial-"


def export(
    source: str | Path | None,
    output: Path,
    *,
    changes: Mapping[str, Any] | None = None,
    name: str | None = None,
    space: bool = False,
    license: str | None = None,
) -> None:
    """Write the checkpoint `source` as a complete repository, with `changes` to its config.

    Args:
        name: What the card calls the model: its Hub id, or by default the folder's name.
        space: Also write a Gradio Space into the repository's `space` folder.
        license: The Hub's name for the model's licence, in place of the one in its card.
    """
    checkpoint = Checkpoint.open(source)
    if local_folder(source) is None:
        # It joins the checkpoint's other files, which are all that Detector fetches.
        snapshot_download(str(source), revision=checkpoint.folder.name, allow_patterns=CARD_FILE)
    with new_folder(output) as folder:
        for file in (*DATA_FILES, ONNX_FILE, CARD_FILE):
            if (checkpoint.folder / file).exists():
                shutil.copyfile(checkpoint.folder / file, folder / file)
        record = Record.read(checkpoint.folder)
        if changes:
            update_config(folder, changes)
            record.notes.append("The thresholds were refitted after the results above were measured.")
        record.write(folder)
        complete_repository(folder, name=name or output.resolve().name, license=license)
        if space:
            write_space(folder, name)


@contextmanager
def unwinding_on_sigterm() -> Iterator[None]:
    """Let SIGTERM end the program as Ctrl-C does, so that temporary folders are removed."""
    if threading.current_thread() is not threading.main_thread() or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield
        return
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """Yield a folder that takes the place of `path` only once it is whole."""
    killed = [entry for entry in path.glob(f"{_UNFINISHED}*") if entry.is_dir()]
    if path.exists() and (not path.is_dir() or set(path.iterdir()) - set(killed)):
        raise InputError(f"{path} already exists and is not empty. Choose another folder.")
    for leftover in killed:
        shutil.rmtree(leftover)
    path.mkdir(parents=True, exist_ok=True)
    with unwinding_on_sigterm(), TemporaryDirectory(dir=path, prefix=_UNFINISHED) as scratch:
        yield Path(scratch)
        # The config comes last, because without it nothing takes the folder for a checkpoint.
        for entry in sorted(Path(scratch).iterdir(), key=lambda entry: entry.name == "config.json"):
            entry.rename(path / entry.name)


def update_config(folder: Path, changes: Mapping[str, Any], name: str = "config.json") -> None:
    values = _without_paths(json.loads((folder / name).read_bytes())) | dict(changes)
    (folder / name).write_text(json.dumps(values, indent=2, ensure_ascii=False) + "\n", "utf-8")


def _without_paths(values: dict[str, Any]) -> dict[str, Any]:
    """transformers records where a model or tokenizer was loaded from."""
    return {
        key: _without_paths(value) if key == "encoder_config" else value
        for key, value in values.items()
        if not key.endswith(("name_or_path", "_file"))
    }


def complete_repository(folder: Path, *, name: str | None = None, license: str | None = None) -> None:
    """Add the code, the ONNX graph, the handler, the requirements and the card to a checkpoint's folder."""
    earlier = Card.read(folder / CARD_FILE) if (folder / CARD_FILE).exists() else None
    for file in ("config.json", "tokenizer_config.json"):
        update_config(folder, {}, file)
    checkpoint = Checkpoint.open(folder)
    model_type = checkpoint.description.model_type
    copy_code(folder, model_type)
    add_graph(folder)
    if checkpoint.description.languages:
        shutil.copyfile(PRETRAINED / LANGUAGES_FILE, folder / LANGUAGES_FILE)
    write_requirements(folder, [*model_requirements(model_type), *parser_requirements(checkpoint)])
    card = generate_card(Detector(checkpoint), Record.read(folder), name or folder.resolve().name)
    if earlier:
        card.keep_edits(earlier)
    if license:
        card.set_license(license)
    card.write(folder / CARD_FILE)
