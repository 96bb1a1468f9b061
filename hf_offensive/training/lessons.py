"""What a user's labels teach a model that already has labels of its own."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import special

from hf_offensive.data.corpus import Corpus
from hf_offensive.errors import InputError
from hf_offensive.evaluation.label_names import known_names
from hf_offensive.inference.description import Description
from hf_offensive.inference.rule import RAISED_BY_SWEARING
from hf_offensive.tables.headers import name_key
from hf_offensive.tables.labelled import UNKNOWN, Labelled, class_key, is_harm_name, yes_or_no
from hf_offensive.training.arguments import DataArguments
from hf_offensive.training.corpora import own_corpus

_ANY_HARM = re.compile(r"(?:is)?(?:toxic(?:ity)?|off(?:ensive)?|abus(?:e|ive)|harmful)")
_SHARE_OF_THRESHOLD = 0.45
_LOG_ODDS_OF_HARM, _SUSPECT_SCORE = 4.5, 0.3
_SAYS_NOTHING = re.compile(r".*(?:label|class|category|target|task|choices).*|y")


@dataclass(frozen=True)
class Lesson:
    """A corpus whose harmful labels have the names that the tuned model gives them.

    Attributes:
        none_is_harmless: Whether a text without any of the labels is harmless, and not merely without those.
    """

    corpus: Corpus
    start: Description
    none_is_harmless: bool

    @property
    def taught(self) -> list[str]:
        return [label for label in dict.fromkeys(self.corpus.labels) if label not in self.corpus.harmless]

    @property
    def new_labels(self) -> list[str]:
        return [label for label in self.taught if label not in self.start.labels]

    @property
    def labels(self) -> list[str]:
        return [*self.start.labels, *self.new_labels]

    def _shares(self, rows: Sequence[Any]) -> NDArray[Any]:
        """Return a column for each of the corpus's labels, from class indices or from such columns."""
        shares = np.array(rows)
        return shares if shares.ndim == 2 else np.eye(len(self.corpus.labels))[shares]

    def stated(self, rows: Sequence[Any]) -> dict[str, NDArray[Any]]:
        """Return what the user says of each taught label, from 0 to 1 or UNKNOWN."""
        shares, names = self._shares(rows), np.array(self.corpus.labels)
        return {label: shares[:, names == label].max(axis=1) for label in self.taught}

    def harmless(self, rows: Sequence[Any]) -> NDArray[Any]:
        """Return how surely the user calls each text harmless, from 0 to 1."""
        named = self._shares(rows)[:, np.isin(self.corpus.labels, self.corpus.harmless)].clip(0).sum(axis=1)
        if not self.none_is_harmless:
            return named.clip(0, 1)
        stated = self.stated(rows)
        asked = np.any([stated[label] >= 0 for label in stated if _means_any_harm(label)], axis=0)
        return asked * (1 - np.max(list(stated.values()), axis=0).clip(0))

    def targets(self, rows: Sequence[Any], scores: NDArray[Any]) -> NDArray[np.float32]:
        """Return `(texts, labels)`: what the user says, and for all else the starting model's `scores`."""
        harmless, stated = self.harmless(rows), self.stated(rows)
        # A harmless text need only be safely allowed. Taking every score to 0 would drag down those of other texts.
        ceilings = [_SHARE_OF_THRESHOLD * (label.review or 1) for label in self.start.labels.values()]
        lowered = scores - harmless[:, None] * (scores - ceilings).clip(0)
        targets = dict(zip(self.start.labels, lowered.T, strict=True))
        harm = np.max(list(stated.values()), axis=0).clip(0)
        # And a harmful one is likelier to be abusive than it seemed, which keeps the general labels in balance.
        # One that did not seem so at all, such as an advert, is harmful in some other way.
        for label in filter(_means_any_harm, self.start.harmful):
            rise = _LOG_ODDS_OF_HARM * harm * (targets[label] / _SUSPECT_SCORE).clip(max=1)
            targets[label] = special.expit(special.logit(targets[label]) + rise)
        targets |= {label: np.where(harmless >= 0.5, 0, UNKNOWN) for label in self.new_labels}
        for label, values in stated.items():
            # A text has only one class, so one that is filed under hate may well be offensive too.
            if not self.corpus.multi_label and label in RAISED_BY_SWEARING and self.corpus.harmless:
                values = np.maximum(values, targets[label])
            targets[label] = np.where(values >= 0, values, targets[label])
        self._follow_hierarchy(targets, stated)
        targets |= {label: np.maximum(harmless, targets[label] * (1 - harm)) for label in self.start.harmless}
        return np.column_stack(list(targets.values())).astype(np.float32)

    def _follow_hierarchy(self, targets: dict[str, NDArray[Any]], stated: Mapping[str, NDArray[Any]]) -> None:
        """A stated label implies its ancestors, and none can be likelier than they are."""
        pairs = [(label, ancestor) for label in self.start.labels for ancestor in self.start.ancestors(label)]
        for label, ancestor in pairs:
            targets[ancestor] = np.maximum(targets[ancestor], stated.get(label, UNKNOWN))
        for label, ancestor in pairs:
            targets[label] = np.minimum(targets[label], targets[ancestor])


def _means_any_harm(label: str) -> bool:
    return bool(_ANY_HARM.fullmatch(name_key(label)))


def plan_lesson(file: Labelled, arguments: DataArguments, start: Description, label_map: Mapping[str, str]) -> Lesson:
    """A label that is named as one of the model's, or mapped to one, teaches that one. Any other harmful one is new."""
    lesson = _named_lesson(file, arguments, start, label_map)
    for label, values in lesson.stated(lesson.corpus.splits["train"]["labels"][:]).items():
        if label in lesson.new_labels and len(set(values[values >= 0] >= 0.5)) < 2:
            raise InputError(f'To learn "{label}", {file.name} needs more texts both with and without it.')
    return lesson


def _named_lesson(file: Labelled, arguments: DataArguments, start: Description, label_map: Mapping[str, str]) -> Lesson:
    known = known_names(list(start.labels), file, label_map)
    column, classes = file.columns[0], set(file.classes())
    yes_no = not file.multi_label and {yes_or_no(name) for name in classes} == {0, 1}
    asks = yes_no and known.keys().isdisjoint(map(class_key, classes))
    column_label = known.get(class_key(column), column)
    if asks and not arguments.harmless_labels and (class_key(column) in known or is_harm_name(column)):
        # One yes/no column is read as several are: a no under "threat" does not make an insult harmless.
        corpus = own_corpus(file, replace(arguments, no_harmless_label=True))
        values = [yes_or_no(name) for name in corpus.labels]
        splits = {
            name: split.remove_columns("labels").add_column("labels", [[values[row]] for row in split["labels"][:]])
            for name, split in corpus.splits.items()
        }
        return Lesson(Corpus(splits, [column_label], [], True, corpus.language), start, _means_any_harm(column_label))
    corpus = own_corpus(file, arguments)
    names = {name: known.get(class_key(name), name) for name in corpus.labels if name not in corpus.harmless}
    if asks and (class_key(column) in known or not _SAYS_NOTHING.fullmatch(name_key(column))):
        names |= {name: column_label for name in names if yes_or_no(name) == 1}
    corpus = replace(corpus, labels=[names.get(name, name) for name in corpus.labels])
    general = corpus.multi_label and not corpus.harmless and any(map(_means_any_harm, corpus.labels))
    return Lesson(corpus, start, general)
