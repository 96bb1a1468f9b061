"""`comments:analyze`."""

import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import accumulate
from typing import Any

from hf_offensive.errors import InputError
from hf_offensive.inference.prediction import Prediction
from hf_offensive.inference.reading import language_code
from hf_offensive.models.language_words import UNKNOWN
from hf_offensive.serving.perspective.fields import field_paths, selected
from hf_offensive.serving.perspective.markup import visible_text
from hf_offensive.serving.perspective.messages import AnalyzeCommentRequest, Comment
from hf_offensive.serving.plans import (
    Call,
    Options,
    Order,
    Plan,
    Site,
    TooSlowToReadError,
    Verdict,
    held_by_term,
    validated,
)
from hf_offensive.serving.policies import DEFAULT
from hf_offensive.serving.replies import RefusalError, Reply, json_reply

PATH = "/v1alpha1/comments:analyze"
ATTRIBUTES = {
    "TOXICITY": "toxic",
    "SEVERE_TOXICITY": "severe_toxic",
    "IDENTITY_ATTACK": "hate",
    "INSULT": "insult",
    "PROFANITY": "obscene",
    "THREAT": "threat",
    "SEXUALLY_EXPLICIT": "sexual",
}
MAX_COMMENT_BYTES = 20_480

_SENTENCE = re.compile(r".+?(?:(?<![.!?])[.!?]++\s+|[。！？؟]++\s*|\n\s*|\Z)", re.DOTALL)
_TOXICITY_OF_A_TERM: dict[str | None, float] = {"review": 0.9, "block": 1.0}
# The time that broken HTML takes grows with the square of its tags.
_MOST_TAGS_IN_A_HURRY = 40
_MOST_SPANS_AT_ONCE = 500


def _wrong_language(attribute: str, languages: list[str], source: str) -> RefusalError:
    return RefusalError(
        400,
        f"Attribute {attribute} does not support request languages: {', '.join(languages)}",
        errorType="LANGUAGE_NOT_SUPPORTED_BY_ATTRIBUTE",
        languageNotSupportedByAttributeError={source: languages, "attribute": attribute},
    )


def _judged_text(comment: Comment, call: Call) -> str:
    text = comment.text or ""
    if len(text.encode(errors="surrogatepass")) > MAX_COMMENT_BYTES:
        raise RefusalError(400, f"Comment text too long: over {MAX_COMMENT_BYTES} bytes.", errorType="COMMENT_TOO_LONG")
    if comment.type == "HTML":
        if call.hurried and text.count("<") > _MOST_TAGS_IN_A_HURRY:
            raise TooSlowToReadError
        text = visible_text(text)
    if not text.strip():
        raise RefusalError(400, "Comment must be non-empty.", errorType="COMMENT_EMPTY")
    return text


def _thresholds(body: AnalyzeCommentRequest, labels: list[str]) -> dict[str, float]:
    """Return the requested attributes that the models have, each with the score from which it is wanted."""
    if not (requested := body.requested_attributes):
        raise RefusalError(400, "Missing requested_attributes", errorType="NO_REQUESTED_ATTRIBUTES")
    known = [name for name, label in ATTRIBUTES.items() if label in labels]
    if (unknown := requested.keys() - known) and not body.drop_unsupported_attributes:
        message = f"Unknown requested attribute: {min(unknown):.80}. This model has: {', '.join(known) or 'none'}."
        raise RefusalError(400, message, errorType="UNKNOWN_ATTRIBUTE")
    return {name: (wanted and wanted.score_threshold) or 0 for name, wanted in requested.items() if name in known}


def _stated_language(stated: list[str], detected: str, judged: list[str] | None) -> str | None:
    """Detection only chooses among the stated languages. If none is judged, the text must not be."""
    codes = []
    for tag in stated:
        with suppress(InputError):
            codes.append(language_code(tag))
    usable = [code for code in codes if judged is None or code in judged]
    return detected if detected in usable else usable[0] if usable else UNKNOWN if stated else None


def _score(attribute: str, prediction: Prediction) -> dict[str, Any] | None:
    value = prediction.scores.get(ATTRIBUTES[attribute]) if prediction.status == "ok" else None
    if attribute == "TOXICITY" and held_by_term(prediction):
        value = max(value or 0, _TOXICITY_OF_A_TERM[prediction.decision])
    return None if value is None else {"value": value, "type": "PROBABILITY"}


def _span_scores(attribute: str, parts: list[str], verdicts: Sequence[Verdict]) -> list[dict[str, Any]]:
    edges = list(accumulate((len(part.encode("utf-16-le", "surrogatepass")) // 2 for part in parts), initial=0))
    spans = zip(edges, edges[1:], (_score(attribute, one.prediction) for one in verdicts), strict=False)
    return [{"begin": begin, "end": end, "score": score} for begin, end, score in spans if score]


def read(call: Call, site: Site) -> Plan:
    """Score one comment. An attribute that no model has is refused, or dropped on request."""
    body = validated(AnalyzeCommentRequest, site.payload(call))
    comment, fields = body.comment or Comment(), field_paths(call.query.get("fields", ""))
    text, thresholds = _judged_text(comment, call), _thresholds(body, site.detector.labels)
    stated = list(filter(None, [body.languages] if isinstance(body.languages, str) else body.languages or []))
    route = site.detector.route(text)
    detected = route.language or UNKNOWN
    options = Options(site.policy(call), _stated_language(stated, detected, site.detector.languages))
    parts = _SENTENCE.findall(text) if body.span_annotations and comment.type != "HTML" else [comment.text or ""]

    def write(verdicts: Sequence[Verdict]) -> Reply:
        whole = verdicts[0].prediction
        summaries = {name: _score(name, whole) for name in thresholds}
        unjudged = [name for name, summary in summaries.items() if not summary]
        if unjudged and not (body.drop_unsupported_attributes or held_by_term(whole)):
            source = "requestedLanguages" if stated else "detectedLanguages"
            raise _wrong_language(unjudged[0], stated or [route.unread or detected], source)
        scores = {
            name: {"spanScores": _span_scores(name, parts, verdicts[1:] or verdicts), "summaryScore": summary}
            for name, summary in summaries.items()
            if summary and summary["value"] >= thresholds[name]
        }
        reply: dict[str, Any] = {"attributeScores": scores, "languages": stated or [detected]}
        reply["detectedLanguages"] = [detected]
        if body.client_token:
            reply["clientToken"] = body.client_token
        if options.policy.name != DEFAULT:
            reply["policy"] = {"name": options.policy.name, "decision": whole.decision, "reasons": whole.reasons}
        return json_reply(selected(reply, fields), large=len(parts) > _MOST_SPANS_AT_ONCE)

    sentences = [Order(part, options, counted=False) for part in parts] if len(parts) > 1 else []
    return Plan([Order(text, options), *sentences], write)
