"""What a file's labels are called in a model, and which of them are harmless."""

from collections.abc import Mapping, Sequence

from hf_offensive.errors import InputError
from hf_offensive.inference.description import Description
from hf_offensive.tables.labelled import Labelled, class_key, is_harmless_name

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
"""What each public task's classes are called in the bundled models."""

_JIGSAW_NAMES = {"identity_hate": "hate", "identity_attack": "hate", "toxicity": "toxic"}
_JIGSAW_NAMES |= {"severe_toxicity": "severe_toxic", "sexual_explicit": "sexual"}


def parse_label_map(pairs: Sequence[str] | None) -> dict[str, str]:
    parsed = [part.rpartition("=") for pair in pairs or () for part in pair.split(",")]
    if not all(theirs and ours for theirs, _, ours in parsed):
        raise InputError("--label-map takes FILE_LABEL=MODEL_LABEL, such as HOF=offensive.")
    return {theirs.strip(): ours.strip() for theirs, _, ours in parsed}


def usual_names(labels: Sequence[str]) -> dict[str, str]:
    """Return the model's label for each `class_key` that means it: its own, however it is joined, and Jigsaw's."""
    known = {theirs: ours for theirs, ours in _JIGSAW_NAMES.items() if ours in labels}
    for joiner in (" ", "-", "_"):
        known |= {class_key(label).replace("_", joiner): label for label in labels}
    return known


def known_names(labels: Sequence[str], labelled: Labelled, label_map: Mapping[str, str]) -> dict[str, str]:
    """Return `usual_names` with the user's own mapping laid over it."""
    usual, mapped = usual_names(labels), {}
    in_file = set(map(class_key, [*labelled.columns, *labelled.classes()]))
    for theirs, ours in label_map.items():
        if class_key(ours) not in usual:
            raise InputError(f'The model has no label "{ours}". Its labels are {", ".join(labels)}.')
        if class_key(theirs) not in in_file:
            raise InputError(f'--label-map names "{theirs}", but {labelled.name} has no such label.')
        mapped[class_key(theirs)] = usual[class_key(ours)]
    return usual | mapped


def most_general(described: Description) -> str:
    """Return the harmful label that most others imply."""
    implied = [ancestor for name in described.labels for ancestor in described.ancestors(name)]
    return max(sorted(described.harmful or described.labels), key=implied.count)


def label_position(labels: Sequence[str], name: str, subject: str) -> int:
    keys = [class_key(label) for label in labels]
    if class_key(name) not in keys:
        raise InputError(f'{subject} the label "{name}", but the labels are {", ".join(labels)}.')
    return keys.index(class_key(name))


def harmless_names(labelled: Labelled, named: Sequence[str] | None, *, otherwise: str = "") -> list[str]:
    """Return the harmless classes or columns: those `named`, or else the obvious ones. A class is never guessed."""
    labels = labelled.columns if labelled.multi_label else sorted(set(labelled.classes()), key=class_key)
    if named:
        harmless = [labels[label_position(labels, name, "--harmless-label names")] for name in named]
        if set(harmless) == set(labels):
            raise InputError("Every label is named as harmless, which leaves nothing to flag.")
        return harmless
    if labelled.multi_label:
        return [label for label in labels if is_harmless_name(label)]
    if found := labelled.obviously_harmless():
        return found
    raise InputError(
        f"Which class of {labelled.name} is harmless? Pass --harmless-label with one of "
        f"{', '.join(labels[:20])}{otherwise}."
    )
