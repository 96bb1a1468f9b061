"""What every reader and writer shares: the options, the shape of a table, and compression."""

import gzip
import json
import math
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, NamedTuple

from hf_offensive.errors import InputError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

Row = list[Any]

LONGEST_RECORD = 2**26
"""In characters."""
ZstdError = zstd.ZstdError


class _Absent:
    """A key that one JSON record lacks and another has."""


ABSENT = _Absent()


@dataclass(frozen=True)
class ReadOptions:
    """The commands' reading flags, under the same names."""

    text_column: str | None = None
    encoding: str = "utf-8"
    sheet: str | None = None
    records: str | None = None
    separator: str | None = None
    quoting: str | None = None
    header_line: int | None = None
    pad_rows: bool = False
    minus_one: str | None = None


class Contents(NamedTuple):
    """A file's column names, and a function that streams its records.

    Attributes:
        arrow: For Parquet, the schema and a function that streams the batches as they are stored.
        all_text: Whether every cell is a string.
        length: The number of records, if finding the columns took reading them all.
        title: The lines above the header, which were passed over.
    """

    columns: list[str]
    rows: Callable[[], Iterator[Row]]
    arrow: tuple[Any, Callable[[], Iterator[Any]]] | None = None
    all_text: bool = False
    length: int | None = None
    title: tuple[int, ...] = ()


class NoTextError(InputError):
    """A file holds no records, or none of their columns is plainly the text."""


def cell_text(cell: Any) -> str:
    return "" if cell is None or cell is ABSENT or (isinstance(cell, float) and math.isnan(cell)) else str(cell)


def _finite(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _finite(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_finite, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value


_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False, check_circular=False, default=str).encode


def json_text(value: Any) -> str:
    """Return standard JSON, which has null where Python has NaN or infinity."""
    try:
        return _encode(value)
    except ValueError:
        return _encode(_finite(value))


def plain_text(cell: Any) -> str:
    """Return a cell for a format that has only text."""
    return json_text(cell) if isinstance(cell, dict | list) else cell_text(cell)


def format_of(path: Path) -> str:
    """Return the ending that names a file's format, under any compression. A bare ".zst" is JSON Lines."""
    outer = path.suffix.lower()
    if outer not in (".gz", ".zst"):
        return outer
    inner = Path(path.stem).suffix.lower()
    return ".jsonl" if outer == ".zst" and not inner[1:].isalpha() else inner


def open_bytes(path: Path, mode: Any = "rb", encoding: str | None = None, newline: str | None = None) -> Any:
    text: dict[str, Any] = {"encoding": encoding, "newline": newline}
    if path.suffix.lower() == ".zst":
        # Reddit's dumps use the longest window there is, which the decoder refuses unless told.
        return zstd.open(path, mode, options={zstd.DecompressionParameter.window_log_max: 31}, **text)
    return (gzip.open if path.suffix.lower() == ".gz" else open)(path, mode, **text)


def open_text(path: Path, options: ReadOptions, newline: str | None = "") -> IO[str]:
    encoding = "utf-8-sig" if options.encoding.lower() in ("utf-8", "utf8") else options.encoding
    return open_bytes(path, "rt", encoding, newline)


def numbered_lines(path: Path, options: ReadOptions) -> Iterator[tuple[int, str]]:
    """Yield each line that is not blank, with its line break."""
    with open_text(path, options, newline=None) as file:
        for number, line in enumerate(iter(lambda: file.readline(LONGEST_RECORD), ""), start=1):
            if len(line) == LONGEST_RECORD:
                raise InputError(f"Line {number} of {path} is longer than the limit of {LONGEST_RECORD:,} characters.")
            if not line.isspace():
                yield number, line


def compressing(file: IO[bytes], path: Path) -> Any:
    """Return a file that writes into `file` with the compression that the ending of `path` names."""
    if path.suffix.lower() == ".gz":
        # Without a name or a time, equal contents give equal files.
        return gzip.GzipFile("", "wb", compresslevel=4, fileobj=file, mtime=0)
    return zstd.ZstdFile(file, "wb") if path.suffix.lower() == ".zst" else file
