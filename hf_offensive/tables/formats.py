"""One reader for each file format. Each returns the column names, and a function that streams the records."""

import csv
import gzip
import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import IO, Any, NamedTuple

from hf_offensive.errors import InputError, import_extra
from hf_offensive.tables.headers import find_header, is_blank

Row = list[Any]
NumberedRows = Iterator[tuple[int, Row]]

_SAMPLE_ROWS = 200
_LONGEST_CELL = 2**26


class _Absent:
    """A key that one JSON record lacks and another has."""


ABSENT = _Absent()


@dataclass(frozen=True)
class ReadOptions:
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
    columns: list[str]
    rows: Callable[[], Iterator[Row]]
    arrow_schema: Any = None
    all_text: bool = False


def _open_bytes(path: Path) -> Any:
    return gzip.open(path) if path.suffix.lower() == ".gz" else open(path, "rb")


def _open_text(path: Path, options: ReadOptions, newline: str | None = "") -> IO[str]:
    encoding = "utf-8-sig" if options.encoding.lower() in ("utf-8", "utf8") else options.encoding
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    return opener(path, "rt", encoding=encoding, newline=newline)


def _grid(path: Path, numbered: Callable[[], NumberedRows], options: ReadOptions) -> Contents:
    """Make a table of non-blank rows of cells, which may start with a title."""
    sample = [row for _, row in islice(numbered(), _SAMPLE_ROWS)]
    if not sample:
        raise InputError(f"{path} is empty.")
    start, _ = find_header(sample, options.text_column)
    width = max(
        index + 1 for row in sample[start:] for index, cell in enumerate(row) if index == 0 or not is_blank(cell)
    )
    columns = ["" if cell is None else str(cell) for cell in sample[start][:width]]

    def rows() -> Iterator[Row]:
        for line, row in islice(numbered(), start + 1, None):
            if len(row) == len(columns):
                yield row
            elif all(map(is_blank, row[len(columns) :])):
                yield (row + [None] * len(columns))[: len(columns)]
            else:
                raise InputError(
                    f"Line {line} of {path} has {len(row)} cells, but the header has {len(columns)}. "
                    "Name every column, and put quotes around any text that holds the separator."
                )

    return Contents(columns, rows)


def read_delimited(path: Path, options: ReadOptions) -> Contents:
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))

    def numbered(dialect: dict[str, Any]) -> NumberedRows:
        with _open_text(path, options) as file:
            reader = csv.reader(file, strict=True, **dialect)
            line = 1
            try:
                for row in reader:
                    # A lone "" is a record without text, where a line of bare separators is an empty row.
                    if row == [""] or "".join(row).strip():
                        yield line, row
                    line = reader.line_num + 1
            except csv.Error as error:
                raise InputError(
                    f"The record at line {line} of {path} has a quote that is not closed or not doubled ({error})."
                ) from error

    def fit(dialect: dict[str, Any]) -> tuple[bool, bool, bool, float]:
        sample: list[Row] = []
        try:
            sample.extend(row for _, row in islice(numbered(dialect), _SAMPLE_ROWS))
            parsed = True
        except InputError:
            parsed = False
        if not sample:
            return False, False, False, 0
        start, named = find_header(sample, options.text_column)
        width = len(sample[start])
        return named, width > 1, parsed, sum(len(row) == width for row in sample[start:]) / len(sample[start:])

    separators = "\t,;|" if any(suffix.lower() in (".tsv", ".tab") for suffix in path.suffixes) else ",;\t|"
    dialects: list[dict[str, Any]] = [{"delimiter": separator} for separator in separators]
    # Tab-separated files are often written with no quoting at all.
    dialects.append({"delimiter": "\t", "quoting": csv.QUOTE_NONE})
    best = max(dialects, key=fit)
    if "quoting" in best and separators[0] != "\t" and not fit(best)[1]:
        best = dialects[0]
    # Typed by hand as "id, text": the space after each separator belongs to no cell.
    names = next((row for _, row in islice(numbered(best), 1)), [])[1:]
    best["skipinitialspace"] = bool(names) and all(name.startswith(" ") for name in names)
    return _grid(path, lambda: numbered(best), options)._replace(all_text=True)


def read_lines(path: Path, options: ReadOptions) -> Contents:
    def rows() -> Iterator[Row]:
        with _open_text(path, options, newline=None) as file:
            yield from ([line.removesuffix("\n")] for line in file if not line.isspace())

    return Contents([options.text_column or "text"], rows, all_text=True)


