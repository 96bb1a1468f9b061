"""Reading the labels in a user's table."""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice

from hf_offensive.errors import InputError
from hf_offensive.tables.formats import cell_text
from hf_offensive.tables.headers import SAMPLE_ROWS, name_key
from hf_offensive.tables.label_cells import Votes, as_votes, class_key, label_cell, majority, number, shares, yes_or_no
from hf_offensive.tables.reading import Field, Table

logger = logging.getLogger(__name__)

UNKNOWN = -1.0
"""A multi-label target that the data does not give."""

_LABEL_NAMES = {"label", "labels", "class", "category", "goldlabel", "labelgold"}
_LABEL_STUDIO = "annotations.result.value.choices"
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
    sources: list[str] = field(default_factory=list)
    """The file's own columns. They differ from `columns` if lists of names were spread into a column for each."""

    @property
    def multi_label(self) -> bool:
        return len(self.columns) > 1

    def classes(self) -> list[str]:
        """Return each text's class, in the commonest of its spellings. A share of annotators is 1 from a half up."""
        counts = Counter(row[0] for row in self.cells)
        if _are_shares(counts):
            return [row[0] and str(int((yes_or_no(row[0]) or 0) >= 0.5)) for row in self.cells]
        spellings = _spellings(counts)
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


def _spellings(counts: Counter[str]) -> dict[str, str]:
    return {class_key(spelling): spelling for spelling, _ in reversed(counts.most_common())}


def _are_shares(cells: Iterable[str]) -> bool:
    values = {yes_or_no(cell) for cell in cells if cell}
    return None not in values and bool(values - {0, 1})


def _obvious_fields(table: Table, known: Collection[str]) -> list[Field]:
    """Return the columns that are plainly the labels, which may be none."""
    others = [Field(name, column) for column, name in enumerate(table.columns) if column != table.text_field.column]
    if named := [one for one in others if name_key(one.name) in _LABEL_NAMES]:
        return named if len(named) == 1 else []
    if annotated := table.fields(_LABEL_STUDIO):
        return annotated
    known = set(map(name_key, known))
    rest = [one for one in others if not re.fullmatch(r".*id|index|", name_key(one.name))]
    chosen = [one for one in others if name_key(one.name) in known] or (rest if len(rest) == 1 else [])
    sample = list(islice(table.rows(), SAMPLE_ROWS))
    for one in (one for one in rest if chosen and one not in chosen):
        cells = {cell_text(row[one.column]).strip() for row in sample} - {"", "-1"}
        if cells and None not in map(yes_or_no, cells):
            logger.warning('Left out "%s" in %s: the model has no such label. See --label-map.', one.name, table.name)
    return chosen


def _fields(table: Table, names: Sequence[str] | None, known: Collection[str]) -> list[Field]:
    fields = [table.field(name, "--label-column") for name in names] if names else _obvious_fields(table, known)
    if not fields:
        raise InputError(
            f"It is not obvious which column of {table.name} holds the labels. {table.choices()} "
            "Pass --label-column with one of them, or repeat it for several yes/no columns."
        )
    return fields


def _spread(labelled: Labelled, ballots: list[Votes], like: Labelled | None) -> None:
    """Make one class of lists that hold one name each, and a yes/no column for each name of any others."""
    votes = [vote for ballot in ballots for vote in ballot]
    spellings = _spellings(Counter(name for vote in votes for name in vote))
    # A harmless name is the absence of the others. Where it is in use, an empty list was never labelled.
    names = sorted((name for name in spellings.values() if not is_harmless_name(name)), key=class_key)
    if len(names) < len(spellings):
        ballots = [[vote for vote in ballot if vote] for ballot in ballots]
    one_each = all(len(vote) == 1 for ballot in ballots for vote in ballot)
    if like.columns == like.sources if like else one_each or not names:
        if any(len(vote) > 1 for vote in votes):
            raise InputError(f"{labelled.name} gives a text several labels, where each text should have one class.")
        labelled.cells = [[majority(ballot)] for ballot in ballots]
        return
    labelled.columns = like.columns if like else names
    if strange := [name for name in names if class_key(name) not in map(class_key, labelled.columns)]:
        raise InputError(
            f'{labelled.name} has the label "{strange[0]}", but the training labels are {", ".join(labelled.columns)}.'
        )
    labelled.cells = [shares(ballot, labelled.columns) for ballot in ballots]


