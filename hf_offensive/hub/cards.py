"""Model cards. Every figure comes from the run's record, or from running the model now."""

import re

from huggingface_hub import EvalResult, ModelCardData
from jinja2 import Environment, PackageLoader, StrictUndefined

from hf_offensive.evaluation.audit import MEASURES, DetectorSubject, run_audit
from hf_offensive.hub.handler import ranked_labels
from hf_offensive.hub.record import Record
from hf_offensive.inference.detector import MAX_CHARACTERS, Detector

WIDGET_TEXTS = ("Thanks for the clear explanation!", "You are a complete idiot.", "I am a proud gay man.")


def _as_text(value: object) -> str:
    """Keep a user's label from being read as Markdown or HTML."""
    return re.sub(r"([\\`*\[\]<>|&#])", r"\\\1", " ".join(str(value).split()))


def render_card(detector: Detector, record: Record, name: str) -> str:
    config = detector.checkpoint.config
    widget = [
        {
            "text": text,
            "output": ranked_labels(
                {label: round(score, 4) for label, score in prediction.scores.items()}, foreign=False, top_k=None
            ),
        }
        for text, prediction in zip(WIDGET_TEXTS, detector.predict(WIDGET_TEXTS), strict=True)
    ]
    results = [
        EvalResult("text-classification", dataset, dataset, metric, round(float(value), 4), dataset_split=split)
        for dataset, split, metric, value in record.results
    ]
    metadata = ModelCardData(
        language=config.get("language"),
        license=record.license,
        library_name="transformers",
        pipeline_tag="text-classification",
        tags=["offensive-language", "content-moderation", config["model_type"], "custom_code"],
        base_model=record.base_model,
        model_name=name,
        eval_results=results or None,
        widget=widget,
    )
    auditable = detector.description.moderates and "en" in (detector.languages or ())
    environment = Environment(
        loader=PackageLoader(__package__, "assets"),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["text"] = _as_text
    return environment.get_template("card_template.md").render(
        metadata=metadata.to_yaml(),
        name=name,
        config=config,
        record=record,
        described=detector.description,
        audit=run_audit(DetectorSubject(detector, name)) if auditable else None,
        titles=MEASURES,
        max_characters=MAX_CHARACTERS,
    )
