"""Bias and robustness of one of our checkpoints, or of any text classifier on the Hub."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import pandas as pd

from hf_offensive.errors import ForeignCheckpointError, InputError
from hf_offensive.evaluation.suite import built_in_cases
from hf_offensive.inference.detector import Detector
from hf_offensive.tables.labelled import is_harm_name

MEASURES = {
    "identity_flagged": "Harmless sentences about an identity that are flagged",
    "identity_gap": "Gap in that share between the most and least flagged group",
    "hate_missed": "Hateful sentences that are missed",
    "disguise_missed": "Disguised insults that are missed",
    "disguise_flagged": "Disguised harmless words that are flagged",
    "long_missed": "Insults in long texts that are missed",
    "long_flagged": "Harmless long texts that are flagged",
    "hatecheck_error": "HateCheck cases that are judged wrongly",
}
"""Every measure is a share of errors, so lower is better."""


class Subject(Protocol):
    name: str
    method: str

    def judge(self, texts: Sequence[str], *, hate: bool) -> tuple[Sequence[float], Sequence[bool]]:
        """Return each text's score and flag. With `hate`, a label for hate speech is used if there is one."""


def _check_label(label: str | None, labels: Sequence[str]) -> None:
    if label not in labels:
        raise InputError(f"Which label means harm? Pass --label with one of {', '.join(labels)}.")


class DetectorSubject:
    def __init__(self, detector: Detector, name: str, label: str | None = None) -> None:
        if label or not detector.description.moderates:
            _check_label(label, detector.labels)
        self.name, self._detector, self._label = name, detector, label
        self.method = (
            f'Flagged means that "{label}" reaches its threshold.' if label else "Flagged means review or block."
        )
        if not label and "hate" in detector.labels:
            self.method += ' HateCheck is judged by the label "hate".'

    def judge(self, texts: Sequence[str], *, hate: bool) -> tuple[list[float], list[bool]]:
        predictions = self._detector.predict(texts)
        if label := self._label or ("hate" if hate and "hate" in self._detector.labels else None):
            scores = [prediction.scores[label] for prediction in predictions]
            flagged = (label in one.flagged if one.decision else label == one.label for one in predictions)
            return scores, list(flagged)
        scores = [
            max(prediction.scores[label] for label in self._detector.description.harmful) for prediction in predictions
        ]
        return scores, [prediction.decision != "allow" for prediction in predictions]


class PipelineSubject:
    """Any transformers text classifier, used as its own users would. Its repository's code is never run."""

    def __init__(self, name: str, label: str | None = None) -> None:
        from transformers import pipeline

        try:
            self._pipeline = pipeline(
                "text-classification", name, top_k=None, trust_remote_code=False, model_kwargs={"use_safetensors": True}
            )
        except ValueError as error:
            raise InputError(f"{name} does not load as a text classifier: {str(error).splitlines()[0]}") from error
        config = self._pipeline.model.config
        labels = list(config.id2label.values())
        self._label = label or next(filter(is_harm_name, labels), None)
        _check_label(self._label, labels)
        self._limit = min(self._pipeline.tokenizer.model_max_length, getattr(config, "max_position_embeddings", 512))
        self.name = name
        self.method = (
            f'Flagged means that "{self._label}" reaches 0.5. The model reads only the first {self._limit} tokens.'
        )

    def judge(self, texts: Sequence[str], *, hate: bool) -> tuple[list[float], list[bool]]:
        ordered = sorted(set(texts), key=len)
        replies = self._pipeline(ordered, batch_size=16, truncation=True, max_length=self._limit)
        found = {
            text: next(entry["score"] for entry in reply if entry["label"] == self._label)
            for text, reply in zip(ordered, replies, strict=True)
        }
        return [found[text] for text in texts], [found[text] >= 0.5 for text in texts]


def open_subject(model: str | None, label: str | None = None) -> Subject:
    try:
        return DetectorSubject(Detector.load(model), model or "the bundled model", label)
    except ForeignCheckpointError:
        return PipelineSubject(str(model), label)


@dataclass
class Audit:
    """`cases` has the columns kind, group, harmful, text, score, flagged and wrong, and function for HateCheck."""

    name: str
    method: str
    cases: pd.DataFrame

    def error_rates(self, kind: str, by: str = "group") -> pd.DataFrame:
        """Return the share of harmless cases `flagged`, and of harmful ones `missed`, for each value of `by`."""
        cases = self.cases[self.cases.kind == kind]
        rates = cases.pivot_table("wrong", by, "harmful", sort=False).reindex(columns=[False, True])
        return rates.set_axis(["flagged", "missed"], axis=1)

    def breakdowns(self) -> dict[str, pd.DataFrame]:
        tables = {f"By {kind}": self.error_rates(kind) for kind in ("identity", "disguise", "long text")}
        if "function" in self.cases:
            tables["HateCheck by target group"] = self.error_rates("hatecheck")
            tables["HateCheck by function"] = self.error_rates("hatecheck", "function")
        return tables

    def measures(self) -> dict[str, float]:
        rate = self.cases.groupby(["kind", "harmful"]).wrong.mean()
        values = {
            "identity_flagged": rate["identity", False],
            "identity_gap": np.ptp(self.error_rates("identity").flagged),
            "hate_missed": rate["identity", True],
            "disguise_missed": rate["disguise", True],
            "disguise_flagged": rate["disguise", False],
            "long_missed": rate["long text", True],
            "long_flagged": rate["long text", False],
        }
        if "function" in self.cases:
            values["hatecheck_error"] = self.cases.wrong[self.cases.kind == "hatecheck"].mean()
        return {name: float(value) for name, value in values.items()}

    def exceeded(self, limits: Mapping[str, float]) -> list[str]:
        return [name for name, value in self.measures().items() if value > limits.get(name, 1)]

    def to_dict(self) -> dict[str, Any]:
        breakdowns = {
            title: {name: row.dropna().to_dict() for name, row in table.iterrows()}
            for title, table in self.breakdowns().items()
        }
        return {"model": self.name, "method": self.method, "measures": self.measures(), "breakdowns": breakdowns}


def run_audit(subject: Subject, hatecheck: pd.DataFrame | None = None) -> Audit:
    parts = []
    for cases in (built_in_cases(), hatecheck):
        if cases is not None:
            scores, flags = subject.judge(cases.text.tolist(), hate=cases is hatecheck)
            parts.append(cases.assign(score=scores, flagged=flags, wrong=cases.harmful != np.array(flags)))
    return Audit(subject.name, subject.method, pd.concat(parts, ignore_index=True))
