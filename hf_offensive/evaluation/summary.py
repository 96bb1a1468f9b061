"""The figures that `hf-offensive evaluate` reports."""

from collections import Counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hf_offensive.evaluation.judging import Judged
from hf_offensive.evaluation.metrics import (
    area_under_curve,
    bootstrap_interval,
    calibration_error,
    classification_scores,
    multi_label_scores,
)


def _averaged_f1(truth: NDArray[Any], predicted: NDArray[Any], *, weighted: bool) -> float:
    positive, claimed = truth > 0, predicted & (truth >= 0)
    totals = positive.sum(axis=0) + claimed.sum(axis=0)
    weights = positive.sum(axis=0) if weighted else totals > 0
    return float(2 * (positive & claimed).sum(axis=0) / totals.clip(1) @ weights / max(weights.sum(), 1))


def summarize(judged: Judged, *, mistakes: int = 10) -> dict[str, Any]:
    """Return the metrics as plain JSON values, with 95% bootstrap intervals and the most confident mistakes."""
    truth, predicted = judged.truth, judged.predicted
    if judged.exclusive:
        summary = classification_scores(truth.argmax(axis=1), predicted.argmax(axis=1), judged.names)
    else:
        summary = multi_label_scores(truth, predicted, judged.names)
    summary["intervals"] = {
        "macro_f1": bootstrap_interval(lambda *rows: _averaged_f1(*rows, weighted=False), truth, predicted),
        "weighted_f1": bootstrap_interval(lambda *rows: _averaged_f1(*rows, weighted=True), truth, predicted),
    }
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
