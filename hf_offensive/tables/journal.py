"""The folder beside an unfinished output that holds the results so far, so that a stopped job can go on."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np

from hf_offensive.files import replacing
from hf_offensive.tables.scorer import Block


def flush_to_disk(path: Path) -> None:
    with open(path, "ab") as file:
        os.fsync(file.fileno())


@contextmanager
def _durable(path: Path) -> Iterator[IO[bytes]]:
    with replacing(path) as unfinished:
        with open(unfinished, "wb") as file:
            yield file
        flush_to_disk(unfinished)


def write_note(path: Path, note: dict[str, Any]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with _durable(path) as file:
        file.write(json.dumps(note).encode())


def read_note(path: Path | None) -> dict[str, Any]:
    """Return what `write_note` wrote, or nothing if it is missing or damaged."""
    try:
        return dict(json.loads(path.read_bytes())) if path else {}
    except (FileNotFoundError, NotADirectoryError, ValueError, TypeError):
        return {}


class Journal:
    def __init__(self, output: Path) -> None:
        self.folder = output.with_name(f"{output.name}.partial")
        self.lock = self.folder / "lock"
        self.output = self.folder / "output"
        self._job = self.folder / "job.json"

    def job(self) -> dict[str, Any]:
        """Return the description of the job that these results belong to, if there is one."""
        return read_note(self._job)

    def is_foreign(self) -> bool:
        """Whether something that is not a journal has its name."""
        if not self.folder.exists() or self._job.exists():
            return False
        return self.folder.is_file() or any(
            path != self.lock and not path.name.endswith(f"-{self._job.name}") for path in self.folder.iterdir()
        )

    def start(self, job: dict[str, Any], *, afresh: bool) -> None:
        for block in self.folder.glob("*.np[yz]") if afresh else ():
            block.unlink()
        write_note(self._job, job)

    def save(self, number: int, block: Block) -> None:
        with _durable(self.folder / f"{number}.npz") as file:
            np.savez(file, numbers=block.numbers, words=np.frombuffer(json.dumps(block.words).encode(), np.uint8))

    def load(self, number: int) -> Block | None:
        if not (path := self.folder / f"{number}.npz").exists():
            return None
        with np.load(path) as saved:
            return Block(saved["numbers"], json.loads(saved["words"].tobytes()))

    def remove(self) -> None:
        """The blocks go first, so that what a kill leaves is still known to be a journal."""
        for block in self.folder.glob("*.npz"):
            block.unlink()
        shutil.rmtree(self.folder, ignore_errors=True)
