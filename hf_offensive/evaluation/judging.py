"""Setting a detector's predictions beside a file's labels, which need not have the model's names."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hf_offensive.data.tasks import load_task
from hf_offensive.errors import InputError
from hf_offensive.inference.detector import MAX_CHARACTERS, Detector
from hf_offensive.inference.prediction import Prediction
from hf_offensive.tables.formats import ReadOptions
from hf_offensive.tables.labelled import Labelled, class_key, is_harmless_name, read_labelled, yes_or_no
from hf_offensive.tables.reading import open_table

TASK_LABEL_MAPS = {
    "olid-a": {"OFF": "offensive"},
    "olid-b": {"TIN": "targeted", "UNT": "offensive"},
    "olid-c": {"IND": "target_individual", "GRP": "target_group", "OTH": "target_other"},
    "davidson": {"HATE": "hate", "OFF": "offensive"},
    "hasoc-a": {"HOF": "offensive"},
    "hasoc-b": {"HATE": "hate", "OFFN": "targeted", "PRFN": "offensive"},
    "hasoc-c": {"TIN": "targeted", "UNT": "offensive"},
    "founta": {"HOF": "offensive"},
}
"""What each public task's classes are called in the bundled model."""

_JIGSAW_NAMES = {"identity_hate": "hate", "identity_attack": "hate", "toxicity": "toxic"}
_JIGSAW_NAMES |= {"severe_toxicity": "severe_toxic", "sexual_explicit": "sexual"}


@dataclass
class Judged:
    """Labelled texts and what a model made of them. The arrays are `(texts, names)`."""

    texts: list[str]
    names: list[str]
    model_labels: list[str | None]
    """The model's label for each name. None is the class of texts that have none of the others."""
    exclusive: bool
    truth: NDArray[Any]
    """0 or 1, and negative where unknown."""
    scores: NDArray[Any]
    predicted: NDArray[Any]
    predictions: list[Prediction]


def parse_label_map(pairs: Sequence[str] | None) -> dict[str, str]:
    parsed = [part.rpartition("=") for pair in pairs or () for part in pair.split(",")]
    if not all(theirs and ours for theirs, _, ours in parsed):
        raise InputError("--label-map takes FILE_LABEL=MODEL_LABEL, such as HOF=offensive.")
    return {theirs.strip(): ours.strip() for theirs, _, ours in parsed}


def _other_names(detector: Detector) -> dict[str, str]:
    """Return Jigsaw's names for the labels that the model has."""
    return {theirs: ours for theirs, ours in _JIGSAW_NAMES.items() if ours in detector.labels}


def judge_file(
    detector: Detector, path: Path, options: ReadOptions, columns: Sequence[str] | None, label_map: Mapping[str, str]
) -> Judged:
    known = [*detector.labels, *_other_names(detector), *label_map]
    labelled = read_labelled(open_table(path, options), columns, known=known)
    return judge(detector, labelled, label_map)


def judge_task(
    detector: Detector,
    name: str,
    data_dir: Path | None,
    label_map: Mapping[str, str] | None = None,
    split: str = "test",
) -> Judged:
    """Judge a public task's test set or, for Founta, which has none, its second validation split."""
    corpus = load_task(name, data_dir)
    if not label_map and set(TASK_LABEL_MAPS[name].values()) <= set(detector.labels):
        label_map = TASK_LABEL_MAPS[name]
    return judge(detector, corpus.labelled(split if split in corpus.splits else "valid2"), label_map)


def judge(detector: Detector, labelled: Labelled, label_map: Mapping[str, str] | None = None) -> Judged:
    if (longest := max(map(len, labelled.texts))) > MAX_CHARACTERS:
        raise InputError(f"{labelled.name} has a text of {longest:,} characters. The limit is {MAX_CHARACTERS:,}.")
    known = _other_names(detector) | {class_key(label): label for label in detector.labels}
    for theirs, ours in (label_map or {}).items():
        if class_key(ours) not in map(class_key, detector.labels):
            raise InputError(f'The model has no label "{ours}". Its labels are {", ".join(detector.labels)}.')
        if class_key(theirs) not in map(class_key, [*labelled.columns, *set(labelled.classes())]):
            raise InputError(f'--label-map names "{theirs}", but {labelled.name} has no such label.')
    known |= {class_key(theirs): known[class_key(ours)] for theirs, ours in (label_map or {}).items()}
    classes = labelled.classes()
    named_yes_no = class_key(labelled.columns[0]) in known and all(yes_or_no(name) is not None for name in set(classes))
    if labelled.multi_label or (named_yes_no and not known.keys() >= set(map(class_key, classes))):
        return _judge_columns(detector, labelled, known)
    return _judge_classes(detector, labelled, _match_classes(detector, labelled.name, sorted(set(classes)), known))


