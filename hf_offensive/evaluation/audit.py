"""Putting the audit's cases to our checkpoints, or to any text classifier on the Hub."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

import pandas as pd

from hf_offensive.errors import ForeignCheckpointError, InputError
from hf_offensive.evaluation.findings import Audit
from hf_offensive.evaluation.suite import built_in_cases
from hf_offensive.inference.detector import Detector
from hf_offensive.inference.prediction import Prediction
from hf_offensive.tables.labelled import is_harm_name


class Subject(Protocol):
    name: str
    method: str

    def judge(self, texts: Sequence[str], *, hate: bool) -> pd.DataFrame:
        """Return each text's `score`, whether it is `flagged` and, if the subject can block, `blocked`.

        With `hate`, a label for hate speech is used if there is one.
        """


def _check_label(label: str | None, labels: Sequence[str]) -> None:
    if label not in labels:
        raise InputError(f"Which label means harm? Pass --label with one of {', '.join(labels)}.")


class DetectorSubject:
    def __init__(self, detector: Detector, name: str, label: str | None = None) -> None:
        descriptions = [checkpoint.description for checkpoint in detector.checkpoints]
        if not any(description.reads("en") for description in descriptions):
            raise InputError(f"The audit's cases are in English, which {name} does not read.")
        if label or not all(description.moderates for description in descriptions):
            _check_label(label, detector.labels)
        self.name, self._detector, self._label = name, detector, label
        self._harmful = {one for description in descriptions for one in description.harmful}
        self.method = (
            f'Flagged means that "{label}" reaches its threshold.' if label else "Flagged means review or block."
        )
        if not label and "hate" in detector.labels:
            self.method += ' HateCheck is judged by the label "hate".'

    def judge(self, texts: Sequence[str], *, hate: bool) -> pd.DataFrame:
        label = self._label or ("hate" if hate and "hate" in self._detector.labels else None)
        verdicts = [self._verdict(prediction, label) for prediction in self._detector.predict(texts)]
        return pd.DataFrame(verdicts, columns=["score", "flagged", "blocked"])

    def _verdict(self, prediction: Prediction, label: str | None) -> tuple[float, bool, bool]:
        blocked = prediction.decision == "block"
        if label is None:
            score = max((prediction.scores[one] for one in prediction.scores.keys() & self._harmful), default=0)
            return score, prediction.held, blocked
        flagged = label in prediction.flagged if prediction.decision else label == prediction.label
        return prediction.scores.get(label, 0), flagged, blocked and label in prediction.reasons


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

    def judge(self, texts: Sequence[str], *, hate: bool) -> pd.DataFrame:
        ordered = sorted(set(texts), key=len)
        replies = self._pipeline(ordered, batch_size=16, truncation=True, max_length=self._limit)
        found = {
            text: next(entry["score"] for entry in reply if entry["label"] == self._label)
            for text, reply in zip(ordered, replies, strict=True)
        }
        scores = pd.Series([found[text] for text in texts])
        return pd.DataFrame({"score": scores, "flagged": scores >= 0.5})


def open_subject(models: Sequence[str] | None, label: str | None = None, policy: Path | None = None) -> Subject:
    name = " and ".join(models or ["the bundled models"]) + (f", under the policy {policy.stem}" if policy else "")
    try:
        return DetectorSubject(Detector.load(models, policy=policy), name, label)
    except ForeignCheckpointError as error:
        if policy or len(models or ()) > 1:
            raise InputError(f"{error} Such a model is audited alone, and without --policy.") from error
        return PipelineSubject(name, label)


def run_audit(subject: Subject, hatecheck: pd.DataFrame | None = None, *, kinds: Sequence[str] = ()) -> Audit:
    """Judge the built-in cases, or only those of some `kinds`, and HateCheck's if they are given."""
    built_in = built_in_cases()
    parts = []
    for cases in (built_in[built_in.kind.isin(kinds)] if kinds else built_in, hatecheck):
        if cases is not None:
            verdicts = subject.judge(cases.text.tolist(), hate=cases is hatecheck)
            parts.append(cases.reset_index(drop=True).join(verdicts))
    judged = pd.concat(parts, ignore_index=True)
    return Audit(subject.name, subject.method, judged.assign(wrong=judged.harmful != judged.flagged))
