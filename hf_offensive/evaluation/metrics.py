"""Classification and calibration metrics."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.metrics import accuracy_score, precision_recall_fscore_support, roc_auc_score

CALIBRATION_BINS = 10


def classification_scores(truth: ArrayLike, predicted: ArrayLike, labels: Sequence[str]) -> dict[str, Any]:
    """Return accuracy, macro F1, weighted precision, recall and F1, and `per_class` scores, from class indices."""
    precision, recall, f1, support = precision_recall_fscore_support(
        truth, predicted, labels=range(len(labels)), average=None, zero_division=0
    )
    seen = np.union1d(truth, predicted).astype(int)
    return {
        "accuracy": float(accuracy_score(truth, predicted)),
        "macro_f1": float(f1[seen].mean()),
        **_weighted(precision, recall, f1, support),
        "per_class": _per_class(labels, precision, recall, f1, support),
    }


def multi_label_scores(truth: NDArray[Any], flagged: NDArray[Any], labels: Sequence[str]) -> dict[str, Any]:
    """Return the same scores over each label's positive class. Negative targets are unknown, and are left out."""
    columns = [column for column in range(len(labels)) if (truth[:, column] >= 0).any()]
    rows = []
    for column in columns:
        known = truth[:, column] >= 0
        scores = precision_recall_fscore_support(
            truth[known, column] >= 0.5, flagged[known, column] > 0, labels=[True], average=None, zero_division=0
        )
        rows.append([score[0] for score in scores])
    precision, recall, f1, support = np.array(rows).T
    used = (((truth >= 0.5) | (flagged > 0)) & (truth >= 0))[:, columns].any(axis=0)
    return {
        "accuracy": float(((truth >= 0.5) == (flagged > 0))[truth >= 0].mean()),
        "macro_f1": float(f1[used].mean()) if used.any() else 0.0,
        **_weighted(precision, recall, f1, support),
        "per_class": _per_class([labels[column] for column in columns], precision, recall, f1, support),
    }


def _weighted(
    precision: NDArray[Any], recall: NDArray[Any], f1: NDArray[Any], support: NDArray[Any]
) -> dict[str, float]:
    named = {"weighted_precision": precision, "weighted_recall": recall, "weighted_f1": f1}
    return {name: float(values @ support / max(support.sum(), 1)) for name, values in named.items()}


def _per_class(labels: Sequence[str], *columns: NDArray[Any]) -> dict[str, dict[str, float]]:
    return {
        label: {"precision": float(precision), "recall": float(recall), "f1": float(f1), "support": int(support)}
        for label, precision, recall, f1, support in zip(labels, *columns, strict=True)
    }


def macro_f1(truth: NDArray[Any], predicted: NDArray[Any]) -> float:
    """Return macro F1 from class indices, quickly enough for threshold searches and the bootstrap."""
    truth, predicted = truth.astype(int), predicted.astype(int)
    size = max(truth.max(), predicted.max()) + 1
    totals = np.bincount(truth, minlength=size) + np.bincount(predicted, minlength=size)
    return float((2 * np.bincount(truth[truth == predicted], minlength=size)[totals > 0] / totals[totals > 0]).mean())


def area_under_curve(truth: NDArray[Any], scores: NDArray[Any]) -> float:
    """Return the ROC AUC, or NaN for a sample of one class."""
    return float(roc_auc_score(truth, scores)) if 0 < truth.sum() < len(truth) else float("nan")


def reliability(truth: NDArray[Any], scores: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
    """Return the mean score, the positive rate and the count in each occupied bin of equal width."""
    bins = np.minimum((scores * CALIBRATION_BINS).astype(int), CALIBRATION_BINS - 1)
    counts = np.bincount(bins)
    used = counts > 0
    return np.bincount(bins, scores)[used] / counts[used], np.bincount(bins, truth)[used] / counts[used], counts[used]


def calibration_error(truth: NDArray[Any], scores: NDArray[Any]) -> float:
    """Return the debiased root-mean-square gap between score and positive rate (Kumar et al., 2019).

    Each bin's squared gap loses the variance of its observed rate, so a calibrated model scores near 0 on few texts.
    """
    means, rates, counts = reliability(truth, scores)
    squared = np.where(counts > 1, (means - rates) ** 2 - rates * (1 - rates) / np.maximum(counts - 1, 1), 0)
    return float(np.sqrt(max(squared @ counts / counts.sum(), 0)))


def bootstrap_interval(
    statistic: Callable[..., float], *columns: NDArray[Any], draws: int = 500
) -> tuple[float, float]:
    """Return the 95% percentile interval of `statistic(*columns)`, resampling rows. The draws are seeded."""
    generator = np.random.default_rng(0)
    samples = (generator.integers(len(columns[0]), size=len(columns[0])) for _ in range(draws))
    low, high = np.nanpercentile([statistic(*(column[rows] for column in columns)) for rows in samples], [2.5, 97.5])
    return float(low), float(high)
