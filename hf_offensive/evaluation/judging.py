"""Setting a detector's predictions beside a file's labels, which need not have the model's names."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hf_offensive.data.tasks import load_task
from hf_offensive.errors import InputError
from hf_offensive.evaluation.label_names import TASK_LABEL_MAPS, known_names, most_general, usual_names
from hf_offensive.inference.description import Description, Label
from hf_offensive.inference.detector import MAX_CHARACTERS, Detector
from hf_offensive.inference.prediction import Prediction
from hf_offensive.inference.rule import RAISED_BY_SWEARING
from hf_offensive.tables.formats import ReadOptions
from hf_offensive.tables.labelled import Labelled, class_key, is_harmless_name, read_labelled, yes_or_no
from hf_offensive.tables.reading import open_table

_Choice = tuple[NDArray[Any], NDArray[Any]]
"""A score for each text and class, and each text's class."""


@dataclass
class Judged:
    """Labelled texts and what a model made of them. The arrays are `(texts, names)`."""

    texts: list[str]
    names: list[str]
    model_labels: list[str | None]
    """The model's label for each name. None stands for a class that is no one label of the model."""
    exclusive: bool
    truth: NDArray[Any]
    """0 or 1, and negative where unknown."""
    scores: NDArray[Any]
    predicted: NDArray[Any]
    predictions: list[Prediction]


def read_file(
    detector: Detector, path: Path, options: ReadOptions, columns: Sequence[str] | None, label_map: Mapping[str, str]
) -> Labelled:
    return read_labelled(open_table(path, options), columns, known=[*usual_names(detector.labels), *label_map])


def read_task(name: str, data_dir: Path | None, split: str = "test") -> tuple[Labelled, list[str]]:
    """Return a public task's split with its harmless classes. Founta's second validation is its test."""
    corpus = load_task(name, data_dir)
    return corpus.labelled(split if split in corpus.splits else "valid2"), corpus.harmless


def task_label_map(detector: Detector, name: str) -> dict[str, str]:
    """Return the task's names for the bundled models' labels, unless the detector has other labels."""
    return TASK_LABEL_MAPS[name] if set(TASK_LABEL_MAPS[name].values()) <= set(detector.labels) else {}


def judge_file(
    detector: Detector, path: Path, options: ReadOptions, columns: Sequence[str] | None, label_map: Mapping[str, str]
) -> Judged:
    return judge(detector, read_file(detector, path, options, columns, label_map), label_map)


def judge_task(
    detector: Detector,
    name: str,
    data_dir: Path | None,
    label_map: Mapping[str, str] | None = None,
    split: str = "test",
) -> Judged:
    labelled, _ = read_task(name, data_dir, split)
    return judge(detector, labelled, label_map or task_label_map(detector, name))


def check_lengths(labelled: Labelled) -> None:
    if (longest := max(map(len, labelled.texts))) > MAX_CHARACTERS:
        raise InputError(f"{labelled.name} has a text of {longest:,} characters. The limit is {MAX_CHARACTERS:,}.")


def judge(
    detector: Detector, labelled: Labelled, label_map: Mapping[str, str] | None = None, language: str | None = None
) -> Judged:
    """Judge the labels of the file that the model has too."""
    check_lengths(labelled)
    known = known_names(detector.labels, labelled, label_map or {})
    classes = sorted(set(labelled.classes()))
    named_yes_no = class_key(labelled.columns[0]) in known and all(yes_or_no(name) is not None for name in classes)
    if labelled.multi_label or (named_yes_no and not known.keys() >= set(map(class_key, classes))):
        return _judge_columns(detector, labelled, known, language)
    return _judge_classes(detector, labelled, _match_classes(detector, labelled.name, classes, known), language)


def judge_decision(
    detector: Detector, labelled: Labelled, harmless: Sequence[str], language: str | None = None
) -> Judged:
    """Judge whether texts are held. One should be if it has any label that is not among the `harmless`."""
    check_lengths(labelled)
    if not all(checkpoint.description.moderates for checkpoint in detector.checkpoints):
        raise InputError("The model only sorts texts into classes, so it makes no decision to measure.")
    if labelled.multi_label:
        targets = np.array(labelled.targets())
        harmful = (targets[:, ~np.isin(labelled.columns, harmless)] >= 0.5).any(axis=1)
    else:
        harmful = ~np.isin(labelled.classes(), harmless)
    predictions = detector.predict(labelled.texts, language=language)
    held = np.array([prediction.held for prediction in predictions])
    harm = harm_scores(detector, predictions)
    truth, predicted = np.column_stack([harmful, ~harmful]).astype(int), np.column_stack([held, ~held])
    scores = np.column_stack([harm, 1 - harm])
    return Judged(labelled.texts, ["held", "allowed"], [None, None], True, truth, scores, predicted, predictions)


def label_scores(predictions: Sequence[Prediction], labels: Sequence[str]) -> NDArray[Any]:
    """Return `(texts, labels)`. A label that the text's model lacks scores 0."""
    return np.array([[prediction.scores.get(label, 0.0) for label in labels] for prediction in predictions])


def label_flags(predictions: Sequence[Prediction], labels: Sequence[str]) -> NDArray[np.bool_]:
    return np.array([[label in prediction.flagged for label in labels] for prediction in predictions])


def harm_scores(detector: Detector, predictions: Sequence[Prediction]) -> NDArray[Any]:
    """Return each text's highest score among the labels that are not harmless."""
    harmful = [name for name in detector.labels if not _label(detector, name).harmless]
    return label_scores(predictions, harmful).max(axis=1)


