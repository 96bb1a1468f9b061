"""OpenAI's `/v1/moderations`."""

import uuid
from typing import Any, Literal

from fastapi import APIRouter, Response
from pydantic import BaseModel

from hf_offensive.inference.detector import MAX_CHARACTERS
from hf_offensive.inference.prediction import Prediction
from hf_offensive.serving.batching import Batcher
from hf_offensive.serving.replies import RefusalError, json_reply

PATH = "/v1/moderations"
CATEGORIES: dict[str, tuple[str, ...]] = {
    "harassment": ("targeted",),
    "harassment/threatening": ("threat",),
    "hate": ("hate",),
    "hate/threatening": ("hate", "threat"),
    "illicit": (),
    "illicit/violent": (),
    "self-harm": (),
    "self-harm/instructions": (),
    "self-harm/intent": (),
    "sexual": (),
    "sexual/minors": (),
    "violence": (),
    "violence/graphic": (),
}
"""The labels that must all hold for each category. A category with none is not judged."""


class TextPart(BaseModel):
    type: Literal["text"]
    text: str


class ModerationRequest(BaseModel):
    """A list of strings is several inputs. A list of parts is one. `model` is accepted and ignored."""

    input: str | list[str] | list[TextPart]


def error_body(refusal: RefusalError) -> dict[str, Any]:
    kind = "server_error" if refusal.status >= 500 else "invalid_request_error"
    code = "invalid_api_key" if refusal.status == 401 else None
    return {"error": {"message": refusal.message, "type": kind, "param": None, "code": code}}


def _result(prediction: Prediction) -> dict[str, Any]:
    scores = prediction.scores
    judged = {
        name: labels for name, labels in CATEGORIES.items() if labels and all(label in scores for label in labels)
    }
    applied = judged if prediction.status == "ok" else {}
    return {
        "flagged": prediction.decision != "allow",
        "categories": dict.fromkeys(CATEGORIES, False)
        | {name: all(label in prediction.flagged for label in labels) for name, labels in judged.items()},
        "category_scores": dict.fromkeys(CATEGORIES, 0.0)
        | {name: min(scores[label] for label in labels) for name, labels in judged.items()},
        "category_applied_input_types": {name: ["text"] if name in applied else [] for name in CATEGORIES},
    }


def routes(batcher: Batcher) -> APIRouter:
    router = APIRouter(tags=["OpenAI"])

    @router.post(PATH)
    async def moderate(body: ModerationRequest) -> Response:
        """`flagged` is true whenever the decision is not allow, even if no category applies."""
        if not batcher.detector.description.moderates:
            raise RefusalError(400, "This model has no harmless class, so it makes no moderation decision.")
        inputs = [body.input] if isinstance(body.input, str) else body.input
        batcher.check_count(inputs)
        texts = [one for one in inputs if isinstance(one, str)]
        if parts := [one.text for one in inputs if isinstance(one, TextPart)]:
            texts = ["\n".join(parts)]
        if any(len(text) > MAX_CHARACTERS for text in texts):
            raise RefusalError(413, f"A text is too long. The limit is {MAX_CHARACTERS:,} characters.")
        results = list(map(_result, await batcher.predict(texts)))
        return json_reply({"id": f"modr-{uuid.uuid4().hex}", "model": "hf-offensive", "results": results})

    return router
