"""Model cards. Every figure comes from the run's record, or from running the model now."""

import re
from dataclasses import dataclass, field
from typing import Any

from huggingface_hub import EvalResult, ModelCardData
from jinja2 import Environment, PackageLoader, StrictUndefined

from hf_offensive.evaluation.audit import DetectorSubject, run_audit
from hf_offensive.evaluation.findings import MEASURES, RATES
from hf_offensive.evaluation.suite import IDENTITY_KINDS
from hf_offensive.hub.card_edits import Card
from hf_offensive.hub.handler import UNSUPPORTED_LANGUAGE, ranked_labels
from hf_offensive.hub.record import Record, Result
from hf_offensive.hub.remote_code import OLDEST_TRANSFORMERS
from hf_offensive.inference.detector import MAX_CHARACTERS, Detector

_WIDGET_TEXTS = {
    "en": ("Thanks for the clear explanation!", "You are a complete idiot.", "I am a proud gay man."),
    "es": ("Eres un completo idiota y nadie te soporta.",),
    "de": ("Vielen Dank für die klare Erklärung!",),
}
_ABLATION = "ablation"
_IN_ONE_LANGUAGE = re.compile(r"(.+)/([a-z]{2})")


@dataclass
class _SortedResults:
    """A record's results, as the card's three tables. `by_language` is `{language: {column: value}}`."""

    overall: list[Result] = field(default_factory=list)
    by_language: dict[str, dict[str, float]] = field(default_factory=dict)
    ablation: list[Result] = field(default_factory=list)

    @classmethod
    def of(cls, record: Record) -> "_SortedResults":
        tables = cls()
        for result in record.results:
            if match := _IN_ONE_LANGUAGE.fullmatch(result.dataset):
                tables.by_language.setdefault(match[2], {})[f"{match[1]}, {result.split}: {result.metric}"] = (
                    result.value
                )
            else:
                (tables.ablation if result.dataset == _ABLATION else tables.overall).append(result)
        return tables

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(column for values in self.by_language.values() for column in values))


def _as_text(value: object) -> str:
    """Keep a user's label from being read as Markdown or HTML."""
    return re.sub(r"([\\`*\[\]<>|&#])", r"\\\1", " ".join(str(value).split()))


def _widget(detector: Detector) -> list[dict[str, Any]]:
    texts = [text for code in detector.languages or ["en"] for text in _WIDGET_TEXTS.get(code, ())]
    examples = []
    for text, prediction in zip(texts, detector.predict(texts), strict=True):
        scores = {label: round(score, 4) for label, score in prediction.scores.items()}
        output = ranked_labels(scores, foreign=prediction.status == UNSUPPORTED_LANGUAGE, top_k=None)
        examples.append({"text": text, "output": output})
    return examples


def _metadata(detector: Detector, record: Record, name: str, overall: list[Result]) -> dict[str, Any]:
    results = [
        EvalResult("text-classification", dataset, dataset, metric, round(float(value), 4), dataset_split=split)
        for dataset, split, metric, value in overall
    ]
    return ModelCardData(
        language=detector.languages,
        license=record.license,
        library_name="transformers",
        pipeline_tag="text-classification",
        tags=["offensive-language", "content-moderation", detector.description.model_type, "custom_code"],
        base_model=record.base_model,
        model_name=name if results else None,
        eval_results=results or None,
        widget=_widget(detector) or None,
    ).to_dict()


def generate_card(detector: Detector, record: Record, name: str) -> Card:
    """Of the audit, it runs only the short sentences about identities, which even a large model scores in seconds."""
    described, results = detector.description, _SortedResults.of(record)
    auditable = described.moderates and described.reads("en")
    environment = Environment(
        loader=PackageLoader(__package__, "assets"), undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["text"] = _as_text
    environment.tests["has"] = lambda table, key: key in table
    labels = described.labels.values()
    text = environment.get_template("card_template.md").render(
        name=name,
        config=detector.checkpoint.config,
        described=described,
        can_block=bool(described.language_block) or any(label.block is not None for label in labels),
        has_parents=any(label.parent for label in labels),
        record=record,
        results=results,
        audit=run_audit(DetectorSubject(detector, name), kinds=IDENTITY_KINDS) if auditable else None,
        measures=MEASURES,
        rates=RATES,
        max_characters=MAX_CHARACTERS,
        oldest_transformers=OLDEST_TRANSFORMERS[described.model_type],
    )
    return Card.new(_metadata(detector, record, name, results.overall), text)
