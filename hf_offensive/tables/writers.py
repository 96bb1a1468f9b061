"""Writing a table's records, unchanged, with new columns beside them."""

import csv
import datetime
import gzip
import io
import json
import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, Any, NamedTuple

from hf_offensive.errors import InputError, import_extra
from hf_offensive.tables.formats import ABSENT, Row
from hf_offensive.tables.reading import Table, cell_text, format_of

_XLSX_ROWS = 1_048_576
_XLSX_CELL = 32_767
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class Additions(NamedTuple):
    """New columns: `{name: float or str}`, and a row of cells for each record. A float arrives as its digits."""

    types: dict[str, type]
    rows: Iterator[list[str | None]]


def _plain(cell: Any) -> str:
    return json.dumps(cell, ensure_ascii=False, default=str) if isinstance(cell, dict | list) else cell_text(cell)


def _typed(table: Table, added: Additions) -> Iterator[Row]:
    kinds = list(added.types.values())
    for row, cells in zip(table.rows(), added.rows, strict=True):
        yield row + [cell and kind(cell) for kind, cell in zip(kinds, cells, strict=True)]


def _text(file: IO[bytes]) -> io.TextIOWrapper:
    # JSON can hold a lone surrogate, which UTF-8 cannot. This writes its JSON escape.
    return io.TextIOWrapper(file, "utf-8", errors="backslashreplace", newline="")


def _write_delimited(separator: str, file: IO[bytes], table: Table, added: Additions) -> None:
    rows = table.rows() if table.contents.all_text else (list(map(_plain, row)) for row in table.rows())
    with _text(file) as text:
        writer = csv.writer(text, delimiter=separator)
        writer.writerow([*table.columns, *added.types])
        writer.writerows(row + cells for row, cells in zip(rows, added.rows, strict=True))


def _write_json(as_list: bool, file: IO[bytes], table: Table, added: Additions) -> None:
    columns = [*table.columns, *added.types]
    encode = json.JSONEncoder(ensure_ascii=False, default=str).encode
    with _text(file) as text:
        text.write("[\n" * as_list)
        for index, row in enumerate(_typed(table, added)):
            record = {name: cell for name, cell in zip(columns, row, strict=True) if cell is not ABSENT}
            text.write(f"{',' * (as_list and index > 0)}{encode(record)}\n")
        text.write("]\n" * as_list)


def _write_parquet(file: IO[bytes], table: Table, added: Additions) -> None:
    import pyarrow as pa
    from pyarrow import parquet

    simple = {str: pa.string(), float: pa.float64(), int: pa.int64(), bool: pa.bool_()}
    simple |= {datetime.datetime: pa.timestamp("us")}
    schema, as_text = table.contents.arrow_schema, set()
    if schema is None:
        kinds: list[set[type]] = [set() for _ in table.columns]
        for row in () if table.contents.all_text else table.rows():
            for seen, cell in zip(kinds, row, strict=True):
                if cell is not None and cell is not ABSENT:
                    seen.add(object if isinstance(cell, int) and abs(cell) >= 2**63 else type(cell))
        types = [simple.get(seen.pop(), pa.string()) if len(seen) == 1 else pa.string() for seen in kinds]
        schema = pa.schema(zip(table.columns, types, strict=True))
        as_text = {index for index, kind in enumerate(types) if kind == pa.string()}
    for name, kind in added.types.items():
        schema = schema.append(pa.field(name, simple[kind]))
    rows = _typed(table, added)
    with parquet.ParquetWriter(file, schema) as writer:
        while batch := list(islice(rows, 16_384)):
            columns = [
                [
                    None if cell is None or cell is ABSENT else _plain(cell) if index in as_text else cell
                    for cell in cells
                ]
                for index, cells in enumerate(zip(*batch, strict=True))
            ]
            writer.write_table(pa.table(columns, schema=schema))


def _write_xlsx(file: IO[bytes], table: Table, added: Additions) -> None:
    openpyxl = import_extra("openpyxl", extra="xlsx")
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()

    def cell(value: Any) -> Any:
        # A spreadsheet keeps 15 digits of a number, which is too few for an id.
        is_number = isinstance(value, int | float) and abs(value) < 1e15
        if value is None or is_number or (isinstance(value, datetime.date) and not getattr(value, "tzinfo", None)):
            return value
        text = _NOT_XML.sub(lambda match: f"_x{ord(match[0]):04X}_", _plain(value))
        if len(text) > _XLSX_CELL:
            raise InputError(
                f"{table.name} has a cell too long for xlsx ({_XLSX_CELL:,} characters). Write CSV instead."
            )
        written = openpyxl.cell.WriteOnlyCell(sheet, text)
        written.data_type = "s"  # Never a formula, even if it starts with "=".
        return written

    try:
        sheet.append([cell(name) for name in (*table.columns, *added.types)])
        for row in _typed(table, added):
            sheet.append([cell(value) for value in row])
    finally:
        book.save(file)


_WRITERS: dict[str, Callable[[IO[bytes], Table, Additions], None]] = {
    ".csv": partial(_write_delimited, ","),
    ".tsv": partial(_write_delimited, "\t"),
    ".jsonl": partial(_write_json, False),
    ".ndjson": partial(_write_json, False),
    ".json": partial(_write_json, True),
    ".parquet": _write_parquet,
    ".xlsx": _write_xlsx,
}


def check_writable(table: Table, records: int, output: Path) -> None:
    """Refuse, before any work, an output format that would lose something."""
    kind = format_of(output)
    if kind not in _WRITERS:
        raise InputError(f"The ending of {output} names no output format. Use {', '.join(_WRITERS)}.")
    if kind not in (".csv", ".tsv", ".xlsx") and len(set(table.columns)) < len(table.columns):
        raise InputError(f"{table.name} has two columns of one name, which {kind} cannot hold. Write CSV instead.")
    if kind == ".xlsx":
        import_extra("openpyxl", extra="xlsx")
        if records >= _XLSX_ROWS:
            raise InputError(
                f"{table.name} has {records:,} records, and xlsx holds fewer. Write CSV or Parquet instead."
            )


def write_table(path: Path, table: Table, added: Additions) -> None:
    """Write in the format that the ending of `path` names."""
    with ExitStack() as stack:
        file: Any = stack.enter_context(open(path, "wb"))
        if path.suffix.lower() == ".gz":
            # Without a time, equal contents give equal files.
            file = stack.enter_context(gzip.GzipFile(fileobj=file, mode="wb", compresslevel=4, mtime=0))
        _WRITERS[format_of(path)](file, table, added)
