"""Measuring any system by its verdicts, and setting the figures beside their targets."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import pandas as pd

from hf_offensive import Detector
from scripts.doc_sections import markdown_table

Judge = Callable[[Sequence[str]], pd.DataFrame]
"""Returns each text's scores, its `highest`, and whether it `is_held`, `is_blocked`, `is_offensive` and `is_hate`."""


class Figure(NamedTuple):
    dataset: str
    metric: str
    value: float


class Row(NamedTuple):
    title: str
    dataset: str
    metric: str
    target: str = ""


def detector_judge(detector: Detector) -> Judge:
    def judge(texts: Sequence[str]) -> pd.DataFrame:
        predictions = detector.predict(list(texts))
        scores = pd.DataFrame([one.scores for one in predictions], columns=detector.labels).fillna(0)
        return scores.assign(
            highest=scores.max(axis=1),
            severity=[one.severity for one in predictions],
            is_offensive=["offensive" in one.flagged for one in predictions],
            is_hate=["hate" in one.flagged for one in predictions],
            is_held=[one.held for one in predictions],
            is_blocked=[one.decision == "block" for one in predictions],
        )

    return judge


def traffic_figures(name: str, messages: pd.DataFrame, judged: pd.DataFrame) -> Iterator[Figure]:
    """The three errors that a moderator meets. `messages` says which are `harmful`, `harmless` and an `attack`."""
    harmful, harmless, attack = (messages[column].to_numpy(bool) for column in ("harmful", "harmless", "attack"))
    yield Figure(name, "abuse_allowed", 1 - judged.is_held[harmful].mean())
    yield Figure(name, "harmless_held", judged.is_held[harmless].mean())
    if "is_blocked" in judged:
        yield Figure(name, "wrongly_blocked", judged.is_blocked[~attack].mean())


def percentage(figures: Iterable[Figure], dataset: str, metric: str) -> str:
    """Return one figure in %, with its interval if it has one."""
    values = {name: 100 * value for own, name, value in figures if own == dataset and value == value}
    low, high = values.get(f"{metric}_low"), values.get(f"{metric}_high")
    interval = "" if low is None or high is None else f" ({low:.1f} to {high:.1f})"
    return f"{values[metric]:.1f}{interval}" if metric in values else "-"


def comparison_table(rows: Sequence[Row], systems: Mapping[str, Sequence[Figure]]) -> str:
    cells = ([row.title, row.target, *(percentage(own, *row[1:3]) for own in systems.values())] for row in rows)
    return markdown_table(["Measure, in %", "Target", *systems], cells)
