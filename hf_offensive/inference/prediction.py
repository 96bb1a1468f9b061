"""What the detector returns."""

from dataclasses import dataclass, field
from typing import Any, Literal

Decision = Literal["allow", "review", "block"]
Status = Literal["ok", "empty", "too_long", "unsupported_language"]
DECISIONS: tuple[Decision, ...] = ("allow", "review", "block")


@dataclass(frozen=True, slots=True)
class Span:
    """A part of the text that caused its decision. `weight` is how far it moves the log-odds."""

    start: int
    end: int
    text: str
    weight: float


@dataclass(slots=True)
class Prediction:
    """The judgement of one text.

    Attributes:
        scores: Each label's probability. Empty if the text was empty or too long.
        flagged: The labels at or over their threshold, except harmless ones and those whose parent is under its own.
        decision: None only for a single-label model that has no harmless class.
        spans: With `explain=True`, the parts that caused a `review` or a `block`, the strongest first.
        language: The ISO 639-1 code of the text's main language, or None if it is unknown or was not looked for.
        severity: From 0 to 1, for sorting a queue: threats and self-harm above insults, and those above swearing.
        reasons: What decided, the gravest first: the policy's terms, labels, or the status of an unjudged text.
    """

    scores: dict[str, float]
    flagged: list[str]
    decision: Decision | None
    status: Status
    spans: list[Span] = field(default_factory=list)
    language: str | None = None
    severity: float = 0.0
    reasons: list[str] = field(default_factory=list)

    @property
    def label(self) -> str | None:
        """The label with the highest score."""
        return max(self.scores, key=self.scores.__getitem__, default=None)

    @property
    def held(self) -> bool:
        """Whether the decision is `review` or `block`."""
        return self.decision in ("review", "block")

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
            "language": self.language,
            "severity": self.severity,
            "reasons": self.reasons,
        }
