"""From logits to probabilities, flags and decisions."""

from collections.abc import Mapping
from itertools import compress
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hf_offensive.errors import InputError
from hf_offensive.inference.prediction import Decision, Prediction
from hf_offensive.models.windows import MULTI_LABEL

_DECISIONS: tuple[Decision, ...] = ("allow", "review", "block")


def mark_unsupported(prediction: Prediction) -> None:
    """A text in another language keeps its scores, but was not really judged, so it is never allowed."""
    prediction.status = "unsupported_language"
    if prediction.decision == "allow":
        prediction.decision = "review"


class Policy:
    """A checkpoint's thresholds, with the user's own laid over them.

    Any flagged label asks for review. A flagged label that also reaches its block threshold blocks.
    """

    def __init__(self, config: Mapping[str, Any], thresholds: Mapping[str, float] | None = None) -> None:
        self.labels: list[str] = list(config["id2label"].values())
        self.multi_label = config.get("problem_type") == MULTI_LABEL
        self.harmless: list[str] = config.get("harmless_labels") or []
        self.moderates = self.multi_label or bool(self.harmless)
        self.harmful = [label for label in self.labels if label not in self.harmless] if self.moderates else []
        for label, value in (thresholds or {}).items():
            if label not in self.harmful:
                raise InputError(f'No threshold can be set for "{label}". The labels that flag are {self.harmful}.')
            if not isinstance(value, Real) or not 0 <= float(value) <= 1:
                raise InputError(f'The threshold for "{label}" must be a number from 0 to 1, not {value!r}.')
        # One of K exclusive classes always reaches 1/K, so a harmful top class is never allowed.
        default = 0.5 if self.multi_label else 1 / len(self.labels)
        given = {**(config.get("thresholds") or {}), **(thresholds or {})}
        self.thresholds = {label: float(given.get(label, default)) for label in self.harmful}
        self.block_thresholds: dict[str, float] = config.get("block_thresholds") or {}
        self._flag = np.array([self.thresholds.get(label, np.inf) for label in self.labels])
        self._block = np.maximum(self._flag, [self.block_thresholds.get(label, np.inf) for label in self.labels])

    def log_odds(self, logits: NDArray[Any]) -> NDArray[np.float64]:
        """Return each label's log-odds against everything else, `(texts, labels)`."""
        logits = logits.astype(np.float64)
        if self.multi_label:
            return logits
        others = np.where(np.eye(len(self.labels), dtype=bool), -np.inf, logits[:, None])
        return logits - np.logaddexp.reduce(others, axis=2)

    def probabilities(self, logits: NDArray[Any]) -> NDArray[np.float64]:
        return np.exp(-np.logaddexp(0, -self.log_odds(logits)))

    def decide(self, logits: NDArray[Any]) -> list[Prediction]:
        return self.apply(self.probabilities(logits))

    def apply(self, scores: NDArray[Any]) -> list[Prediction]:
        flags = scores >= self._flag
        levels = flags.any(axis=1).astype(int) + (scores >= self._block).any(axis=1)
        labels = self.labels
        return [
            Prediction(
                dict(zip(labels, row, strict=False)),
                list(compress(labels, flagged)) if level else [],
                _DECISIONS[level] if self.moderates else None,
                "ok",
            )
            for row, flagged, level in zip(scores.tolist(), flags.tolist(), levels.tolist(), strict=True)
        ]
