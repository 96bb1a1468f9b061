"""Reading the labels in a user's table."""

import logging
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from hf_offensive.errors import InputError
from hf_offensive.tables.headers import find_column, listing, name_key
from hf_offensive.tables.reading import Table, cell_text

logger = logging.getLogger(__name__)

UNKNOWN = -1.0
"""A multi-label target that the data does not give."""

_LABEL_NAMES = {"label", "labels", "class", "category", "goldlabel", "labelgold"}
_YES_NO = {"true": 1.0, "yes": 1.0, "y": 1.0, "false": 0.0, "no": 0.0, "n": 0.0}
_HARM = (
    r"(?:is)?(?:toxic|offensive|off|hate|hateful|hatespeech|toxicity|abuse|abusive|harmful|spam|insult|threat|obscene)"
)
_HARMLESS = re.compile(rf"not|none|ok|okay|clean|harmless|benign|safe|neither|normal|allow|no[tn]?{_HARM}")


@dataclass
class Labelled:
    """Texts with one class each, or with a target for each of several yes/no columns."""

    name: str
    texts: list[str]
    columns: list[str]
    cells: list[list[str]]
    """For each text, its label cells."""

    @property
    def multi_label(self) -> bool:
        return len(self.columns) > 1

    def classes(self) -> list[str]:
        """Return each text's class, in the commonest of its spellings."""
        spellings: dict[str, str] = {}
        for spelling, _ in Counter(row[0] for row in self.cells).most_common():
            spellings.setdefault(class_key(spelling), spelling)
        return [spellings[class_key(row[0])] for row in self.cells]

    def targets(self) -> list[list[float]]:
        """Return each text's targets from 0 to 1, and UNKNOWN for an empty cell."""
        return [
            [self._target(cell, column) for cell, column in zip(row, self.columns, strict=True)] for row in self.cells
        ]

    def _target(self, cell: str, column: str) -> float:
        value = yes_or_no(cell) if cell else UNKNOWN
        if value is None:
            raise InputError(
                f'"{column}" in {self.name} holds "{cell}". With several label columns, each is 0/1 or yes/no.'
            )
        return value

    def obviously_harmless(self) -> list[str]:
        """Return the class whose name leaves no doubt that it is harmless. A bare 0 or "no" leaves doubt."""
        classes = set(self.classes())
        if is_harm_name(self.columns[0]) and {yes_or_no(name) for name in classes} == {0, 1}:
            return [name for name in classes if yes_or_no(name) == 0]
        found = [name for name in classes if is_harmless_name(name)]
        return found if len(found) == 1 else []


def is_harm_name(name: str) -> bool:
    return bool(re.fullmatch(_HARM, name_key(name)))


def is_harmless_name(name: str) -> bool:
    return bool(_HARMLESS.fullmatch(name_key(name)))


def class_key(name: str) -> str:
    """Return what all spellings of a class share: "Not.", "NOT" and "not", or "1" and "1.0"."""
    return re.sub(r"(?<=\d)[.,]0+$|(?<=\w)\.$", "", " ".join(unicodedata.normalize("NFKC", name).casefold().split()))


def yes_or_no(cell: str) -> float | None:
    if re.fullmatch(r"0(?:[.,]\d+)?|1(?:[.,]0+)?", cell):
        return float(cell.replace(",", "."))
    return _YES_NO.get(cell.casefold())


def _label_indices(table: Table, names: Sequence[str] | None, known: Collection[str] = ()) -> list[int]:
    """Return the columns called `names`. Without names, those that are obviously labels, which may be none."""
    if names:
        return [find_column(table.columns, name, source=table.name, flag="--label-column") for name in names]
    others = {index: name_key(name) for index, name in enumerate(table.columns) if index != table.text_index}
    named = [index for index, key in others.items() if key in _LABEL_NAMES]
    if named:
        return named if len(named) == 1 else []
    known = set(map(name_key, known))
    rest = [index for index, key in others.items() if key and not re.fullmatch(r".*id|index", key)]
    return [index for index, key in others.items() if key in known] or (rest if len(rest) == 1 else [])


def has_labels(table: Table, like: Labelled) -> bool:
    indices = [index for index, name in enumerate(table.columns) if name_key(name) in map(name_key, like.columns)]
    return any(cell_text(row[index]).strip() for row in table.rows() for index in indices)


def read_labelled(
    table: Table, names: Sequence[str] | None = None, *, known: Collection[str] = (), like: Labelled | None = None
) -> Labelled:
    """Read a table's texts and labels, dropping and counting the records that lack either.

    Without `names`, the label column is found if it is obvious. Columns named as in `known` are.
    """
    indices = _label_indices(table, like.columns if like else names, known)
    if not indices:
        raise InputError(
            f"It is not obvious which column of {table.name} holds the labels. {listing(table.columns)} "
            "Pass --label-column with one of them, or repeat it for several yes/no columns."
        )
    labelled = Labelled(table.name, [], [table.columns[index].strip() for index in indices], [])
    dropped: Counter[str] = Counter()
    for text, row in zip(table.texts(), table.rows(), strict=True):
        if any(isinstance(row[index], list | dict) for index in indices):
            raise InputError(f"{table.name} has a list as a label. Give each label its own yes/no column.")
        cells = [cell_text(row[index]).strip() for index in indices]
        if text.strip() and any(cells):
            labelled.texts.append(text)
            labelled.cells.append(cells)
        else:
            dropped["label" if text.strip() else "text"] += 1
    for lacking, count in dropped.items():
        logger.warning("Dropped %d of the records in %s: no %s.", count, table.name, lacking)
    if not labelled.texts:
        raise InputError(f"{table.name} has no record with both a text and a label.")
    return labelled


def warn_of_conflicts(name: str, texts: Sequence[str], labels: Sequence[object]) -> None:
    seen = defaultdict(set)
    for text, label in zip(texts, labels, strict=True):
        seen[" ".join(text.casefold().split())].add(str(label))
    if conflicts := [text for text, kinds in seen.items() if len(kinds) > 1]:
        logger.warning(
            "%s has %d duplicate texts with conflicting labels, such as %r.", name, len(conflicts), conflicts[0][:80]
        )
