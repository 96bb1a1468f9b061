"""Writing a file so that a reader, or a kill, never meets half of it."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield an unused path, with the same ending, whose file then takes the place and the permissions of `path`."""
    unfinished = path.with_name(f".partial-{uuid4().hex[:8]}-{path.name}")
    try:
        if path.exists():
            # Before anything is written, so that a private file's contents are never open to others.
            unfinished.touch(0o600)
        yield unfinished
        if path.exists():
            shutil.copymode(path, unfinished)
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)
