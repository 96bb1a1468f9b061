"""Hugging Face's text-classification protocol, and the Inference Endpoints handler that speaks it.

This file is copied to the root of a model's repository, so it must not import hf_offensive.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

MAX_CHARACTERS = 1_000_000
UNSUPPORTED_LANGUAGE = "unsupported_language"
_UNKNOWN_LANGUAGE = "und"


def read_request(payload: Mapping[str, Any]) -> tuple[list[str], int | None]:
    """Return a request's texts and its `top_k`, or raise ValueError."""
    inputs, parameters = payload.get("inputs"), payload.get("parameters") or {}
    texts = [inputs] if isinstance(inputs, str) else inputs
    if not isinstance(texts, list) or not all(isinstance(text, str) for text in texts):
        raise ValueError('"inputs" must be a text or a list of texts.')
    if not isinstance(parameters, dict):
        raise ValueError('"parameters" must be an object.')
    top_k = parameters.get("top_k")
    if top_k is not None and (type(top_k) is not int or top_k < 1):
        raise ValueError('"top_k" must be a whole number of at least 1.')
    if parameters.get("function_to_apply") is not None:
        raise ValueError('"function_to_apply" is not supported: scores are always probabilities.')
    if any(len(text) > MAX_CHARACTERS for text in texts):
        raise ValueError(f"A text is too long. The limit is {MAX_CHARACTERS:,} characters.")
    return texts, top_k


def ranked_labels(scores: Mapping[str, float], *, foreign: bool, top_k: int | None) -> list[dict[str, Any]]:
    """Return one text's reply. The protocol has no status, so another language comes first, as a label."""
    entries = [(UNSUPPORTED_LANGUAGE, 1.0)] * foreign + sorted(scores.items(), key=lambda entry: -entry[1])
    return [{"label": label, "score": score} for label, score in entries[:top_k]]


class EndpointHandler:
    """Serves the repository at `path`, with that repository's own code. Long texts are scored in windows."""

    def __init__(self, path: str = "") -> None:
        from transformers import pipeline
        from transformers.dynamic_module_utils import get_class_from_dynamic_module as from_repository

        path = str(path or Path(__file__).parent)
        self._pipeline: Any = pipeline("text-classification", path, top_k=None, trust_remote_code=True)
        language = self._pipeline.model.config.language
        self._languages = {language} if isinstance(language, str) else set(language or ())
        if self._languages:
            identifier = from_repository("language.LanguageIdentifier", path)
            self._identifier = identifier(Path(path, "languages.safetensors"))
            if not self._languages <= self._identifier.table.codes:
                # A language that the identifier has no words of can only come back as unknown.
                self._languages.add(_UNKNOWN_LANGUAGE)

    def __call__(self, data: Mapping[str, Any]) -> list[Sequence[dict[str, Any]]]:
        texts, top_k = read_request(data)
        return [self._reply(text, top_k) for text in texts]

    def _reply(self, text: str, top_k: int | None) -> list[dict[str, Any]]:
        if not text.strip():
            return []
        scores = {entry["label"]: entry["score"] for entry in self._pipeline([text])[0]}
        return ranked_labels(scores, foreign=bool(self._languages) and self._is_foreign(text), top_k=top_k)

    def _is_foreign(self, text: str) -> bool:
        """Whether some of a text is in a language that the model does not read."""
        main, others = self._identifier.identify(text)
        if main == "en" and not others and "en" not in self._languages:
            # English also stands for a text that shows no language, such as a number or an emoji.
            return self._identifier.shows_english(text)
        # English words are everywhere, and their presence does not make a text unreadable.
        return main not in self._languages or not {*others} <= {"en", *self._languages}
