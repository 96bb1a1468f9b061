"""Perspective API's `comments:analyze`, and the discovery document that Google's client reads first."""

import re
from itertools import accumulate
from typing import Any, Literal

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from hf_offensive.inference.prediction import Prediction
from hf_offensive.serving.batching import Batcher
from hf_offensive.serving.replies import RefusalError, json_reply

PATH = "/v1alpha1/comments:analyze"
DISCOVERY_PATH = "/$discovery/rest"
ATTRIBUTES = {
    "TOXICITY": "toxic",
    "SEVERE_TOXICITY": "severe_toxic",
    "IDENTITY_ATTACK": "hate",
    "INSULT": "insult",
    "PROFANITY": "obscene",
    "THREAT": "threat",
}
MAX_COMMENT_BYTES = 20_480

_SENTENCE = re.compile(r".+?(?:(?<![.!?])[.!?]++\s+|\n\s*|\Z)", re.DOTALL)
_STATUSES = {401: "UNAUTHENTICATED", 404: "NOT_FOUND", 500: "INTERNAL", 503: "UNAVAILABLE"}


class _Message(BaseModel):
    """Google's JSON takes each key in camelCase or snake_case."""

    model_config = ConfigDict(alias_generator=to_camel, populate_by_name=True)


class Comment(_Message):
    text: str | None = None
    type: Literal["PLAIN_TEXT", "TEXT_TYPE_UNSPECIFIED"] | None = None


class AttributeParameters(_Message):
    score_threshold: float | None = None
    score_type: Literal["PROBABILITY", "SCORE_TYPE_UNSPECIFIED"] | None = None


class AnalyzeCommentRequest(_Message):
    """`doNotStore`, `context`, `sessionId` and `communityId` are accepted and ignored. Nothing is ever stored."""

    comment: Comment | None = None
    requested_attributes: dict[str, AttributeParameters | None] | None = Field(None, examples=[{"TOXICITY": {}}])
    languages: list[str] | str | None = None
    span_annotations: bool | None = None
    drop_unsupported_attributes: bool | None = None
    client_token: str | None = None


def error_body(refusal: RefusalError) -> dict[str, Any]:
    status = _STATUSES.get(refusal.status, "INVALID_ARGUMENT")
    error: dict[str, Any] = {"code": refusal.status, "message": refusal.message, "status": status}
    if refusal.details:
        error["details"] = [{"@type": "type.googleapis.com/google.commentanalyzer.v1alpha1.Error", **refusal.details}]
    return {"error": error}


def _wrong_language(attribute: str, languages: list[str], source: str) -> RefusalError:
    return RefusalError(
        400,
        f"Attribute {attribute} does not support request languages: {', '.join(languages)}",
        errorType="LANGUAGE_NOT_SUPPORTED_BY_ATTRIBUTE",
        languageNotSupportedByAttributeError={source: languages, "attribute": attribute},
    )


def _checked_text(body: AnalyzeCommentRequest) -> str:
    text = (body.comment and body.comment.text) or ""
    if not text.strip():
        raise RefusalError(400, "Comment must be non-empty.", errorType="COMMENT_EMPTY")
    if len(text.encode(errors="surrogatepass")) > MAX_COMMENT_BYTES:
        raise RefusalError(400, f"Comment text too long: over {MAX_COMMENT_BYTES} bytes.", errorType="COMMENT_TOO_LONG")
    if not body.requested_attributes:
        raise RefusalError(400, "Missing requested_attributes", errorType="NO_REQUESTED_ATTRIBUTES")
    return text


def _attribute_scores(label: str, whole: Prediction, parts: list[str], predictions: list[Prediction]) -> dict[str, Any]:
    def score(prediction: Prediction) -> dict[str, Any]:
        return {"value": prediction.scores[label], "type": "PROBABILITY"}

    edges = list(accumulate((len(part.encode("utf-16-le", "surrogatepass")) // 2 for part in parts), initial=0))
    spans = zip(edges, edges[1:], predictions, strict=False)
    return {
        "spanScores": [{"begin": begin, "end": end, "score": score(one)} for begin, end, one in spans if one.scores],
        "summaryScore": score(whole),
    }


def routes(batcher: Batcher) -> APIRouter:
    router = APIRouter(tags=["Perspective"])
    detector = batcher.detector
    supported = {name: label for name, label in ATTRIBUTES.items() if label in detector.labels}
    language = detector.checkpoint.config.get("language")

    @router.post(PATH)
    async def analyze(body: AnalyzeCommentRequest) -> Response:
        """Score one comment. An attribute that the model was not trained for is refused, or dropped on request."""
        text, requested = _checked_text(body), body.requested_attributes or {}
        if (unknown := requested.keys() - supported.keys()) and not body.drop_unsupported_attributes:
            message = f"Unknown requested attribute: {min(unknown)}. This model has: {', '.join(supported) or 'none'}."
            raise RefusalError(400, message, errorType="UNKNOWN_ATTRIBUTE")
        parts = _SENTENCE.findall(text) if body.span_annotations else [text]
        whole, *sentences = await batcher.predict([text, *parts] if len(parts) > 1 else [text])
        foreign = detector.foreign_language(text) if whole.status == "unsupported_language" else None
        detected = [foreign or language or "und"]
        stated = [body.languages] if isinstance(body.languages, str) else body.languages or []
        unsupported = language and stated and not any(code.lower().split("-")[0] == language for code in stated)
        if foreign or unsupported:
            if not body.drop_unsupported_attributes:
                source = "detectedLanguages" if foreign else "requestedLanguages"
                raise _wrong_language(next(iter(requested)), detected if foreign else stated, source)
            requested = {}
        scores = {
            name: _attribute_scores(supported[name], whole, parts, sentences or [whole])
            for name, wanted in requested.items()
            if name in supported and whole.scores[supported[name]] >= ((wanted and wanted.score_threshold) or 0)
        }
        reply = {"attributeScores": scores, "languages": stated or detected, "detectedLanguages": detected}
        return json_reply(reply | ({"clientToken": body.client_token} if body.client_token else {}))

    @router.get(DISCOVERY_PATH)
    async def discovery(request: Request) -> Response:
        """Describe the API to `googleapiclient.discovery.build`."""
        schemas = {name: {"id": name, "type": "object"} for name in ("AnalyzeCommentRequest", "AnalyzeCommentResponse")}
        method = {
            "id": "commentanalyzer.comments.analyze",
            "path": PATH.removeprefix("/"),
            "httpMethod": "POST",
            "request": {"$ref": "AnalyzeCommentRequest"},
            "response": {"$ref": "AnalyzeCommentResponse"},
        }
        return json_reply(
            {
                "kind": "discovery#restDescription",
                "name": "commentanalyzer",
                "version": "v1alpha1",
                "rootUrl": str(request.base_url),
                "servicePath": "",
                "parameters": {"key": {"type": "string", "location": "query"}},
                "schemas": schemas,
                "resources": {"comments": {"methods": {"analyze": method}}},
            }
        )

    return router
