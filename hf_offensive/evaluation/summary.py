"""The figures that `hf-offensive evaluate` reports."""

from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hf_offensive.evaluation.judging import Judged
from hf_offensive.evaluation.metrics import (
    Counts,
    area_under_curve,
    bootstrap_interval,
    calibration_error,
    classification_scores,
    multi_label_scores,
)

_AVERAGES: dict[str, Callable[..., float]] = {
    "macro_f1": lambda truth, predicted: Counts.of_labels(truth, predicted).macro_f1(),
    "weighted_f1": lambda truth, predicted: Counts.of_labels(truth, predicted).weighted_f1(),
}


def summarize(judged: Judged, *, mistakes: int = 10) -> dict[str, Any]:
    """Return the metrics as plain JSON values, with 95% bootstrap intervals and the most confident mistakes."""
    truth, predicted = judged.truth, judged.predicted
    if judged.exclusive:
        summary = classification_scores(truth.argmax(axis=1), predicted.argmax(axis=1), judged.names)
    else:
        summary = multi_label_scores(truth, predicted, judged.names)
    summary["intervals"] = {name: bootstrap_interval(average, truth, predicted) for name, average in _AVERAGES.items()}
    for name, row in summary["per_class"].items():
        column = judged.names.index(name)
        known = truth[:, column] >= 0
        pair = truth[known, column], judged.scores[known, column]
        for metric, statistic in (("auc", area_under_curve), ("calibration_error", calibration_error)):
            if 0 < pair[0].sum() < known.sum():
                row |= {metric: statistic(*pair), f"{metric}_interval": bootstrap_interval(statistic, *pair, draws=200)}
    for metric in ("auc", "calibration_error"):
        values = [row[metric] for row in summary["per_class"].values() if metric in row]
        summary[metric] = float(np.mean(values)) if values else None
    summary["texts"] = len(judged.texts)
    summary["statuses"] = dict(Counter(prediction.status for prediction in judged.predictions))
    summary["worst_mistakes"] = _worst_mistakes(judged, mistakes)
    return summary


def compare(judged: Judged, other: Judged) -> dict[str, dict[str, Any]]:
    """Return each average's `difference`, `judged` less `other`. Its `interval` resamples the same texts for both."""
    columns = judged.truth, judged.predicted, other.truth, other.predicted
    comparison = {}
    for name, average in _AVERAGES.items():
        gain = partial(_difference, average)
        comparison[name] = {
            "other": average(other.truth, other.predicted),
            "difference": gain(*columns),
            "interval": bootstrap_interval(gain, *columns, draws=1000),
        }
    return comparison


def _difference(average: Callable[..., float], *columns: NDArray[Any]) -> float:
    return average(*columns[:2]) - average(*columns[2:])


def _worst_mistakes(judged: Judged, count: int) -> list[dict[str, Any]]:
    wrong = (judged.truth >= 0) & ((judged.truth > 0) != judged.predicted)
    error = (np.abs(judged.truth - judged.scores) * wrong).max(axis=1)
    names = np.array(judged.names)
    return [
        {
            "text": judged.texts[row],
            "expected": names[judged.truth[row] > 0].tolist(),
            "predicted": names[judged.predicted[row]].tolist(),
            "error": float(error[row]),
        }
        for row in np.argsort(-error, kind="stable")[: min(count, wrong.any(axis=1).sum())]
    ]