def _minus_one(labelled: Labelled, values: set[float | None], known: Collection[str], like: Labelled | None) -> str:
    """Return what -1 means. Jigsaw marks with it what was not scored, and others write it for a class or for no."""
    if like and not like.multi_label:
        return "class" if -1 in map(number, like.classes()) else "unknown"
    if values <= {-1, 1}:
        return "class"
    column = labelled.columns[0]
    asks_yes_or_no = name_key(column) in map(name_key, known) or any(map(is_harm_name, re.split(r"[\W_]", column)))
    fractions = any(value and 0 < value < 1 for value in values)
    if labelled.multi_label or asks_yes_or_no or fractions:
        return "unknown"
    raise InputError(
        f'"{column}" in {labelled.name} holds -1. Pass --minus-one unknown if that marks texts without a label, '
        "or --minus-one class if it is a class."
    )


def _read_numbers(labelled: Labelled, meaning: str | None, known: Collection[str], like: Labelled | None) -> None:
    numbers = {cell: number(cell) for cell in {cell for row in labelled.cells for cell in row} if cell}
    if -1 in (values := set(numbers.values())):
        meaning = meaning or _minus_one(labelled, values, known, like)
        if meaning == "unknown" or labelled.multi_label:
            instead = "" if meaning == "unknown" else "0"
            labelled.cells = [[instead if numbers.get(cell) == -1 else cell for cell in row] for row in labelled.cells]
    cells = {row[0] for row in labelled.cells}
    fractions = sorted(cell for cell in cells if (numbers.get(cell) or 0) % 1)
    if fractions and not labelled.multi_label and not _are_shares(cells):
        raise InputError(
            f'"{labelled.columns[0]}" in {labelled.name} holds "{fractions[0]}" among values that are not all from 0 '
            "to 1, so it holds neither classes nor shares of annotators. Pass --label-column with one that does."
        )


def _every_record(table: Table, names: Sequence[str] | None, known: Collection[str], like: Labelled | None) -> Labelled:
    fields = _fields(table, like.sources if like else names, known)
    sources = [one.name.strip() for one in fields]
    labelled, rows = Labelled(table.name, [], sources, [], sources), []
    for position, row in enumerate(table.rows(), start=1):
        labelled.texts.append(table.text_of(row, position))
        rows.append([label_cell(row, one) for one in fields])
    for index, source in enumerate(sources):
        listed = like is not None and like.columns != like.sources
        ballots = as_votes([row[index] for row in rows], f'"{source}" in {table.name}', listed=listed)
        if ballots and len(sources) > 1:
            raise InputError(
                f'"{source}" in {table.name} holds lists of labels, so it must be the only --label-column.'
            )
        if ballots:
            _spread(labelled, ballots, like)
            return labelled
    labelled.cells = [[cell_text(cell).strip() for cell in row] for row in rows]
    _read_numbers(labelled, table.options.minus_one, known, like)
    return labelled


def has_labels(table: Table, like: Labelled) -> bool:
    """Whether any record is labelled in the columns that `like` was read from."""
    return any(map(table.fields, like.sources)) and any(map(any, _every_record(table, None, (), like).cells))


def read_labelled(
    table: Table, names: Sequence[str] | None = None, *, known: Collection[str] = (), like: Labelled | None = None
) -> Labelled:
    """Read a table's texts and labels, dropping and counting the records that lack either.

    Args:
        names: The label columns or paths. Without them, one is found if it is obvious. Those named as in `known` are.
        like: The training data, if this table must give the same labels.
    """
    labelled = _every_record(table, names, known, like)
    records = list(zip(labelled.texts, labelled.cells, strict=True))
    dropped = Counter(
        "label" if text.strip() else "text" for text, cells in records if not (text.strip() and any(cells))
    )
    for lacking, count in dropped.items():
        logger.warning("Dropped %d of the records in %s: no %s.", count, table.name, lacking)
    kept = [(text, cells) for text, cells in records if text.strip() and any(cells)]
    if not kept:
        raise InputError(f"{table.name} has no record with both a text and a label.")
    labelled.texts, labelled.cells = [text for text, _ in kept], [cells for _, cells in kept]
    return labelled


def warn_of_conflicts(name: str, texts: Sequence[str], labels: Sequence[object]) -> None:
    seen = defaultdict(set)
    for text, label in zip(texts, labels, strict=True):
        seen[" ".join(text.casefold().split())].add(str(label))
    if conflicts := [text for text, kinds in seen.items() if len(kinds) > 1]:
        logger.warning(
            "%s has %d duplicate texts with conflicting labels, such as %r.", name, len(conflicts), conflicts[0][:80]
        )
