"""OpenAI's `/v1/moderations`."""

import re
import uuid
from collections.abc import Sequence
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from hf_offensive.inference.detector import MAX_CHARACTERS
from hf_offensive.inference.prediction import Prediction
from hf_offensive.inference.rule import RAISED_BY_SWEARING
from hf_offensive.serving.plans import Call, Options, Order, Plan, Site, Verdict, held_by_term, validated
from hf_offensive.serving.replies import RefusalError, Reply, json_reply

PATH = "/v1/moderations"
CATEGORIES: dict[str, tuple[str, ...]] = {
    "harassment/threatening": ("threat",),
    "hate": ("hate",),
    "hate/threatening": ("hate", "threat"),
    "illicit": (),
    "illicit/violent": (),
    "self-harm": ("self_harm",),
    "self-harm/instructions": (),
    "self-harm/intent": (),
    "sexual": ("sexual",),
    "sexual/minors": (),
    "violence": ("threat",),
    "violence/graphic": (),
}
"""The labels that must all hold for each category but `harassment`. A category with none is not judged."""

_MODEL = "hf-offensive"
_NAMES_OF_THE_DEFAULT = re.compile(rf"(omni|text)-moderation-(latest|stable|[\d-]+)|{_MODEL}")
_CATEGORISED = {label for labels in CATEGORIES.values() for label in labels}
_AIMED = ("targeted", "insult")


class TextPart(BaseModel):
    type: Literal["text"]
    text: str


class ModerationRequest(BaseModel):
    model_config = ConfigDict(json_schema_extra={"examples": [{"input": "you are an idiot"}]})

    input: str | list[str] | list[TextPart] = Field(description="Strings are several inputs. Parts are one.")
    model: str | None = Field(None, description="The name of a policy. OpenAI's own names mean the default.")


class Moderation(BaseModel):
    flagged: bool
    categories: dict[str, bool]
    category_scores: dict[str, float]
    category_applied_input_types: dict[str, list[Literal["text"]]] = Field(description="Empty where not judged.")


class ModerationReply(BaseModel):
    id: str
    model: str
    results: list[Moderation]


class OpenAIProblem(BaseModel):
    message: str
    type: str
    param: str | None
    code: str | None


class OpenAIError(BaseModel):
    error: OpenAIProblem


def error_body(refusal: RefusalError) -> dict[str, Any]:
    kind = "server_error" if refusal.status >= 500 else "invalid_request_error"
    code = "invalid_api_key" if refusal.status == 401 else None
    return {"error": {"message": refusal.message, "type": kind, "param": None, "code": code}}


def _harassment(prediction: Prediction, harmful: Sequence[str], has_category: bool) -> tuple[bool, float]:
    """It also takes what no other category could carry: a policy's terms and blocks, and a user's own labels."""
    if held_by_term(prediction):
        return True, 1.0
    scores = prediction.scores
    labels = [label for label in harmful if label in scores and label not in _CATEGORISED]
    # A model that cannot tell an attack from swearing is taken at its word.
    if any(label in scores for label in _AIMED):
        labels = [label for label in labels if label in _AIMED or label not in RAISED_BY_SWEARING]
    if prediction.decision == "block" and not has_category:
        labels += prediction.reasons
    return any(label in prediction.flagged for label in labels), max(map(scores.__getitem__, labels), default=0.0)


def _result(prediction: Prediction, harmful: Sequence[str]) -> dict[str, Any]:
    scores = prediction.scores if prediction.status == "ok" else {}
    judged = {
        name: (all(label in prediction.flagged for label in labels), min(scores[label] for label in labels))
        for name, labels in CATEGORIES.items()
        if labels and all(label in scores for label in labels)
    }
    if scores or held_by_term(prediction):
        judged["harassment"] = _harassment(prediction, harmful, any(flag for flag, _ in judged.values()))
    every = dict.fromkeys(["harassment", *CATEGORIES], (False, 0.0)) | judged
    return {
        "flagged": any(flag for flag, _ in judged.values()) or (prediction.held and not scores),
        "categories": {name: flag for name, (flag, _) in every.items()},
        "category_scores": {name: score for name, (_, score) in every.items()},
        "category_applied_input_types": {name: ["text"] if name in judged else [] for name in every},
    }


def _texts(given: str | list[str] | list[TextPart]) -> list[str]:
    inputs = [given] if isinstance(given, str) else given
    parts = [one.text for one in inputs if isinstance(one, TextPart)]
    texts = ["\n".join(parts)] if parts else [one for one in inputs if isinstance(one, str)]
    if any(len(text) > MAX_CHARACTERS for text in texts):
        raise RefusalError(413, f"A text is too long. The limit is {MAX_CHARACTERS:,} characters.")
    return texts


def read(call: Call, site: Site) -> Plan:
    """`flagged` means that a category is flagged, or that the text could not be judged."""
    descriptions = [checkpoint.description for checkpoint in site.detector.checkpoints]
    if not all(description.moderates for description in descriptions):
        raise RefusalError(400, "This model has no harmless class, so it makes no moderation decision.")
    payload = site.payload(call, "input")
    parts = payload["input"] if isinstance(payload.get("input"), list) else [payload.get("input")]
    if any(isinstance(part, dict) and part.get("type") == "image_url" for part in parts):
        raise RefusalError(400, "This server judges only text, and the input has an image.")
    body = validated(ModerationRequest, payload)
    is_default = body.model not in site.policies.named and _NAMES_OF_THE_DEFAULT.fullmatch(body.model or _MODEL)
    options = Options(site.policy(call, None if is_default else body.model))
    harmful = [label for description in descriptions for label in description.harmful]

    def write(verdicts: Sequence[Verdict]) -> Reply:
        results = [_result(one.prediction, harmful) for one in verdicts]
        return json_reply({"id": f"modr-{uuid.uuid4().hex}", "model": _MODEL, "results": results})

    return Plan([Order(text, options) for text in _texts(body.input)], write)
