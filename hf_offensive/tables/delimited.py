"""CSV, TSV and plain lines. The header shows the separator, and a file that can be read in two ways is refused."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from hf_offensive.errors import InputError
from hf_offensive.tables.formats import (
    LONGEST_RECORD,
    Contents,
    ReadOptions,
    Row,
    format_of,
    numbered_lines,
    open_text,
)
from hf_offensive.tables.headers import SAMPLE_ROWS, Line, filled_width, find_header, grid, names_text

_SEPARATORS = ",;\t|"
_SPLITS_NOTHING = "\x1f"
_WHOLLY_QUOTED = re.compile(r'"[^"]*+(?:""[^"]*+)*"')


def split_lines(path: Path, options: ReadOptions, **dialect: Any) -> Iterator[Line]:
    """Yield the rows as `options.separator` and `options.quoting` split them."""
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_RECORD))
    quoting = csv.QUOTE_NONE if options.quoting == "none" else csv.QUOTE_MINIMAL
    dialect = {"strict": True, "delimiter": options.separator, "quoting": quoting} | dialect
    with open_text(path, options) as file:
        reader, line = csv.reader(file, **dialect), 1
        try:
            for row in reader:
                # A lone "" is a record without text, where a line of bare separators is an empty row.
                if row == [""] or "".join(row).strip():
                    yield line, row
                line = reader.line_num + 1
        except csv.Error as error:
            raise InputError(
                f"The record at line {line} of {path} has a quote that is not closed or not doubled ({error}). "
                "If the file's quotes are part of its text, pass --quoting none."
            ) from error


def _top(path: Path, options: ReadOptions, separator: str) -> tuple[list[Line], int]:
    """Return the first rows as `separator` splits them, whatever is wrong with their quotes, and the header's index."""
    lines = split_lines(path, options, delimiter=separator, strict=False, skipinitialspace=separator != " ")
    sample = list(islice(lines, SAMPLE_ROWS + (options.header_line or 0))) or [(1, [""])]
    return sample, find_header(sample, options)


def _separator(path: Path, options: ReadOptions) -> str:
    """Return the separator that splits the header into names, one of which is the text's."""
    if options.separator:
        separator = "\t" if options.separator in ("tab", r"\t") else options.separator
        if len(separator) != 1 or separator in '"\r\n':
            raise InputError(f'--separator takes one character, or the word tab, not "{separator}".')
        return separator
    order = sorted(_SEPARATORS, key=lambda one: one != ("," if format_of(path) == ".csv" else "\t"))
    headers = {one: sample[start] for one in order for sample, start in [_top(path, options, one)]}
    named = {one: header for one, header in headers.items() if names_text(header[1], options)}
    # A row that ends in tabs was padded by a spreadsheet, and is no header of one column.
    named = {one: header for one, header in named.items() if "\t" not in header[1][0]}
    split = [one for one, (_, names) in named.items() if len(names) > 1]
    if len(lines := sorted({line for line, _ in named.values()})) > 1:
        raise InputError(f"Line {lines[0]} or line {lines[1]} of {path} could be its header. Pass --header-line.")
    if split:
        return split[0]
    if named:
        # One column, whose texts may hold any of them.
        return "\t" if order[0] == "\t" else _SPLITS_NOTHING
    return max(order, key=lambda one: filled_width(headers[one][1]))


def _table(path: Path, options: ReadOptions) -> Contents:
    sample, start = _top(path, options, str(options.separator))
    # Typed by hand as "id, text": the space after each separator belongs to no cell.
    header = next(islice(split_lines(path, options, strict=False), start, None), sample[start])[1]
    spaced = len(header) > 1 and all(name.startswith(" ") for name in header[1:])
    contents = grid(path, lambda: split_lines(path, options, skipinitialspace=spaced), options, padding="")
    return contents._replace(all_text=True)


def _has_quotes(path: Path, options: ReadOptions) -> bool:
    with open_text(path, options) as file:
        return any('"' in chunk for chunk in iter(lambda: file.read(2**20), ""))


def _count(path: Path, options: ReadOptions) -> int | None:
    """Return the number of records, or None if the file cannot be read this way."""
    with suppress(InputError):
        return sum(1 for _ in _table(path, options).rows())
    return None


def has_stray_quote(cell: str) -> bool:
    return '"' in cell and not _WHOLLY_QUOTED.fullmatch(cell)


def _has_stray_quotes(path: Path, options: ReadOptions) -> bool:
    """Whether each line is a whole record as it stands, and some quote is not where a CSV writer would put it."""
    stray = False
    with suppress(InputError):
        plain = _table(path, replace(options, quoting="none"))
        if any(name.lstrip().startswith('"') for name in plain.columns):
            return False
        for row in plain.rows():
            # After a comma, a space shows prose that was split, and so quotes that enclose it.
            if options.separator != "\t" and any(cell.startswith(" ") for cell in row):
                return False
            stray = stray or any(map(has_stray_quote, row))
        return stray and (options.separator == "\t" or len(plain.columns) > 1)
    return False


def _quoting(path: Path, options: ReadOptions) -> str:
    """Quotes enclose cells, as in CSV, except in the many tab-separated files that are written with no quoting."""
    if options.quoting or not (_has_quotes(path, options) and _has_stray_quotes(path, options)):
        return options.quoting or "csv"
    quoted, plain = (_count(path, replace(options, quoting=quoting)) for quoting in ("csv", "none"))
    if quoted is not None and quoted != plain:
        raise InputError(
            f"{path} has {plain} records if its quotes are part of the text, and {quoted} if they enclose cells that "
            "hold line breaks. Pass --quoting none for the first, or --quoting csv for the second."
        )
    return "none" if options.separator == "\t" else "csv"


def read_delimited(path: Path, options: ReadOptions) -> Contents:
    options = replace(options, separator=_separator(path, options))
    return _table(path, replace(options, quoting=_quoting(path, options)))


def _is_table(path: Path, options: ReadOptions) -> bool:
    """Whether a .txt file has columns, as Excel's "Unicode text" does."""
    if options.separator or options.header_line:
        return options.separator != "none"
    for separator in _SEPARATORS if options.text_column else "\t":
        sample, start = _top(path, replace(options, quoting="none"), separator)
        header = [name.strip('"') for name in sample[start][1]]
        tabular = separator == "\t" and len(header) > 1 and sum(len(row) > 1 for _, row in sample) > len(sample) / 2
        if names_text(header, options) and (options.text_column or tabular):
            return True
        if tabular and filled_width(header[:-1]) and filled_width(header) > 1:
            raise InputError(
                f"{path} has columns between tabs, and its first are {', '.join(name[:40] for name in header[:20])}. "
                "Pass --text-column with one of them, or --separator none to read each line as one text."
            )
    return False


def read_text(path: Path, options: ReadOptions) -> Contents:
    def rows() -> Iterator[Row]:
        for number, line in numbered_lines(path, options):
            if number == 1 and "\0" in line[:2]:
                raise UnicodeError("it starts with a zero byte, as UTF-16 without a byte-order mark does")
            yield [line.removesuffix("\n")]

    if _is_table(path, options):
        return read_delimited(path, options)
    return Contents([options.text_column or "text"], rows, all_text=True)
