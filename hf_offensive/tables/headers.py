"""Finding the header and the text column in a table as people save it."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from hf_offensive.errors import InputError

_TEXT_NAMES = {"text", "comment", "commenttext", "commentbody", "tweet", "tweettext", "fulltext", "message"}
_TEXT_NAMES |= {"messagetext", "body", "content", "post", "posttext", "sentence", "reviewtext"}
_MOST_TITLE_ROWS = 20


def name_key(name: object) -> str:
    """Return what stays of a name whatever its case, spaces and underscores."""
    return re.sub(r"[\s_-]+", "", str(name)).casefold()


def is_blank(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def _names_text(row: Sequence[Any], text_column: str | None) -> bool:
    keys = {name_key(cell) for cell in row if not is_blank(cell)}
    return name_key(text_column) in keys if text_column else bool(keys & _TEXT_NAMES)


def find_header(rows: Sequence[Sequence[Any]], text_column: str | None) -> tuple[int, bool]:
    """Return the header's index among a table's first non-blank rows, and whether it names the text column.

    Rows above it are a title. A title fills fewer cells than the table's rows do, and names no column.
    """
    # A leading blank is an unnamed index column, and trailing blanks are a spreadsheet's padding.
    widths = [max((index + 1 for index, cell in enumerate(row) if not is_blank(cell)), default=0) for row in rows]
    usual = Counter(reversed(widths)).most_common(1)[0][0]
    top = range(min(len(rows), _MOST_TITLE_ROWS))
    named = [
        index
        for index in top
        if _names_text(rows[index], text_column)
        and (text_column or not any(str(cell).strip().isdigit() for cell in rows[index]))
    ]
    if named:
        return next((index for index in named if widths[index] >= min(usual, 2)), named[0]), True
    return next((index for index in top if widths[index] >= usual), 0), False


def find_column(columns: Sequence[str], name: str, *, source: str, flag: str) -> int:
    """Return the index of the column called `name`, in any letter case."""
    matches = [index for index, column in enumerate(columns) if column == name]
    matches = matches or [index for index, column in enumerate(columns) if name_key(column) == name_key(name)]
    if len(matches) != 1:
        problem = "several columns" if matches else "no column"
        raise InputError(f'{source} has {problem} named "{name}". {listing(columns)} Pass {flag} with one of them.')
    return matches[0]


def find_text_column(columns: Sequence[str], name: str | None, *, source: str) -> int:
    obvious = [column for column in columns if name_key(column) == "text"]
    obvious = obvious or [column for column in columns if name_key(column) in _TEXT_NAMES]
    if name is None and len(obvious) != 1:
        raise InputError(
            f"It is not obvious which column of {source} holds the text. {listing(columns)} Pass --text-column with "
            "one of them. A file with one text a line and no header should end in .txt."
        )
    return find_column(columns, name or obvious[0], source=source, flag="--text-column")


def listing(columns: Sequence[str]) -> str:
    return f"Its columns are {', '.join(column[:40] or '(unnamed)' for column in columns)}."