def _unmatched(detector: Detector, source: str, names: Sequence[str]) -> InputError:
    example = (detector.description.harmful or detector.labels)[0]
    guess = next((name for name in reversed(names) if not is_harmless_name(name)), names[0])
    return InputError(
        f"{source} has the labels {', '.join(names[:20])}, and the model has {', '.join(detector.labels)}. "
        f"Say which is which, as in --label-map {guess}={example}."
    )


def _scores(predictions: Sequence[Prediction], labels: Sequence[str]) -> NDArray[Any]:
    return np.array([[prediction.scores.get(label, 0.0) for label in labels] for prediction in predictions])


def _flags(predictions: Sequence[Prediction], labels: Sequence[str]) -> NDArray[np.bool_]:
    return np.array([[label in prediction.flagged for label in labels] for prediction in predictions])


def _judge_columns(detector: Detector, labelled: Labelled, known: dict[str, str]) -> Judged:
    if missing := [column for column in labelled.columns if class_key(column) not in known]:
        raise _unmatched(detector, labelled.name, missing)
    labels = [known[class_key(column)] for column in labelled.columns]
    targets = np.array(labelled.targets())
    predictions = detector.predict(labelled.texts)
    scores = _scores(predictions, labels)
    predicted = _flags(predictions, labels) | (np.isin(labels, detector.description.harmless) & (scores >= 0.5))
    truth = np.where(targets < 0, -1, targets >= 0.5)
    return Judged(labelled.texts, labelled.columns, [*labels], False, truth, scores, predicted, predictions)


def _match_classes(detector: Detector, source: str, classes: list[str], known: dict[str, str]) -> dict[str, str | None]:
    """Return each class's model label. One class may be left over, to mean none of the others."""
    matched: dict[str, str | None] = {name: known.get(class_key(name)) for name in classes}
    rest = [name for name in classes if matched[name] is None]
    described = detector.description
    spare = [label for label in described.harmless if label not in matched.values()]
    one_meaning = len(rest) <= 1 or all(map(is_harmless_name, rest))
    if len(rest) == len(classes) or not one_meaning or (rest and not described.multi_label and len(spare) != 1):
        raise _unmatched(detector, source, rest)
    return matched if described.multi_label or not rest else matched | dict.fromkeys(rest, spare[0])


def _judge_classes(detector: Detector, labelled: Labelled, matched: dict[str, str | None]) -> Judged:
    described = detector.description
    labels = [label for label in detector.labels if label in matched.values() or not described.multi_label]
    columns: list[str | None] = [*labels, None] if None in matched.values() else [*labels]
    names = ["+".join(name for name in matched if matched[name] == column) or str(column) for column in columns]
    predictions = detector.predict(labelled.texts)
    scores = _scores(predictions, labels)
    flags = _flags(predictions, labels)
    if not described.multi_label:
        harmless = np.isin(labels, described.harmless) | (not described.moderates)
        chosen = np.where(flags.any(axis=1, keepdims=True), flags, harmless) * scores
        winner = chosen.argmax(axis=1)
    elif None in columns:
        # Labels run from general to specific, so the last one flagged says the most.
        winner = np.where(flags.any(axis=1), len(labels) - 1 - flags[:, ::-1].argmax(axis=1), len(labels))
        scores = np.column_stack([scores, 1 - scores.max(axis=1)])
    elif labels == [described.labels[labels[-1]].parent, labels[-1]]:
        # A label never scores above its parent, so the higher score cannot decide between them.
        conditional = described.labels[labels[-1]].given_parent
        given_parent = scores[:, 1] / scores[:, 0]
        scores, winner = np.column_stack([1 - given_parent, given_parent]), (given_parent >= conditional).astype(int)
    else:
        scores = scores / scores.sum(axis=1, keepdims=True) if len(labels) > 1 else scores
        winner = (scores * np.exp([described.labels[label].class_offset for label in labels])).argmax(axis=1)
    one_hot = np.eye(len(columns), dtype=int)
    truth = one_hot[[columns.index(matched[name]) for name in labelled.classes()]]
    return Judged(labelled.texts, names, columns, True, truth, scores, one_hot[winner] > 0, predictions)
