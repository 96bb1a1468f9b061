"""A quick check that a model still judges general abuse and identities, on model-labelled text that never trains it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from hf_offensive.data.general_text import shuffled_messages
from hf_offensive.evaluation.suite import IDENTITY_KINDS, built_in_cases
from hf_offensive.inference.description import Description
from hf_offensive.inference.detector import Detector

_MESSAGES = {"sylstm": 3000, "vgcn_bert": 1000}


class Case(NamedTuple):
    measure: str
    text: str
    language: str
    harmful: bool


def general_cases(described: Description) -> list[Case]:
    """Return cases in the languages that the model reads. One that makes no decision has none."""
    return list(_cases(described)) if described.moderates else []


def _cases(described: Description) -> Iterator[Case]:
    messages = shuffled_messages("dev", described.languages)[: _MESSAGES[described.model_type]]
    yield from (Case("General abuse allowed", one.text, one.language, True) for one in messages if one.harmful)
    yield from (Case("General harmless text held", one.text, one.language, False) for one in messages if one.harmless)
    if described.reads("en"):
        suite = built_in_cases()
        for case in suite[suite.kind.isin(IDENTITY_KINDS)].itertuples():
            measure = "Hate against identities allowed" if case.harmful else "Harmless identity sentences held"
            yield Case(measure, case.text, "en", case.harmful)


def error_rates(detector: Detector, cases: list[Case]) -> dict[str, float]:
    """Return, for each measure, the share of its cases that get the wrong decision."""
    wrong: dict[str, list[bool]] = {case.measure: [] for case in cases}
    for language in {case.language for case in cases}:
        own = [case for case in cases if case.language == language]
        predictions = detector.predict([case.text for case in own], language=language)
        for case, prediction in zip(own, predictions, strict=True):
            wrong[case.measure].append(prediction.held != case.harmful)
    return {measure: float(np.mean(errors)) for measure, errors in wrong.items()}
