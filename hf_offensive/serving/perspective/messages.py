"""The shapes of Perspective's requests, replies and errors."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from hf_offensive.inference.prediction import Decision
from hf_offensive.serving.replies import RefusalError

_STATUSES = {401: "UNAUTHENTICATED", 404: "NOT_FOUND", 408: "DEADLINE_EXCEEDED", 500: "INTERNAL", 503: "UNAVAILABLE"}
_EXAMPLE: Any = {"comment": {"text": "you are an idiot"}, "requestedAttributes": {"TOXICITY": {}}}


class _Message(BaseModel):
    """Google's JSON takes each key in camelCase or snake_case."""

    model_config = ConfigDict(alias_generator=to_camel, populate_by_name=True)


class Comment(_Message):
    text: str | None = None
    type: Literal["PLAIN_TEXT", "HTML", "TEXT_TYPE_UNSPECIFIED"] | None = None


class AttributeParameters(_Message):
    score_threshold: float | None = None
    score_type: Literal["PROBABILITY", "SCORE_TYPE_UNSPECIFIED"] | None = None


class AnalyzeCommentRequest(_Message):
    """`doNotStore`, `context`, `sessionId` and `communityId` are accepted and ignored. Nothing is ever stored."""

    model_config = ConfigDict(json_schema_extra={"examples": [_EXAMPLE]})

    comment: Comment | None = None
    requested_attributes: dict[str, AttributeParameters | None] | None = None
    languages: list[str] | str | None = None
    span_annotations: bool | None = None
    drop_unsupported_attributes: bool | None = None
    client_token: str | None = None


class Score(_Message):
    value: float
    type: Literal["PROBABILITY"]


class SpanScore(_Message):
    """Offsets count UTF-16 units."""

    begin: int
    end: int
    score: Score


class AttributeScores(_Message):
    summary_score: Score
    span_scores: list[SpanScore]


class PolicyDecision(_Message):
    """Not part of Perspective. It is added under a policy from a file, whose thresholds no score can show."""

    name: str
    decision: Decision | None
    reasons: list[str]


class AnalyzeCommentResponse(_Message):
    attribute_scores: dict[str, AttributeScores] = {}
    languages: list[str] = []
    detected_languages: list[str] = []
    client_token: str | None = None
    policy: PolicyDecision | None = None


class GoogleStatus(BaseModel):
    code: int
    message: str
    status: str
    details: list[dict[str, Any]] = Field([], description="Each has an `errorType`, such as COMMENT_EMPTY.")


class PerspectiveError(BaseModel):
    error: GoogleStatus


def error_body(refusal: RefusalError) -> dict[str, Any]:
    status = _STATUSES.get(refusal.status, "INVALID_ARGUMENT")
    error: dict[str, Any] = {"code": refusal.status, "message": refusal.message, "status": status}
    if refusal.details:
        error["details"] = [{"@type": "type.googleapis.com/google.commentanalyzer.v1alpha1.Error", **refusal.details}]
    return {"error": error}
