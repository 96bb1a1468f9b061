"""Fitting thresholds to labelled texts."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage, special, stats

from hf_offensive.errors import InputError
from hf_offensive.evaluation.judging import Judged, judge, label_flags, label_scores
from hf_offensive.evaluation.metrics import macro_f1
from hf_offensive.inference.checkpoint import Checkpoint
from hf_offensive.inference.description import Description
from hf_offensive.inference.detector import Detector
from hf_offensive.inference.prediction import DECISIONS, Prediction
from hf_offensive.inference.rule import Rule
from hf_offensive.tables.labelled import Labelled

CONFIDENCE = 0.95
_FOR_A_PERSON = "self_harm"
"""A writer's own despair is never a reason to block."""
_LEAST_LANGUAGE_SHARE = 0.05
_ABOVE_ANY_SCORE = 2.0
_GRID = special.expit(np.linspace(-5, 5, 201))


def balanced_threshold(truth: NDArray[Any], scores: NDArray[Any]) -> float:
    """Return the threshold with the best macro F1. The curve is smoothed, because its highest spike is luck."""
    curve = ndimage.gaussian_filter1d([macro_f1(truth, scores >= threshold) for threshold in _GRID], 6, mode="nearest")
    best = np.flatnonzero(curve >= curve.max() - 1e-9)
    return round(float(_GRID[best[len(best) // 2]]), 4)


def precise_threshold(truth: NDArray[Any], scores: NDArray[Any], precision: float) -> float | None:
    """Return the threshold with the most recall whose precision is at least `precision` with 95% confidence, or None.

    Of those with that recall it is the highest: going lower would only take in harmless texts.
    """
    order = np.argsort(-scores, kind="stable")
    hits, flagged = truth[order].cumsum(), np.arange(1, len(order) + 1)
    lower_bound = stats.beta.ppf(1 - CONFIDENCE, hits.clip(1e-9), flagged - hits + 1)  # Clopper-Pearson
    supported = np.flatnonzero((lower_bound >= precision) & (np.diff(scores[order], append=-1) < 0))
    if not len(supported):
        return None
    # Just under the last score kept, so that rounding in another batch cannot drop that text.
    return max(float(scores[order][supported[hits[supported].argmax()]]) - 1e-6, 0.0)


def harmful_columns(judged: Judged, described: Description) -> dict[str, tuple[NDArray[Any], NDArray[Any]]]:
    """Return the truth and the model's own scores for each harmful label of which the data has both kinds."""
    columns = {}
    for column, label in enumerate(judged.model_labels):
        known = judged.truth[:, column] >= 0
        truth = judged.truth[known, column]
        if label in described.harmful and 0 < truth.sum() < len(truth):
            columns[label] = truth, label_scores(judged.predictions, [label])[known, 0]
    return columns


@dataclass
class Calibration:
    """New config values, and what they do on the data that they were fitted to.

    Attributes:
        labels: For each of the file's labels, its thresholds, and how well it blocks on its own.
        block: The precision and recall of the block decision as a whole.
        shares: The share of the texts that gets each decision.
    """

    settings: dict[str, Any]
    labels: dict[str, dict[str, float | None]]
    block: dict[str, float | None]
    shares: dict[str, float]
    notes: list[str]


def main_reader(detector: Detector, labelled: Labelled, language: str | None) -> tuple[Checkpoint, Labelled]:
    """Return the model that reads most of the texts, and those texts. Thresholds belong to one model."""
    routes = (detector.route(text, language).readers for text in labelled.texts)
    readers = [route[0][0] if route else None for route in routes]
    counts = Counter(reader for reader in readers if reader is not None)
    if not counts:
        raise InputError(f"No text in {labelled.name} is in a language that the model reads.")
    [(chosen, _)] = counts.most_common(1)
    rows = [row for row, reader in enumerate(readers) if reader == chosen]
    texts, cells = [labelled.texts[row] for row in rows], [labelled.cells[row] for row in rows]
    return detector.checkpoints[chosen], replace(labelled, texts=texts, cells=cells)


class _Thresholds:
    """A checkpoint's thresholds, being changed for the languages of a sample and for no others."""

    def __init__(self, checkpoint: Checkpoint, predictions: list[Prediction]) -> None:
        self._config, self._predictions = checkpoint.config, predictions
        self._scores = label_scores(predictions, list(checkpoint.description.labels))
        known = checkpoint.description.languages or ()
        counts = Counter(prediction.language for prediction in predictions)
        seen = [code for code in known if counts[code] >= _LEAST_LANGUAGE_SHARE * len(predictions)]
        self.languages: list[str | None] = [*seen] if len(known) > 1 and seen else [None, *known]
        self.settings: dict[str, Any] = {}

    def rule(self, language: str | None) -> Rule:
        return Rule(Description.from_config(self._config | self.settings), language=language)

    def set(self, key: str, language: str | None, values: Mapping[str, float]) -> None:
        """`key` is "thresholds" or "block_thresholds"."""
        config = self._config | self.settings
        tables = config.get(f"language_{key}") or {}
        if language is None:
            self.settings[key] = {**(config.get(key) or {}), **values}
        elif language in tables or None not in self.languages:
            self.settings[f"language_{key}"] = tables | {language: {**tables.get(language, {}), **values}}

    def set_all(self, key: str, values: Mapping[str, float]) -> None:
        for language in self.languages:
            self.set(key, language, values)

    def raise_blocks_to(self, floor: float) -> None:
        for language in self.languages:
            present = self.rule(language).block_thresholds
            self.set("block_thresholds", language, {label: max(value, floor) for label, value in present.items()})

    def decide(self) -> list[Prediction]:
        """Return the sample's predictions under the present thresholds."""
        decided = list(self._predictions)
        for language in {prediction.language for prediction in decided}:
            rows = [row for row, one in enumerate(self._predictions) if one.status == "ok" and one.language == language]
            for row, prediction in zip(rows, self.rule(language).decide(self._scores[rows]), strict=True):
                decided[row] = prediction
        return decided


def calibrate(
    checkpoint: Checkpoint,
    labelled: Labelled,
    precision: float,
    label_map: Mapping[str, str] | None = None,
    language: str | None = None,
) -> Calibration:
    """Fit the file's labels for review at the best F1, and for block so that all blocks together have `precision`.

    A block is right if the file gives its text any harmful label.
    """
    if not 0 < precision < 1:
        raise InputError(f"The precision must lie between 0 and 1, such as 0.9, not {precision:g}.")
    described, judged = checkpoint.description, judge(Detector(checkpoint), labelled, label_map, language)
    columns = harmful_columns(judged, described)
    if not columns:
        raise InputError("Calibration needs a model with a harmful label, and texts both with and without that label.")
    harmful = judged.truth[:, [label in described.harmful for label in judged.model_labels]].max(axis=1) > 0
    thresholds = _Thresholds(checkpoint, judged.predictions)
    thresholds.set_all("thresholds", {label: balanced_threshold(*pair) for label, pair in columns.items()})
    notes = _fit_blocks(thresholds, [label for label in columns if label != _FOR_A_PERSON], harmful, precision)
    predictions, rule = thresholds.decide(), thresholds.rule(thresholds.languages[0])
    decisions = np.array([prediction.decision for prediction in predictions])
    labels = {}
    for label in columns:
        truth = judged.truth[:, judged.model_labels.index(label)] > 0
        blocks = np.array([one.decision == "block" and label in one.reasons for one in predictions])
        labels[label] = {
            "review_threshold": rule.thresholds[label],
            "block_threshold": rule.block_thresholds.get(label),
            "precision": _share(harmful, among=blocks),
            "recall": _share(blocks, among=truth),
            "recall_with_review": _share(decisions != "allow", among=truth),
        }
    blocked = decisions == "block"
    block = {"precision": _share(harmful, among=blocked), "recall": _share(blocked, among=harmful)}
    shares: dict[str, float] = {name: float(np.mean(decisions == name)) for name in DECISIONS}
    return Calibration(thresholds.settings, labels, block, shares, notes)


def _share(values: NDArray[Any], *, among: NDArray[Any]) -> float | None:
    return float(values[among].mean()) if among.any() else None


def _fit_blocks(thresholds: _Thresholds, labels: list[str], harmful: NDArray[Any], precision: float) -> list[str]:
    """Give `labels` one block threshold. The other labels keep theirs, unless only raising them reaches `precision`."""
    predictions = thresholds.decide()
    own = (label_scores(predictions, labels) * label_flags(predictions, labels)).max(axis=1, initial=0)
    others = np.array([_blocking_score(prediction, besides=labels) for prediction in predictions])
    for raising in (False, True):
        scores = np.maximum(own, others if raising else _ABOVE_ANY_SCORE * (others > 0))
        candidates = scores > 0
        found = precise_threshold(harmful[candidates], scores[candidates], precision) if candidates.any() else None
        if found is None:
            continue
        thresholds.set_all("block_thresholds", dict.fromkeys(labels, min(found, 1.0)))
        if raising:
            thresholds.raise_blocks_to(found)
            return [
                f"The labels that the file lacks blocked too many harmless texts. None now blocks below {found:.3f}."
            ]
        return ["At this precision, the file's labels add no blocks to those of the others."] if found > 1 else []
    raise InputError(_why_not(harmful, np.maximum(own, others), precision))


def _blocking_score(prediction: Prediction, *, besides: list[str]) -> float:
    """Return the highest score among the labels that block the text, or 0."""
    reasons = prediction.reasons if prediction.decision == "block" else ()
    return max((prediction.scores[label] for label in reasons if label not in besides), default=0.0)


def _why_not(truth: NDArray[Any], scores: NDArray[Any], precision: float) -> str:
    needed = int(np.ceil(np.log(1 - CONFIDENCE) / np.log(precision)))
    start = f"The data is too small to support a precision of {precision:g} with 95% confidence"
    if truth.sum() < needed:
        cause = f": that takes at least {needed} harmful texts, and it has {truth.sum()}"
    else:
        right = truth[np.argsort(-scores)[:needed]].mean()
        cause = f", or the model is too weak: {right:.0%} of its {needed} highest scores are right"
    return f"{start}{cause}. Label more texts, or ask for a lower precision."
