"""Scoring a long text in overlapping windows. The torch models and the ONNX runtime share these rules."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

MULTI_LABEL = "multi_label_classification"
UNDISCOUNTED_WINDOWS = 8


@dataclass(frozen=True)
class Windowing:
    """How a checkpoint splits a text, and which window then speaks for it."""

    size: int
    overlap: int
    framed: bool
    """Whether each window repeats the text's first and last token, such as [CLS] and [SEP]."""
    multi_label: bool
    harmless: tuple[int, ...]
    long_text_discount: float = 0.0

    @classmethod
    def from_config(cls, config: Mapping[str, Any]) -> "Windowing":
        size = config["max_seq_length"] - config.get("num_graph_embeddings", 0)
        harmless = config.get("harmless_labels") or ()
        return cls(
            size=size,
            overlap=size // 6,
            framed=config["model_type"] == "vgcn_bert",
            multi_label=config.get("problem_type") == MULTI_LABEL,
            harmless=tuple(int(index) for index, label in config["id2label"].items() if label in harmless),
            long_text_discount=config.get("long_text_discount") or 0.0,
        )

    def plan(self, length: int) -> tuple[NDArray[np.int64], int]:
        """Return where a text's windows start, and their width: as few as fit, as narrow as they can be."""
        if length <= self.size:
            return np.zeros(1, np.int64), length
        shared = self.overlap + 2 * self.framed
        count = math.ceil((length - shared) / (self.size - shared))
        width = math.ceil((length - shared) / count) + shared
        return np.arange(count) * (length - width) // (count - 1), width

    def positions(self, starts: NDArray[Any], widths: NDArray[Any], lengths: NDArray[Any]) -> NDArray[np.int64]:
        """Return each window's token positions in its own text, `(windows, widest)`. Padding repeats a real one."""
        positions = np.minimum(starts[:, None] + np.arange(widths.max()), lengths[:, None] - 1)
        if self.framed:
            positions[:, 0] = 0
            positions[np.arange(len(starts)), widths - 1] = lengths - 1
        return positions

    def split(self, name: str, values: Sequence[Any] | NDArray[Any]) -> NDArray[Any]:
        """Cut one text's field into windows."""
        starts, width = self.plan(len(values))
        widths = np.full_like(starts, width)
        windows = np.asarray(values)[self.positions(starts, widths, np.full_like(starts, len(values)))]
        return heads_within(windows, starts, widths) if name == "head_ids" else windows

    def discount(self, windows: NDArray[Any], labels: int) -> NDArray[np.float32]:
        """Return the log-odds to take from texts of so many windows, `(texts, labels)`.

        The highest of many harmless windows is high by chance, so a long text would otherwise always be held.
        """
        harmful = np.isin(np.arange(labels), self.harmless, invert=True)
        excess = np.log(np.maximum(windows / UNDISCOUNTED_WINDOWS, 1))
        return (self.long_text_discount * excess[:, None] * harmful).astype(np.float32)

    def choose(self, logits: NDArray[np.float32]) -> NDArray[np.int64]:
        """Given one text's `(windows, labels)` logits, return the window that supplies each label's score.

        Harm anywhere is harm. With several labels, each takes its highest window, and a harmless one its lowest.
        With one label, the least harmless window speaks or, if no class is harmless, the most confident one.
        """
        harmless = list(self.harmless)
        if self.multi_label:
            chosen = logits.argmax(axis=0)
            chosen[harmless] = logits[:, harmless].argmin(axis=0)
            return chosen
        log_probabilities = logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)
        if harmless:
            window = np.logaddexp.reduce(log_probabilities[:, harmless], axis=1).argmin()
        else:
            window = log_probabilities.max(axis=1).argmax()
        return np.full(logits.shape[1], window)


def heads_within(head_ids: NDArray[Any], starts: NDArray[Any], widths: NDArray[Any]) -> NDArray[Any]:
    """Count each window's heads from its own start. One that lies outside becomes 0, which means none."""
    heads = head_ids - starts[:, None]
    return np.where((heads < 1) | (heads > widths[:, None]), 0, heads)
