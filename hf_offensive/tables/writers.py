"""Writing a table's records, unchanged, with new columns beside them."""

import csv
import io
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import IO

from hf_offensive.errors import InputError
from hf_offensive.tables import formulas, parquet, workbooks
from hf_offensive.tables.formats import ABSENT, Row, compressing, format_of, json_text, plain_text
from hf_offensive.tables.reading import Table

SEPARATORS = {".csv": ",", ".tsv": "\t"}
_FLAT = (*SEPARATORS, ".xlsx")
FORMATS = (*_FLAT, ".jsonl", ".ndjson", ".json", ".parquet")


def output_format(output: Path) -> str:
    if format_of(output) not in FORMATS:
        raise InputError(f"The ending of {output} names no output format. Use {', '.join(FORMATS)}.")
    return format_of(output)


class Writer:
    """Writes in the format that the output's ending names. Making one refuses a table that the format cannot hold.

    Attributes:
        all_text: Whether the added cells must come as text.
        flat: Whether a list among them must come as text.
        defused: How many cells were kept from running as formulas.
    """

    def __init__(self, table: Table, added: Mapping[str, type], output: Path, *, raw_cells: bool = False) -> None:
        self._table, self._output, self._raw_cells = table, output, raw_cells
        self._format, self._columns = output_format(output), [*table.columns, *added]
        self.all_text, self.flat, self.defused = self._format in SEPARATORS, self._format in _FLAT, 0
        if not self.flat and len(set(table.columns)) < len(table.columns):
            raise InputError(
                f"{table.name} has two columns of one name, which {self._format} cannot hold. Write CSV instead."
            )
        if self._format == ".xlsx":
            workbooks.check_fits(table.name, self._columns, table.rows())
        if self._format == ".parquet":
            types = [*parquet.column_types(table.contents, table.rows()), *added.values()]
            self._types = dict(zip(self._columns, types, strict=True))

    def write(self, path: Path, records: Iterable[tuple[Row, Row]]) -> None:
        """Write each of the table's rows with its added cells."""
        if self.all_text and not self._table.contents.all_text:
            records = (
                ([cell if type(cell) is str else plain_text(cell) for cell in row], more) for row, more in records
            )
        rows = (row + more for row, more in records)
        with open(path, "wb") as file, compressing(file, self._output) as target:
            if self._format == ".parquet":
                parquet.write_parquet(target, self._table.contents, self._types, rows)
            elif self._format == ".xlsx":
                workbooks.write_xlsx(target, self._table.name, self._columns, rows)
            else:
                # JSON can hold a lone surrogate, which UTF-8 cannot. This writes its JSON escape.
                with io.TextIOWrapper(target, "utf-8", errors="backslashreplace", newline="") as text:
                    (self._write_delimited if self.all_text else self._write_json)(text, rows)

    def _write_delimited(self, text: IO[str], rows: Iterator[Row]) -> None:
        write = csv.writer(text, delimiter=SEPARATORS[self._format]).writerow
        for row in chain([list(self._columns)], rows):
            if not self._raw_cells:
                self.defused += formulas.defuse(row)
            write(row)

    def _write_json(self, text: IO[str], rows: Iterator[Row]) -> None:
        as_list, comma, own = self._format == ".json", "", self._table.columns
        text.write("[\n" * as_list)
        for row in rows:
            record = dict(zip(self._columns, row, strict=True))
            for name in own:
                if record[name] is ABSENT:
                    del record[name]
            text.write(f"{comma}{json_text(record)}\n")
            comma = "," * as_list
        text.write("]\n" * as_list)
