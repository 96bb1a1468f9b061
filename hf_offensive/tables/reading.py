"""Users' files. Every command reads them through `open_table`."""

import gzip
import math
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hf_offensive.errors import InputError
from hf_offensive.tables.formats import ABSENT, READERS, Contents, ReadOptions, Row
from hf_offensive.tables.headers import find_text_column


@dataclass(frozen=True)
class Table:
    """A table whose records can be streamed any number of times. Cells keep the type that the file gives them."""

    name: str
    contents: Contents
    text_index: int

    @classmethod
    def of(cls, name: str, contents: Contents, options: ReadOptions) -> "Table":
        return cls(name, contents, find_text_column(contents.columns, options.text_column, source=name))

    @property
    def columns(self) -> list[str]:
        return self.contents.columns

    def rows(self) -> Iterator[Row]:
        with _explained(self.name):
            yield from self.contents.rows()

    def texts(self) -> Iterator[str]:
        """Yield each record's text, which is empty where it has none."""
        index = self.text_index
        for number, row in enumerate(self.rows(), start=1):
            cell = row[index]
            if isinstance(cell, dict | list | bytes):
                raise InputError(f'Record {number} of {self.name} has no plain text in "{self.columns[index]}".')
            yield cell if isinstance(cell, str) else cell_text(cell)


def cell_text(cell: Any) -> str:
    return "" if cell is None or cell is ABSENT or (isinstance(cell, float) and math.isnan(cell)) else str(cell)


def format_of(path: Path) -> str:
    """Return the ending that names a file's format, under any ".gz"."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def open_table(path: str | Path, options: ReadOptions | None = None) -> Table:
    path, options = Path(path), options or ReadOptions()
    if not path.is_file():
        raise InputError(f"{path} is not a file." if path.exists() else f"{path} does not exist.")
    if format_of(path) not in READERS:
        raise InputError(f"The ending of {path} names no known format. Use {', '.join(READERS)}, with or without .gz.")
    with _explained(str(path)):
        return Table.of(str(path), READERS[format_of(path)](path, options), options)


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except UnicodeError as error:
        raise InputError(
            f"{name} does not decode: {error}. Pass --encoding with the one that it was saved in, "
            "such as cp1252 or utf-16."
        ) from error
    except (ValueError, LookupError, EOFError, SyntaxError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile) as error:
        raise InputError(f"{name} cannot be read in the format that its ending names: {error}") from error
