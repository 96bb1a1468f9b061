"""Hugging Face's text-classification route. The protocol itself is the exported handler's code."""

from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, RootModel

from hf_offensive.hub.handler import ranked_labels, read_request
from hf_offensive.inference.prediction import Prediction
from hf_offensive.serving.plans import Call, Options, Order, Plan, Site, Verdict, held_by_term
from hf_offensive.serving.replies import RefusalError, Reply, json_reply

PATH = "/"


class ClassificationParameters(BaseModel):
    top_k: int | None = Field(None, ge=1)


class ClassificationRequest(BaseModel):
    model_config = ConfigDict(json_schema_extra={"examples": [{"inputs": "you idiot", "parameters": {"top_k": 3}}]})

    inputs: str | list[str]
    parameters: ClassificationParameters | None = None


class RankedLabel(BaseModel):
    label: str
    score: float


class ClassificationReply(RootModel[list[list[RankedLabel]]]):
    """The labels of each text."""


class HuggingFaceError(BaseModel):
    error: str


def error_body(refusal: RefusalError) -> dict[str, Any]:
    return {"error": refusal.message}


def _labels(prediction: Prediction, top_k: int | None) -> list[dict[str, Any]]:
    ranked = ranked_labels(prediction.scores, foreign=prediction.status == "unsupported_language", top_k=top_k)
    if held_by_term(prediction):
        return [{"label": f"policy_{prediction.decision}", "score": 1.0}, *ranked][:top_k]
    return ranked


def read(call: Call, site: Site) -> Plan:
    """Return each text's labels, the highest first.

    `policy_block` or `policy_review` leads if a policy's term decided, and `unsupported_language` if no model could.
    """
    try:
        texts, top_k = read_request(site.payload(call, "inputs"))
    except ValueError as error:
        raise RefusalError(400, str(error)) from error
    options = Options(site.policy(call))

    def write(verdicts: Sequence[Verdict]) -> Reply:
        return json_reply([_labels(one.prediction, top_k) for one in verdicts])

    return Plan([Order(text, options) for text in texts], write)
