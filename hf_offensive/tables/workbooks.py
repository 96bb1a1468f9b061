"""Excel workbooks, through the `xlsx` extra."""

import datetime
import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

from hf_offensive.errors import InputError, import_extra
from hf_offensive.tables.formats import Contents, ReadOptions, Row, open_bytes, plain_text
from hf_offensive.tables.headers import SAMPLE_ROWS, Line, find_header, grid, is_blank, names_text

_MOST_ROWS = 1_048_576
_MOST_COLUMNS = 16_384
_LONGEST_CELL = 32_767
# The format spells a character that XML would lose as _x000D_, and so the underscore of a text that looks like that.
_ESCAPE = re.compile("_x([0-9A-Fa-f]{4})_")
_NEEDS_ESCAPE = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")


def _unescaped(cell: Any) -> Any:
    if not isinstance(cell, str) or "_x" not in cell:
        return cell
    units = _ESCAPE.sub(lambda match: chr(int(match[1], 16)), cell)
    return units.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")


@contextmanager
def _opened(path: Path, *, values: bool) -> Iterator[Any]:
    import_extra("openpyxl", extra="xlsx")
    from openpyxl.cell.text import Text
    from openpyxl.reader.excel import ExcelReader
    from openpyxl.xml.constants import SHARED_STRINGS, SHEET_MAIN_NS
    from openpyxl.xml.functions import iterparse

    class Reader(ExcelReader):
        def read_strings(self) -> None:
            """openpyxl's own drops the escape of an underscore and leaves the others, which cannot be undone."""
            if part := self.package.find(SHARED_STRINGS):
                with self.archive.open(part.PartName[1:]) as strings:
                    for _, node in iterparse(strings):
                        if node.tag == f"{{{SHEET_MAIN_NS}}}si":
                            self.shared_strings.append(Text.from_tree(node).content)
                            node.clear()

    with open_bytes(path) as file:
        reader = Reader(file, read_only=True, data_only=values)
        reader.read()
        with closing(reader.wb) as book:
            yield book


def _lines(path: Path, sheet: str) -> Iterator[Line]:
    def cells(*, values: bool) -> Iterator[tuple[Any, ...]]:
        with _opened(path, values=values) as book:
            # The size that a file declares can be wrong, and rows beyond it would be lost.
            book[sheet].reset_dimensions()
            yield from book[sheet].iter_rows(values_only=True)

    for line, (values, written) in enumerate(zip(cells(values=True), cells(values=False), strict=True), start=1):
        # A "formula" that was never computed is a comment that starts with "=".
        row = [_unescaped(formula if value is None else value) for value, formula in zip(values, written, strict=True)]
        if not all(map(is_blank, row)):
            yield line, row


def read_xlsx(path: Path, options: ReadOptions) -> Contents:
    with _opened(path, values=True) as book:
        names = [sheet.title for sheet in book.worksheets]
    if options.sheet:
        chosen = [name for name in names if name == options.sheet]
    else:
        samples = {name: sample for name in names if (sample := list(islice(_lines(path, name), SAMPLE_ROWS)))}
        headers = {name: sample[find_header(sample, options)][1] for name, sample in samples.items()}
        chosen = [name for name in headers if names_text(headers[name], options)] or list(samples) or names[:1]
    if len(chosen) != 1:
        raise InputError(f"{path} has the sheets {', '.join(names)}. Pass --sheet with the one to read.")
    # A sheet does not store a row's last cells if they are empty.
    return grid(path, lambda: _lines(path, chosen[0]), replace(options, pad_rows=True))


def _escaped(value: Any, source: str) -> str:
    text = _NEEDS_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", plain_text(value))
    if len(text) > _LONGEST_CELL:
        raise InputError(f"{source} has a cell too long for xlsx ({_LONGEST_CELL:,} characters). Write CSV instead.")
    return text


def check_fits(source: str, columns: Sequence[str], rows: Iterable[Row]) -> None:
    import_extra("openpyxl", extra="xlsx")
    for number, row in enumerate(chain([columns], rows), start=1):
        if number > _MOST_ROWS or len(row) > _MOST_COLUMNS:
            raise InputError(
                f"{source} does not fit in a sheet of {_MOST_ROWS:,} rows and {_MOST_COLUMNS:,} columns. "
                "Write CSV or Parquet instead."
            )
        for cell in row:
            _escaped(cell, source)


def _is_native(value: Any) -> bool:
    """A spreadsheet keeps 15 digits of a number, which is too few for an id, and has no zones or old dates."""
    if isinstance(value, datetime.date):
        return value.year >= 1900 and not getattr(value, "tzinfo", None)
    return value is None or (isinstance(value, int | float) and abs(value) < 1e15)


def write_xlsx(file: IO[bytes], source: str, columns: Sequence[str], rows: Iterable[Row]) -> None:
    openpyxl = import_extra("openpyxl", extra="xlsx")
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()

    def cell(value: Any) -> Any:
        if _is_native(value):
            return value
        written = openpyxl.cell.WriteOnlyCell(sheet, _escaped(value, source))
        written.data_type = "s"  # Never a formula, even if it starts with "=".
        return written

    try:
        for row in chain([columns], rows):
            sheet.append([cell(value) for value in row])
    finally:
        # A zip file is written by seeking back, which a file that compresses cannot do.
        with TemporaryFile() as saved:
            book.save(saved)
            saved.seek(0)
            shutil.copyfileobj(saved, file)
