"""The native route, which gives everything that `Detector` does."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from hf_offensive.errors import InputError
from hf_offensive.inference.prediction import Prediction
from hf_offensive.inference.reading import language_code
from hf_offensive.serving.plans import Call, Options, Order, Plan, Site, Verdict, validated
from hf_offensive.serving.replies import RefusalError, Reply, json_reply

PATH = "/v1/predict"


class PredictRequest(BaseModel):
    model_config = ConfigDict(extra="forbid", json_schema_extra={"examples": [{"texts": ["you are an idiot"]}]})

    texts: list[str | None]
    policy: str | None = Field(None, description="The name of one of the server's policies.")
    language: str | None = Field(None, description="The texts' language, such as de, in place of detection.")
    explain: bool = Field(False, description="Add the spans that caused each decision. Offsets count code points.")
    mask: bool = Field(False, description="Add each text with its swearing, slurs and blocked terms starred.")
    tree: bool = Field(False, description="Add the tokens of each first window, each with the index of its head.")


@dataclass
class ServedPrediction(Prediction):
    """The judgement of one text. `label` has the highest score. `masked` is null for a text that is too long."""

    label: str | None = None
    masked: str | None = None


class PredictReply(BaseModel):
    predictions: list[ServedPrediction]
    policy: str
    trees: list[list[tuple[str, int]]] | None = None


class NativeError(BaseModel):
    detail: str


class LabelInfo(BaseModel):
    meaning: str | None
    parent: str | None = Field(description="The label is flagged only together with this one.")
    review: float | None = Field(description="The score from which it is flagged, or null if it never is.")
    block: float | None = Field(description="The score from which it blocks, or null if it never does.")


class Info(BaseModel):
    labels: dict[str, LabelInfo]
    languages: list[str] | None = Field(description="Those that are judged, or null if any text is.")
    policies: list[str] = Field(description="The first is the default.")


def error_body(refusal: RefusalError) -> dict[str, Any]:
    return {"detail": refusal.message}


def _language(tag: str | None) -> str | None:
    try:
        return None if tag is None else language_code(tag)
    except InputError as error:
        raise RefusalError(400, str(error)) from error


def read(call: Call, site: Site) -> Plan:
    """Judge texts, and say why."""
    body = validated(PredictRequest, site.payload(call, "texts"))
    options = Options(site.policy(call, body.policy), _language(body.language), body.explain, body.mask, body.tree)

    def write(verdicts: Sequence[Verdict]) -> Reply:
        predictions = [one.prediction.to_dict() | ({"masked": one.masked} if body.mask else {}) for one in verdicts]
        trees = {"trees": [one.tree for one in verdicts]} if body.tree else {}
        return json_reply({"predictions": predictions, "policy": options.policy.name, **trees})

    return Plan([Order(text or "", options) for text in body.texts], write)


def info(site: Site, policy: str | None, language: str | None) -> Info:
    detector = site.detector
    rule = detector.rule(_language(language), site.policies.pick(policy))
    described = [rule.description, *(checkpoint.description for checkpoint in detector.checkpoints)]
    labels = {}
    for name in detector.labels:
        versions = [description.labels[name] for description in described if name in description.labels]
        labels[name] = LabelInfo(
            meaning=next((label.meaning for label in versions if label.meaning), None),
            parent=versions[0].parent,
            review=rule.thresholds.get(name),
            block=rule.block_thresholds.get(name),
        )
    return Info(labels=labels, languages=detector.languages, policies=list(site.policies.named))