def _owner(detector: Detector, label: str) -> Description:
    return next(one.description for one in detector.checkpoints if label in one.description.labels)


def _label(detector: Detector, name: str) -> Label:
    return _owner(detector, name).labels[name]


def _unmatched(detector: Detector, source: str, names: Sequence[str]) -> InputError:
    example = most_general(detector.description)
    guess = next((name for name in reversed(names) if not is_harmless_name(name)), names[0])
    return InputError(
        f"{source} has the labels {', '.join(names[:20])}, and the model has {', '.join(detector.labels)}. "
        f"Say which is which, as in --label-map {guess}={example}."
    )


def _judge_columns(detector: Detector, labelled: Labelled, known: dict[str, str], language: str | None) -> Judged:
    if missing := [column for column in labelled.columns if class_key(column) not in known]:
        raise _unmatched(detector, labelled.name, missing)
    labels = [known[class_key(column)] for column in labelled.columns]
    targets = np.array(labelled.targets())
    truth = np.where(targets < 0, -1, targets >= 0.5)
    predictions = detector.predict(labelled.texts, language=language)
    predicted = label_flags(predictions, labels)
    # A harmless label is never flagged. A text has it if it is allowed.
    for column in (column for column, name in enumerate(labels) if _label(detector, name).harmless):
        predicted[:, column] = [not prediction.held for prediction in predictions]
    scores = label_scores(predictions, labels)
    return Judged(labelled.texts, labelled.columns, [*labels], False, truth, scores, predicted, predictions)


def _match_classes(detector: Detector, source: str, classes: list[str], known: dict[str, str]) -> dict[str, str | None]:
    """Return each class's model label. One class may be left over, to mean none of the others."""
    matched: dict[str, str | None] = {name: known.get(class_key(name)) for name in classes}
    rest = [name for name in classes if matched[name] is None]
    if not rest:
        return matched
    one_meaning = len(rest) == 1 or all(map(is_harmless_name, rest))
    if len(rest) == len(classes) or not one_meaning:
        raise _unmatched(detector, source, rest)
    if detector.description.multi_label:
        return matched
    spare = [label for label in detector.description.harmless if label not in matched.values()]
    if len(spare) != 1:
        raise _unmatched(detector, source, rest)
    return matched | dict.fromkeys(rest, spare[0])


def _judge_classes(
    detector: Detector, labelled: Labelled, matched: dict[str, str | None], language: str | None
) -> Judged:
    described = detector.description
    own_classes = () if described.multi_label else described.labels
    labels = [label for label in detector.labels if label in matched.values() or label in own_classes]
    columns: list[str | None] = [*labels, None] if None in matched.values() else [*labels]
    names = ["+".join(name for name in matched if matched[name] == column) or str(column) for column in columns]
    predictions = detector.predict(labelled.texts, language=language)
    scores, flags = label_scores(predictions, labels), label_flags(predictions, labels)
    if not described.multi_label:
        scores, winner = _among_own_classes(described, labels, scores, flags)
    elif None in columns:
        scores, winner = _most_specific_or_none(detector, labels, scores, flags)
    else:
        scores, winner = _forced_choice([_label(detector, name) for name in labels], scores)
    one_hot = np.eye(len(columns), dtype=int)
    truth = one_hot[[columns.index(matched[name]) for name in labelled.classes()]]
    return Judged(labelled.texts, names, columns, True, truth, scores, one_hot[winner] > 0, predictions)


def _among_own_classes(described: Description, labels: list[str], scores: NDArray[Any], flags: NDArray[Any]) -> _Choice:
    """The likeliest flagged class wins or, if none is flagged, the likeliest harmless one."""
    unflagged_choices = np.isin(labels, described.harmless if described.moderates else labels)
    eligible = np.where(flags.any(axis=1, keepdims=True), flags, unflagged_choices)
    return scores, np.where(eligible, scores, -1).argmax(axis=1)


def _most_specific_or_none(detector: Detector, labels: list[str], scores: NDArray[Any], flags: NDArray[Any]) -> _Choice:
    """Of the flagged labels, a kind of harm beats a general label, a child its parent, and then the higher score."""
    ranks = [(name not in RAISED_BY_SWEARING, len([*_owner(detector, name).ancestors(name)])) for name in labels]
    specificity = np.array([sorted(ranks).index(rank) for rank in ranks])
    best = np.where(flags, 2 * specificity + scores, -1).argmax(axis=1)
    none = len(labels)
    return np.column_stack([scores, 1 - scores.max(axis=1)]), np.where(flags.any(axis=1), best, none)


def _forced_choice(labels: list[Label], scores: NDArray[Any]) -> _Choice:
    """Every text has one of the labels, flagged or not."""
    scores = scores.clip(np.finfo(np.float32).tiny)
    for child, parent in ((0, 1), (1, 0)) if len(labels) == 2 else ():
        # A label never scores above its parent, so the higher score cannot decide between them.
        if labels[child].parent == labels[parent].name:
            given_parent = scores[:, child] / scores[:, parent]
            scores[:, child], scores[:, parent] = given_parent, 1 - given_parent
            return scores, np.where(given_parent >= labels[child].given_parent, child, parent)
    shares = scores / scores.sum(axis=1, keepdims=True) if len(labels) > 1 else scores
    return shares, (shares * np.exp([label.class_offset for label in labels])).argmax(axis=1)
