"""Scoring a long text in overlapping windows. The torch models and the ONNX runtime share these rules."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

MULTI_LABEL = "multi_label_classification"


@dataclass(frozen=True)
class Windowing:
    """How a checkpoint splits a text, and which window then speaks for it."""

    size: int
    overlap: int
    framed: bool
    """Whether each window repeats the text's first and last token, such as [CLS] and [SEP]."""
    multi_label: bool
    harmless: tuple[int, ...]

    @classmethod
    def from_config(cls, config: Mapping[str, Any]) -> "Windowing":
        size = config["max_seq_length"] - config.get("num_graph_embeddings", 0)
        harmless = config["harmless_labels"] or ()
        return cls(
            size=size,
            overlap=size // 6,
            framed=config["model_type"] == "vgcn_bert",
            multi_label=config.get("problem_type") == MULTI_LABEL,
            harmless=tuple(int(index) for index, label in config["id2label"].items() if label in harmless),
        )

    def positions(self, length: int) -> NDArray[np.int64]:
        """Return the token positions of each window, `(windows, width)`: as few as fit, as narrow as they can be."""
        if length <= self.size:
            return np.arange(length)[None]
        shared = self.overlap + 2 * self.framed
        count = math.ceil((length - shared) / (self.size - shared))
        width = math.ceil((length - shared) / count) + shared
        positions = (np.arange(count) * (length - width) // (count - 1))[:, None] + np.arange(width)
        if self.framed:
            positions[:, 0], positions[:, -1] = 0, length - 1
        return positions

    def split(self, name: str, values: Sequence[Any] | NDArray[Any]) -> NDArray[Any]:
        """Cut one text's field into windows. A head outside its window becomes 0, which means none."""
        positions = self.positions(len(values))
        windows = np.asarray(values)[positions]
        if name == "head_ids":
            windows = windows - positions[:, :1]
            windows[(windows < 1) | (windows > positions.shape[1])] = 0
        return windows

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
