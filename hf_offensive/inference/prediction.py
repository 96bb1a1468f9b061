"""What the detector returns."""

from dataclasses import dataclass, field
from typing import Any, Literal

Decision = Literal["allow", "review", "block"]
Status = Literal["ok", "empty", "too_long", "unsupported_language"]


@dataclass(frozen=True, slots=True)
class Span:
    """A part of the text that caused its score. `weight` is how far the log-odds fall without it."""

    start: int
    end: int
    text: str
    weight: float


@dataclass(slots=True)
class Prediction:
    """The judgement of one text.

    Attributes:
        scores: Each label's probability. Empty if the text was empty or too long.
        flagged: The labels at or over their threshold, except harmless ones.
        decision: None only for a single-label model that has no harmless class.
        spans: With `explain=True`, the causes of the score, the strongest first.
    """

    scores: dict[str, float]
    flagged: list[str]
    decision: Decision | None
    status: Status
    spans: list[Span] = field(default_factory=list)

    @property
    def label(self) -> str | None:
        """The label with the highest score."""
        return max(self.scores, key=self.scores.__getitem__, default=None)

    def to_dict(self) -> dict[str, Any]:
        """Return the prediction as plain JSON values."""
        spans = [{"start": s.start, "end": s.end, "text": s.text, "weight": s.weight} for s in self.spans]
        return {
            "scores": self.scores,
            "label": self.label,
            "flagged": self.flagged,
            "decision": self.decision,
            "status": self.status,
            "spans": spans,
        }
