"""Fitting thresholds to labelled texts."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage, special, stats

from hf_offensive.errors import InputError
from hf_offensive.evaluation.judging import Judged
from hf_offensive.evaluation.metrics import macro_f1
from hf_offensive.inference.description import Description
from hf_offensive.inference.detector import Detector
from hf_offensive.inference.rule import Rule

CONFIDENCE = 0.95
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
            columns[label] = truth, np.array([prediction.scores[label] for prediction in judged.predictions])[known]
    return columns


@dataclass
class Calibration:
    """New config values, and what they do on the data that they were fitted to."""

    settings: dict[str, dict[str, float]]
    labels: dict[str, dict[str, float | None]]
    unsupported: list[str]
    """Why a label got no block threshold."""
    shares: dict[str, float] = field(default_factory=dict)
    """The share of the texts that gets each decision."""


def calibrate(judged: Judged, detector: Detector, precision: float) -> Calibration:
    """Fit a block threshold at the wanted precision, and below it a review threshold at the best F1.

    Only the labels in the data can then block, since nothing is known here about the precision of the others.
    """
    if not 0 < precision < 1:
        raise InputError(f"The precision must lie between 0 and 1, such as 0.9, not {precision:g}.")
    columns = harmful_columns(judged, detector.description)
    if not columns:
        raise InputError("Calibration needs a model with a harmful label, and texts both with and without that label.")
    result = Calibration({"thresholds": detector.thresholds, "block_thresholds": {}}, {}, [])
    for label, (truth, scores) in columns.items():
        block = precise_threshold(truth, scores, precision)
        review = min(balanced_threshold(truth, scores), 1 if block is None else block)
        result.settings["thresholds"][label] = review
        blocked = scores >= (np.inf if block is None else block)
        result.labels[label] = {
            "review_threshold": review,
            "block_threshold": block,
            "precision": float(truth[blocked].mean()) if blocked.any() else None,
            "recall": float(blocked[truth > 0].mean()),
            "recall_with_review": float((scores >= review)[truth > 0].mean()),
        }
        if block is None:
            result.unsupported.append(_why_not(label, truth, scores, precision))
        else:
            result.settings["block_thresholds"][label] = block
    if not result.settings["block_thresholds"]:
        raise InputError(" ".join(result.unsupported))
    scores = np.array([list(prediction.scores.values()) for prediction in judged.predictions])
    refitted = Rule(Description.from_config(detector.checkpoint.config | result.settings)).decide(scores)
    pairs = zip(refitted, judged.predictions, strict=True)
    decisions = [(new if old.status == "ok" else old).decision for new, old in pairs]
    result.shares = {name: decisions.count(name) / len(decisions) for name in ("allow", "review", "block")}
    return result


def _why_not(label: str, truth: NDArray[Any], scores: NDArray[Any], precision: float) -> str:
    needed = int(np.ceil(np.log(1 - CONFIDENCE) / np.log(precision)))
    start = f'The data is too small to support a precision of {precision:g} for "{label}" with 95% confidence'
    if truth.sum() < needed:
        cause = f": that takes at least {needed} positive texts, and it has {truth.sum()}"
    else:
        right = truth[np.argsort(-scores)[:needed]].mean()
        cause = f", or the model is too weak: {right:.0%} of its {needed} highest scores are right"
    return f"{start}{cause}. Label more texts, or ask for a lower precision."