def _objects(path: Path, records: Callable[[], Iterable[tuple[str, Any]]]) -> Contents:
    def objects() -> Iterator[dict[str, Any]]:
        for place, record in records():
            if not isinstance(record, dict | str):
                raise InputError(f"{place} of {path} is neither an object nor a string.")
            yield record if isinstance(record, dict) else {"text": record}

    columns = list(dict.fromkeys(key for record in objects() for key in record))
    if not columns:
        raise InputError(f"{path} is empty.")
    return Contents(columns, lambda: ([record.get(key, ABSENT) for key in columns] for record in objects()))


def read_json_lines(path: Path, options: ReadOptions) -> Contents:
    def records() -> Iterator[tuple[str, Any]]:
        with _open_text(path, options, newline=None) as file:
            for number, line in enumerate(file, start=1):
                try:
                    if not line.isspace():
                        yield f"Line {number}", json.loads(line)
                except json.JSONDecodeError as error:
                    raise InputError(f"Line {number} of {path} is not JSON: {error.msg}.") from error

    return _objects(path, records)


def read_json(path: Path, options: ReadOptions) -> Contents:
    """Read a list of records, bare or as an object's only list. It is held in memory, unlike the other formats."""
    try:
        with _open_text(path, options) as file:
            document = json.load(file)
    except json.JSONDecodeError as error:
        # `datasets` and pandas write JSON Lines under this ending.
        if error.msg == "Extra data":
            return read_json_lines(path, options)
        raise InputError(f"{path} is not JSON: {error}.") from error
    lists = [value for value in document.values() if isinstance(value, list)] if isinstance(document, dict) else []
    if len(lists) == 1 and all(isinstance(record, dict) for record in lists[0]):
        document = lists[0]
    records = document if isinstance(document, list) else [document]
    return _objects(path, lambda: ((f"Item {number}", record) for number, record in enumerate(records, start=1)))


def read_parquet(path: Path, options: ReadOptions) -> Contents:
    from pyarrow import parquet

    def rows() -> Iterator[Row]:
        with _open_bytes(path) as file:
            for batch in parquet.ParquetFile(file, buffer_size=2**20, pre_buffer=False).iter_batches(4096):
                yield from map(list, zip(*(column.to_pylist() for column in batch.columns), strict=True))

    with _open_bytes(path) as file:
        schema = parquet.read_schema(file)
    return Contents(schema.names, rows, schema)


def read_xlsx(path: Path, options: ReadOptions) -> Contents:
    openpyxl = import_extra("openpyxl", extra="xlsx")

    def cells(sheet: str, *, values: bool) -> Iterator[tuple[Any, ...]]:
        with _open_bytes(path) as file, closing(openpyxl.load_workbook(file, read_only=True, data_only=values)) as book:
            # The size that a file declares can be wrong, and rows beyond it would be lost.
            book[sheet].reset_dimensions()
            yield from book[sheet].iter_rows(values_only=True)

    def numbered(sheet: str) -> NumberedRows:
        both = zip(cells(sheet, values=True), cells(sheet, values=False), strict=True)
        for line, (values, written) in enumerate(both, start=1):
            # A "formula" that was never computed is a comment that starts with "=".
            row = [formula if value is None else value for value, formula in zip(values, written, strict=True)]
            if not all(map(is_blank, row)):
                yield line, row

    with _open_bytes(path) as file, closing(openpyxl.load_workbook(file, read_only=True)) as book:
        names = [sheet.title for sheet in book.worksheets]
    samples = {name: [row for _, row in islice(numbered(name), _SAMPLE_ROWS)] for name in names}
    filled = [name for name in names if samples[name]] or names[:1]
    with_text = [name for name in filled if samples[name] and find_header(samples[name], options.text_column)[1]]
    chosen = [name for name in names if name == options.sheet] if options.sheet else with_text or filled
    if len(chosen) != 1:
        raise InputError(f"{path} has the sheets {', '.join(names)}. Pass --sheet with the one to read.")
    return _grid(path, lambda: numbered(chosen[0]), options)


READERS: dict[str, Callable[[Path, ReadOptions], Contents]] = {
    ".csv": read_delimited,
    ".tsv": read_delimited,
    ".tab": read_delimited,
    ".jsonl": read_json_lines,
    ".ndjson": read_json_lines,
    ".json": read_json,
    ".parquet": read_parquet,
    ".xlsx": read_xlsx,
    ".txt": read_lines,
}
