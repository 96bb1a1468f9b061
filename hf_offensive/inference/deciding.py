"""What follows the models' own decisions: joining two of them, a policy's terms, and texts that were not judged."""

from collections.abc import Sequence

from hf_offensive.inference.prediction import DECISIONS, Decision, Prediction, Span, Status
from hf_offensive.inference.terms import Match
from hf_offensive.models.decoration import undecorated

TERM_WEIGHT = 20.0
"""A term decides with certainty, so its span outweighs any of the model's."""
_TERM_SEVERITY = {"review": 0.3, "block": 0.5}
_UNJUDGED_SEVERITY = 0.25


def _level(decision: Decision | str | None) -> int:
    return DECISIONS.index(decision) if decision in DECISIONS else 0


def unjudged(status: Status, scores: dict[str, float] | None = None, language: str | None = None) -> Prediction:
    """A text that could not be read is for a person to see. Its scores, if it has any, are not acted on."""
    if status == "empty":
        return Prediction({}, [], "allow", status)
    return Prediction(scores or {}, [], "review", status, [], language, _UNJUDGED_SEVERITY, [status])


def joined(first: Prediction, second: Prediction) -> Prediction:
    """Join two models' judgements of one text. Each label takes the higher score, and the graver decision stands."""
    scores = second.scores | {label: max(score, second.scores.get(label, 0)) for label, score in first.scores.items()}
    gravest = max(first, second, key=lambda one: (_level(one.decision), one.severity))
    reasons = [reason for one in (gravest, first, second) if one.decision == gravest.decision for reason in one.reasons]
    return Prediction(
        scores=scores,
        flagged=[label for label in scores if label in first.flagged or label in second.flagged],
        decision=gravest.decision,
        status="ok",
        spans=first.spans + second.spans,
        language=first.language,
        severity=max(first.severity, second.severity),
        reasons=list(dict.fromkeys(reasons)),
    )


def apply_terms(prediction: Prediction, matches: Sequence[Match]) -> None:
    """Raise the decision to that of the gravest term. A term needs no model, so it holds in any language."""
    level = max(_level(match.kind) for match in matches)
    if level and level >= _level(prediction.decision):
        terms = list(dict.fromkeys(match.term for match in matches if _level(match.kind) == level))
        prediction.reasons = terms + prediction.reasons * (level == _level(prediction.decision))
        prediction.decision = DECISIONS[level]
        prediction.severity = max(prediction.severity, _TERM_SEVERITY[DECISIONS[level]])


def term_spans(text: str, matches: Sequence[Match]) -> list[Span]:
    parts = (part for match in matches if match.kind != "allow" for part in undecorated(text, match.start, match.end))
    return [Span(start, end, text[start:end], TERM_WEIGHT) for start, end in parts]


def merged(text: str, spans: Sequence[Span]) -> list[Span]:
    """Join the spans that overlap, as the words of one emoji's name do, and put the strongest first."""
    result: list[Span] = []
    for span in sorted(spans, key=lambda span: span.start):
        start, end, weight = span.start, span.end, span.weight
        if result and start < result[-1].end:
            last = result.pop()
            start, end, weight = last.start, max(end, last.end), max(weight, last.weight)
        result.append(Span(start, end, text[start:end], weight))
    return sorted(result, key=lambda span: -span.weight)
