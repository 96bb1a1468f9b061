"""Parquet, through the `parquet` extra."""

import datetime
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import IO, Any

from hf_offensive.errors import import_extra
from hf_offensive.tables.formats import ABSENT, Contents, ReadOptions, Row, open_bytes, plain_text

_BATCH_ROWS = 4096
_ROW_GROUP = 16_384


def _arrow() -> tuple[Any, Any]:
    return import_extra("pyarrow", extra="parquet"), import_extra("pyarrow.parquet", extra="parquet")


def _values(column: Any) -> list[Any]:
    """Return Python's values, and text for one that Python cannot hold, such as a date after the year 9999."""
    try:
        return list(column.to_pylist())
    except (OverflowError, ValueError):
        if len(column) > 1:
            return [_values(column.slice(index, 1))[0] for index in range(len(column))]
        nested = column.type.num_fields
        return [column.to_string(skip_new_lines=True) if nested else str(column.to_numpy(zero_copy_only=False)[0])]


def read_parquet(path: Path, options: ReadOptions) -> Contents:
    _, parquet = _arrow()

    def batches() -> Iterator[Any]:
        with open_bytes(path) as file:
            yield from parquet.ParquetFile(file, buffer_size=2**20, pre_buffer=False).iter_batches(_BATCH_ROWS)

    def rows() -> Iterator[Row]:
        for batch in batches():
            yield from map(list, zip(*map(_values, batch.columns), strict=True))

    with open_bytes(path) as file:
        schema = parquet.read_schema(file)
    return Contents(schema.names, rows, (schema, batches))


def column_types(contents: Contents, rows: Iterable[Row]) -> list[type]:
    """Return the one type that holds all of each column's cells exactly, which is `str` if no other does."""
    _arrow()
    seen: list[set[Any]] = [set() for _ in contents.columns]
    for row in () if contents.all_text or contents.arrow else rows:
        for kinds, cell in zip(seen, row, strict=True):
            if type(cell) is int and abs(cell) > 2**53:
                kinds.add("long" if abs(cell) < 2**63 else str)
            elif cell is not None and cell is not ABSENT:
                kinds.add(type(cell))
    holders: dict[type, set[Any]] = {bool: {bool}, int: {int, "long"}, float: {int, float}}
    holders |= {kind: {kind} for kind in (datetime.datetime, datetime.date, datetime.time)}
    return [next((kind for kind, held in holders.items() if kinds and kinds <= held), str) for kinds in seen]


def _utf8(cell: Any) -> str:
    """JSON can hold half of an emoji, which UTF-8 cannot. As in CSV, that is written as its JSON escape."""
    text = cell if type(cell) is str else plain_text(cell)
    return text if text.isascii() else text.encode("utf-8", "backslashreplace").decode()


def _array(pa: Any, cells: Iterable[Any], kind: type) -> Any:
    types = {str: pa.string(), float: pa.float64(), int: pa.int64(), bool: pa.bool_(), list: pa.list_(pa.string())}
    types |= {datetime.datetime: pa.timestamp("us"), datetime.date: pa.date32(), datetime.time: pa.time64("us")}
    values: list[Any] = [None if cell is ABSENT else cell for cell in cells]
    if kind is str:
        values = [None if cell is None else _utf8(cell) for cell in values]
    if kind is list:
        values = [list(map(_utf8, cell)) for cell in values]
    return pa.array(values, types[kind])


def write_parquet(file: IO[bytes], contents: Contents, types: Mapping[str, type], rows: Iterator[Row]) -> None:
    """Write `rows`, whose columns have `types`. Columns that came from Parquet are copied as they were stored."""
    pa, parquet = _arrow()
    schema, batches = contents.arrow or (pa.schema([]), None)
    copied = len(schema)
    kinds = list(types.values())[copied:]
    for name, kind in list(types.items())[copied:]:
        schema = schema.append(pa.field(_utf8(name), _array(pa, [], kind).type))

    def groups() -> Iterator[tuple[list[Any], list[Row]]]:
        for batch in batches() if batches else ():
            yield batch.columns, list(islice(rows, batch.num_rows))
        while group := list(islice(rows, _ROW_GROUP)):
            yield [], group

    with parquet.ParquetWriter(file, schema) as writer:
        for stored, group in groups():
            columns = ([row[index] for row in group] for index in range(copied, len(types)))
            made = [_array(pa, cells, kind) for cells, kind in zip(columns, kinds, strict=True)]
            writer.write_table(pa.table([*stored, *made], schema=schema))
