"""Finding the header of a table as people save it, and a column by its name."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from hf_offensive.errors import InputError
from hf_offensive.tables.formats import Contents, NoTextError, ReadOptions, Row

Line = tuple[int, Row]
"""A row that is not blank, and the number of the line where it starts."""

TEXT_NAMES = {"text", "comment", "commenttext", "commentbody", "tweet", "tweettext", "fulltext", "message"}
TEXT_NAMES |= {"messagetext", "body", "content", "post", "posttext", "sentence", "reviewtext", "textoriginal"}
SAMPLE_ROWS = 200
_MOST_TITLE_ROWS = 20
_MOST_LISTED = 60


def name_key(name: object) -> str:
    """Return what stays of a name whatever its case, spaces and underscores."""
    return re.sub(r"[\s_\ufeff-]+", "", str(name)).casefold()


def is_blank(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def filled_width(row: Sequence[Any]) -> int:
    """A leading blank is an unnamed index column, and trailing blanks are a spreadsheet's padding."""
    return max((index + 1 for index, cell in enumerate(row) if not is_blank(cell)), default=0)


def names_text(row: Sequence[Any], options: ReadOptions) -> bool:
    keys = {name_key(cell) for cell in row if not is_blank(cell)}
    return name_key(options.text_column) in keys if options.text_column else bool(keys & TEXT_NAMES)


def find_header(sample: Sequence[Line], options: ReadOptions) -> int:
    """Return the header's index among a table's first rows: the first that is as wide as most. Above it is a title.

    The header is never looked for further down, where a record could hold a word such as "comment".
    """
    if options.header_line:
        return next((index for index, (line, _) in enumerate(sample) if line >= options.header_line), len(sample) - 1)
    widths = [filled_width(row) for _, row in sample]
    usual = Counter(reversed(widths)).most_common(1)[0][0]
    first = next((index for index, width in enumerate(widths[:_MOST_TITLE_ROWS]) if width >= usual), 0)
    if usual == 1 and len(sample) > 1 and sample[1][0] > sample[0][0] + 1 and not names_text(sample[0][1], options):
        # Over one column, only an empty row can set a title apart.
        first = max(first, int(names_text(sample[1][1], options)))
    # A header can be narrower than its rows, if the last column has no name.
    narrower = (index for index in range(first) if widths[index] > 1 and names_text(sample[index][1], options))
    return first if names_text(sample[first][1], options) else next(narrower, first)


def _check_is_header(path: Path, sample: Sequence[Line], start: int, options: ReadOptions) -> None:
    """Refuse a record that stands where the header should, and happens to hold a word such as "comment"."""
    (line, header), below = sample[start], [row for _, row in sample[start:] if row != sample[start][1]]
    named = [index for index, cell in enumerate(header) if names_text([cell], options)]
    recurs = any(row[index : index + 1] == [header[index]] for index in named for row in below)
    numbered = any(re.fullmatch(r"\d[\d.:/ T-]*", str(cell).strip()) for cell in header[:1])
    above = [str(cell) for _, row in sample[:start][-1:] for cell in row if not is_blank(cell)]
    under_names = len(above) > 1 and all(name.isidentifier() for name in above)
    if named and (recurs or numbered or under_names):
        raise InputError(
            f"Line {line} of {path} reads like a record, not a header. {listing(list(map(str, header)))} "
            f"Add a header or, if that is one, pass --header-line {line}."
        )


def grid(path: Path, lines: Callable[[], Iterator[Line]], options: ReadOptions, *, padding: Any = None) -> Contents:
    """Make a table of rows of cells, which may start with a title. `padding` completes a short row, if it may be."""
    sample = list(islice(lines(), SAMPLE_ROWS + (options.header_line or 0)))
    if not sample or sample[-1][0] < (options.header_line or 0):
        raise NoTextError(f"{path} is empty{f' from line {options.header_line} on' if options.header_line else ''}.")
    start = find_header(sample, options)
    if not options.header_line:
        _check_is_header(path, sample, start, options)
    header = sample[start][1]
    width = max(1, *(filled_width(row) for _, row in sample[start:]))
    columns = ["" if cell is None else str(cell) for cell in header[:width]]
    fewest = 0 if options.pad_rows else filled_width(header)

    def rows() -> Iterator[Row]:
        for line, row in islice(lines(), start + 1, None):
            if len(row) == len(columns):
                yield row
            elif len(row) >= fewest and all(map(is_blank, row[len(columns) :])):
                yield (row + [padding] * len(columns))[: len(columns)]
            else:
                raise _ragged(path, line, len(row), len(columns))

    return Contents(columns, rows, title=() if options.header_line else tuple(line for line, _ in sample[:start]))


def _ragged(path: Path, line: int, cells: int, width: int) -> InputError:
    advice = (
        "Name every column, and put quotes around any text that holds the separator."
        if cells > width
        else "Put quotes around any text with a line break. If only empty last cells are missing, pass --pad-rows."
    )
    return InputError(f"Line {line} of {path} has {cells} cells, but the header has {width}. {advice}")


def matching(names: Sequence[str], name: str) -> list[int]:
    """Return the positions of `name` as it is written or, failing that, in any letter case."""
    exact = [index for index, one in enumerate(names) if one == name]
    return exact or [index for index, one in enumerate(names) if name_key(one) == name_key(name)]


def listing(columns: Sequence[str]) -> str:
    shown = [column[:80] or "(unnamed)" for column in columns[:_MOST_LISTED]]
    return f"Its columns are {', '.join(shown)}{' and more' * (len(columns) > _MOST_LISTED)}."
