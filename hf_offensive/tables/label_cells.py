"""What a label's cell can be: a class, a yes or no, a share of annotators, or a list of names."""

import ast
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from hf_offensive.errors import InputError
from hf_offensive.tables.formats import Row, cell_text
from hf_offensive.tables.paths import follow, items_at
from hf_offensive.tables.reading import Field

Votes = list[list[str]]
"""The names that each annotator gave a text. No votes is no label, and an empty vote is "none of them"."""

_YES_NO = {"true": 1.0, "yes": 1.0, "y": 1.0, "false": 0.0, "no": 0.0, "n": 0.0}
_NUMBER = re.compile(r"[-+]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[-+]?\d+)?%?", re.IGNORECASE)
_JOINERS = "#|;,"
_LONGEST_LIST = 10_000


def class_key(name: str) -> str:
    """Return what all spellings of a class share: "Not.", "NOT" and "not", or "1" and "1.0"."""
    return re.sub(r"(?<=\d)[.,]0+$|(?<=\w)\.$", "", " ".join(unicodedata.normalize("NFKC", name).casefold().split()))


def number(cell: str) -> float | None:
    cell = cell.replace("−", "-").replace(" %", "%")
    return float(cell.rstrip("%").replace(",", ".")) / (100 if "%" in cell else 1) if _NUMBER.fullmatch(cell) else None


def yes_or_no(cell: str) -> float | None:
    """Return 1 for yes, 0 for no, or a share between them."""
    value = number(cell)
    return value if value is not None and 0 <= value <= 1 else _YES_NO.get(cell.casefold())


def label_cell(row: Row, field: Field) -> Any:
    """Return a plain value, a list, or for a path through Label Studio's annotations a tuple with a list for each."""
    cell = row[field.column]
    if field.keys and field.name.casefold().startswith("annotations.") and not field.keys[0].isdecimal():
        kept = [one for one in follow(cell, ["*"]) if not any(follow(one, ["was_cancelled"]))]
        return tuple(names for one in kept if (names := items_at(one, field.keys)))
    found = follow(cell, field.keys)
    value = found[0] if len(found) == 1 else found or None
    if isinstance(value, str) and value.lstrip()[:1] in ("[", "{") and len(value) < _LONGEST_LIST:
        # A list that pandas, or a JSON column, left in a text cell.
        with suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            value = ast.literal_eval(value.strip())
    return value["choices"] if isinstance(value, dict) and "choices" in value else value


def _joiner(cells: set[str]) -> str | None:
    """Return what joins several names in one cell: doccano's "#", or a sign between names that also occur alone."""
    alone = {class_key(cell) for cell in cells if number(cell) is None}
    for sign in _JOINERS:
        split = [parts for cell in cells if number(cell) is None and len(parts := cell.split(sign)) > 1]
        split = [parts for parts in split if all(map(str.strip, parts))]
        if split and (sign == "#" or any(class_key(part) in alone for parts in split for part in parts)):
            return sign
    return None


def as_votes(cells: Sequence[Any], subject: str, *, listed: bool = False) -> list[Votes] | None:
    """Return each text's votes if the column holds lists of names, or is known to be `listed`, and otherwise None."""
    joiner = _joiner({cell for cell in cells if isinstance(cell, str)})
    if not (listed or joiner or any(isinstance(cell, list | tuple | dict | set) for cell in cells)):
        return None

    def names(cell: Any) -> list[str]:
        items = cell if isinstance(cell, list) else cell_text(cell).split(joiner) if joiner else [cell]
        if isinstance(cell, dict | set) or any(isinstance(item, list | dict) for item in items):
            raise InputError(
                f"{subject} holds objects or spans. Pass --label-column with the dotted path to the names."
            )
        return [name for item in items if (name := cell_text(item).strip())]

    def votes(cell: Any) -> Votes:
        if isinstance(cell, tuple):
            return list(map(names, cell))
        # Among joined names, an empty cell is how an empty list is written.
        return [names(cell)] if joiner or isinstance(cell, list | dict | set) or cell_text(cell).strip() else []

    ballots = list(map(votes, cells))
    lists = [vote for ballot in ballots for vote in ballot]
    if any(len(vote) > 1 for vote in lists) and all(yes_or_no(name) is not None for vote in lists for name in vote):
        raise InputError(f"{subject} holds lists of yes and no without names. Give each label its own column.")
    if any(len(set(vote)) < len(vote) for vote in lists):
        # A name that is given twice shows that each item is one annotator's.
        return [[[name] for vote in ballot for name in vote] for ballot in ballots]
    return ballots


def majority(votes: Votes) -> str:
    """Return the name that more annotators gave than any other, or "" if there is none."""
    ranked = Counter(class_key(name) for vote in votes for name in vote).most_common(2)
    if not ranked or (len(ranked) == 2 and ranked[0][1] == ranked[1][1]):
        return ""
    return next(name for vote in votes for name in vote if class_key(name) == ranked[0][0])


def shares(votes: Votes, names: Sequence[str]) -> list[str]:
    """Return, for each of `names`, the share of annotators who gave it. All are empty if nobody voted."""
    given = Counter(key for vote in votes for key in set(map(class_key, vote)))
    return [f"{given[class_key(name)] / len(votes):g}" if votes else "" for name in names]
