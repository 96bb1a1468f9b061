"""Users' files. Every command reads them through `open_table`."""

import gzip
import logging
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from hf_offensive.errors import InputError
from hf_offensive.tables.delimited import read_delimited, read_text
from hf_offensive.tables.formats import Contents, NoTextError, ReadOptions, Row, ZstdError, cell_text, format_of
from hf_offensive.tables.headers import listing, matching
from hf_offensive.tables.json_records import read_json, read_json_lines
from hf_offensive.tables.parquet import read_parquet
from hf_offensive.tables.paths import Keys, follow, joined_pieces, leaf_paths, obvious_texts
from hf_offensive.tables.workbooks import read_xlsx

logger = logging.getLogger(__name__)

READERS: dict[str, Callable[[Path, ReadOptions], Contents]] = {
    ".csv": read_delimited,
    ".tsv": read_delimited,
    ".tab": read_delimited,
    ".jsonl": read_json_lines,
    ".ndjson": read_json_lines,
    ".json": read_json,
    ".parquet": read_parquet,
    ".xlsx": read_xlsx,
    ".txt": read_text,
}
_SAMPLE_RECORDS = 1000
_DAMAGE = (ValueError, LookupError, EOFError, SyntaxError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile, ZstdError)


class Field(NamedTuple):
    """A column, or a path into one."""

    name: str
    column: int
    keys: Keys = ()


@dataclass(frozen=True)
class Table:
    """A table whose records can be streamed any number of times. Cells keep the type that the file gives them."""

    name: str
    contents: Contents
    options: ReadOptions

    @classmethod
    def of(cls, name: str, contents: Contents, options: ReadOptions) -> "Table":
        table = cls(name, contents, options)
        _ = table.text_field
        return table

    @property
    def columns(self) -> list[str]:
        return self.contents.columns

    def rows(self) -> Iterator[Row]:
        with explained(self.name):
            yield from self.contents.rows()

    def texts(self) -> Iterator[str]:
        """Yield each record's text, which is empty where it has none."""
        return (self.text_of(row, number) for number, row in enumerate(self.rows(), start=1))

    def text_of(self, row: Row, number: int) -> str:
        name, column, keys = self.text_field
        cell = row[column]
        if type(cell) is str and not keys:
            return cell
        found = follow(cell, keys)
        if len(found) == 1 and type(found[0]) is str:
            return found[0]
        texts = [joined_pieces(one) if isinstance(one, dict | list | bytes) else cell_text(one) for one in found]
        if None in texts or (keys and isinstance(cell, str) and cell.strip()):
            raise InputError(
                f'Record {number} of {self.name} has no plain text in "{name}". {self.choices()} '
                "Pass --text-column with one of them."
            )
        return "\n".join(filter(None, texts))

    def _sample(self) -> list[tuple[str, Any]]:
        rows = [] if self.contents.all_text else islice(self.rows(), _SAMPLE_RECORDS)
        return [pair for row in rows for pair in zip(self.columns, row, strict=True)]

    def choices(self) -> str:
        """Return a sentence that lists the columns, and the paths into those that are nested."""
        inside: dict[str, dict[str, None]] = {column: {} for column in self.columns}
        for column, cell in self._sample():
            inside[column] |= dict.fromkeys(path for path in leaf_paths(cell, column) if path != column)
        return listing([path for column in self.columns for path in inside[column] or [column]])

    def fields(self, name: str) -> list[Field]:
        """Return the columns called `name` or, if there is none, the dotted path that it spells."""
        if columns := matching(self.columns, name):
            return [Field(self.columns[column], column) for column in columns]
        first, *keys = name.split(".")
        paths = [Field(name, column, tuple(keys)) for column in matching(self.columns, first)]
        return [path for path in paths if any(follow(row[path.column], keys) for row in self.rows())]

    def field(self, name: str, flag: str) -> Field:
        found = self.fields(name)
        if len(found) != 1:
            problem = "several columns" if found else "no column"
            raise (InputError if found else NoTextError)(
                f'{self.name} has {problem} named "{name}". {self.choices()} Pass {flag} with one of them.'
            )
        return found[0]

    @cached_property
    def text_field(self) -> Field:
        if self.options.text_column:
            return self.field(self.options.text_column, "--text-column")
        obvious = obvious_texts([*((column, None) for column in self.columns), *self._sample()])
        if len(obvious) != 1:
            raise (InputError if obvious else NoTextError)(
                f"It is not obvious which column of {self.name} holds the text. {self.choices()} Pass --text-column "
                "with one of them, or --header-line if those are a title. A file with one text a line and no header "
                "should end in .txt."
            )
        return Field(".".join(obvious[0]), self.field(obvious[0][0], "--text-column").column, obvious[0][1:])


def open_table(path: str | Path, options: ReadOptions | None = None) -> Table:
    path, options = Path(path), options or ReadOptions()
    check_is_file(path)
    if format_of(path) not in READERS:
        raise InputError(
            f"The ending of {path} names no known format. Use {', '.join(READERS)}, with or without .gz or .zst."
        )
    with explained(str(path)):
        table = Table.of(str(path), READERS[format_of(path)](path, options), options)
    if title := table.contents.title:
        logger.warning("Passed over a title in %s, down to line %d.", path, title[-1])
    return table


def check_is_file(path: Path) -> None:
    if not path.is_file():
        raise InputError(f"{path} is not a file." if path.exists() else f"{path} does not exist.")


@contextmanager
def explained(name: str) -> Iterator[None]:
    """Turn the errors of decoders and parsers into one that names the file."""
    try:
        yield
    except InputError:
        raise
    except UnicodeError as error:
        raise InputError(
            f"{name} does not decode: {error}. Pass --encoding with the one that it was saved in, "
            'such as cp1252, or utf-16 for Excel\'s "Unicode text".'
        ) from error
    except _DAMAGE as error:
        raise InputError(f"{name} cannot be read in the format that its ending names: {error}") from error
