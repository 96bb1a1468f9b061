"""Labelled text, split for training."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
import regex
from datasets import Dataset

from hf_offensive.tables.labelled import Labelled

# Combining marks stay: they are the vowels of Indic scripts.
_NOT_CONTENT = regex.compile(r"&\w+;|https?://\S+|@[a-z0-9_]+|\burl\b|\brt\b|\ufe0f|[^\p{L}\p{M}\p{N}]")

SPLIT_SEED = 0
"""Splits never follow the training seed, so every run and every system sees the same ones."""


@dataclass
class Corpus:
    """Splits with the columns `text` and `labels`: a class index or, if `multi_label`, one target for each label.

    The splits are `train`, `eval` for development and, where they exist, `valid2` and `test`.
    """

    splits: dict[str, Dataset]
    labels: list[str]
    harmless: list[str] = field(default_factory=list)
    multi_label: bool = False
    language: str | list[str] | None = "en"

    def labelled(self, split: str) -> Labelled:
        """Return a split as if it had been read from a file."""
        texts, labels = self.splits[split]["text"][:], self.splits[split]["labels"][:]
        name = f"the {split} split"
        if self.multi_label:
            return Labelled(name, texts, self.labels, [["" if t < 0 else f"{t:f}" for t in row] for row in labels])
        return Labelled(name, texts, ["label"], [[self.labels[index]] for index in labels])

    def held_out_texts(self) -> list[str]:
        return [text for name, split in self.splits.items() if name != "train" for text in split["text"][:]]


def text_key(text: str) -> str:
    """Return what two copies of a text share, whatever their case, spacing, punctuation, mentions and links."""
    lower = text.lower()
    return _NOT_CONTENT.sub("", lower) or lower.strip()


def without_copies(texts: Iterable[str], held_out: Iterable[str]) -> list[str]:
    forbidden = set(map(text_key, held_out))
    return [text for text in texts if text_key(text) not in forbidden]


def stratified_split(data: Dataset, shares: dict[str, float], *, strata: Sequence[object] = ()) -> dict[str, Dataset]:
    """Hold out `shares` of each class, under their names, and call the rest `train`. Every class stays in `train`."""
    classes = np.unique([str(stratum) for stratum in strata or data["labels"][:]], return_inverse=True)[1]
    order = np.random.RandomState(SPLIT_SEED).permutation(len(data))
    names = np.full(len(data), "train", dtype=object)
    for members in (order[classes[order] == kind] for kind in range(classes.max() + 1)):
        edges = np.minimum(np.round(np.cumsum([0, *shares.values()]) * len(members)).astype(int), len(members) - 1)
        for name, start, end in zip(shares, edges, edges[1:], strict=False):
            names[members[start:end]] = name
    return {name: data.select(np.flatnonzero(names == name), keep_in_memory=True) for name in ("train", *shares)}
