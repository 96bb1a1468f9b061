"""From logits to probabilities, flags and decisions. Nothing else compares a score with a threshold."""

from collections.abc import Mapping
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hf_offensive.inference.description import Description, Label
from hf_offensive.inference.policy import Policy
from hf_offensive.inference.prediction import DECISIONS, Decision, Prediction

SWEARING = "obscene"
RAISED_BY_SWEARING = ("offensive", "toxic", "severe_toxic", SWEARING, "targeted", "target_other")
"""Swearing alone can raise these. Any other label, a user's own included, is evidence of harm to someone."""

_GRAVITY = dict.fromkeys(RAISED_BY_SWEARING, 0.2) | {"target_individual": 0.3, "target_group": 0.3}
_GRAVITY |= {"insult": 0.45, "sexual": 0.55, "hate": 0.7, "threat": 1.0, "self_harm": 1.0}
_OTHER_GRAVITY = 0.45
# Swearing hides a weak attack, so a text counts as mere swearing only if it is well short of one.
_SHARE_OF_AN_ATTACK = 0.7
_MOST_REMEMBERED = 4096


class _Outcome(NamedTuple):
    flagged: list[str]
    decision: Decision | None
    reasons: list[str]


class Rule:
    """A checkpoint's thresholds for one language, under the caller's `thresholds`, under a policy's.

    Any flagged label asks for review. A flagged label that also reaches its block threshold blocks.
    """

    def __init__(
        self,
        description: Description,
        *,
        language: str | None = None,
        thresholds: Mapping[str, float] | None = None,
        policy: Policy | None = None,
    ) -> None:
        self.description, self.language = description, language
        self.labels = list(description.labels)
        fitted = [self._fitted(label) for label in description.labels.values()]
        limits = [
            self._limits(name, *pair, thresholds or {}, policy or Policy())
            for name, pair in zip(self.labels, fitted, strict=True)
        ]
        self._fitted_review = np.array([review for review, _ in fitted])
        self._flag, self._block = np.array(limits).T
        self.thresholds = self._finite(self._flag)
        self.block_thresholds = self._finite(self._block)
        # Row i marks label i's ancestors. A harmless one is never flagged, so it cannot be asked for.
        self._ancestors = np.array(
            [np.isin(self.labels, [*{*description.ancestors(name)} & {*description.harmful}]) for name in self.labels]
        )
        self._specific = ~np.isin(self.labels, RAISED_BY_SWEARING)
        self._swearing = self.labels.index(SWEARING) if SWEARING in description.harmful else None
        self._gravity = np.array([_GRAVITY.get(name, _OTHER_GRAVITY) for name in self.labels])
        self._half = np.clip(self._fitted_review, 0.01, 1)
        self._fullest = self._gravity * (1 + self._half) * (self._fitted_review < np.inf)
        self._outcomes: dict[bytes, _Outcome] = {}

    def _fitted(self, label: Label) -> tuple[float, float]:
        if label.review is None:
            return np.inf, np.inf
        review = self.description.language_review.get(self.language or "", {}).get(label.name, label.review)
        block = self.description.language_block.get(self.language or "", {}).get(label.name, label.block)
        return review, np.inf if block is None else block

    @staticmethod
    def _limits(
        name: str, review: float, block: float, thresholds: Mapping[str, float], policy: Policy
    ) -> tuple[float, float]:
        """Return the scores from which a label is flagged and from which it blocks."""
        if review == np.inf:
            return review, block
        review = thresholds.get(name, review)
        if name == SWEARING and policy.swearing != "review":
            review, block = (review, review) if policy.swearing == "block" else (np.inf, np.inf)
        own = {key: np.inf if value is False else value for key, value in policy.labels.get(name, {}).items()}
        if "block" in own:
            return min(own.get("review", review), own["block"]), own["block"]
        if own.get("review") == np.inf:
            return max(review, block), max(review, block)
        review = own.get("review", review)
        return review, max(review, block)

    def _finite(self, limits: NDArray[Any]) -> dict[str, float]:
        return {name: float(limit) for name, limit in zip(self.labels, limits, strict=True) if limit < np.inf}

    def log_odds(self, logits: NDArray[Any]) -> NDArray[np.float64]:
        """Return each label's log-odds against everything else, `(texts, labels)`."""
        logits = logits.astype(np.float64)
        if self.description.multi_label:
            return logits
        others = np.where(np.eye(len(self.labels), dtype=bool), -np.inf, logits[:, None])
        return logits - np.logaddexp.reduce(others, axis=2)

    def probabilities(self, logits: NDArray[Any]) -> NDArray[np.float64]:
        return np.exp(-np.logaddexp(0, -self.log_odds(logits)))

    def flags(self, scores: NDArray[Any]) -> NDArray[np.bool_]:
        """Return which labels are flagged, `(texts, labels)`. One is only if its ancestors are."""
        reached = scores >= self._flag
        flags = reached & ~(~reached @ self._ancestors.T)
        if self._swearing is not None and self._flag[self._swearing] > self._fitted_review[self._swearing]:
            flags[self._only_swears(scores, flags) & ~flags[:, self._swearing]] = False
        return flags

    def _only_swears(self, scores: NDArray[Any], flags: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Such a text follows the swearing label's threshold alone, or the general labels would still hold it."""
        suspected = flags | (scores >= _SHARE_OF_AN_ATTACK * self._flag)
        swears = scores[:, self._swearing] >= _SHARE_OF_AN_ATTACK * self._fitted_review[self._swearing]
        return swears & ~suspected[:, self._specific].any(axis=1)

    def severities(self, scores: NDArray[Any]) -> NDArray[np.float64]:
        """Return max over labels of gravity · s(1 + t) / (s + t), where t is the label's fitted threshold."""
        return (self._fullest * scores / (scores + self._half)).max(axis=1)

    def decide(self, scores: NDArray[Any]) -> list[Prediction]:
        """Return a prediction for each row of probabilities."""
        flags = self.flags(scores)
        levels = np.add(flags, flags & (scores >= self._block), dtype=np.int8).tobytes()
        labels, width, known = self.labels, len(self.labels), self._outcomes
        keys = (levels[start : start + width] for start in range(0, len(levels), width))
        outcomes = (known.get(key) or self._outcome(key) for key in keys)
        return [
            Prediction(dict(zip(labels, row)), flagged[:], decision, "ok", [], self.language, severity, reasons[:])  # noqa: B905
            for row, (flagged, decision, reasons), severity in zip(
                scores.tolist(), outcomes, self.severities(scores).tolist(), strict=True
            )
        ]

    def _outcome(self, levels: bytes) -> _Outcome:
        """`levels` has 0, 1 or 2 for each label, as in `DECISIONS`. Few patterns occur, so each is worked out once."""
        top = max(levels)
        deciding = [index for index, level in enumerate(levels) if top and level == top]
        reasons = [self.labels[index] for index in sorted(deciding, key=lambda index: -self._gravity[index])]
        decision = DECISIONS[top] if self.description.moderates else None
        outcome = _Outcome(list(compress(self.labels, levels)), decision, reasons)
        if len(self._outcomes) < _MOST_REMEMBERED:
            self._outcomes[levels] = outcome
        return outcome
