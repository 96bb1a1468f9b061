"""Classification and calibration metrics."""

import warnings
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import stats
from sklearn.metrics import roc_auc_score

CALIBRATION_BINS = 10
_DRAWS_AT_ONCE = 20


class Counts(NamedTuple):
    """For each label: the texts that rightly got it, that should have it, and that got it.

    It is scikit-learn's arithmetic without its checks, quick enough for threshold searches and the bootstrap.
    """

    hits: NDArray[Any]
    support: NDArray[Any]
    claimed: NDArray[Any]

    @classmethod
    def of_classes(cls, truth: ArrayLike, predicted: ArrayLike, size: int = 0) -> "Counts":
        """Count class indices."""
        expected, got = np.asarray(truth, int), np.asarray(predicted, int)
        size = max(size, expected.max() + 1, got.max() + 1)
        return cls(*(np.bincount(classes, minlength=size) for classes in (expected[expected == got], expected, got)))

    @classmethod
    def of_labels(cls, truth: NDArray[Any], flagged: NDArray[Any]) -> "Counts":
        """Count `(texts, labels)` targets. A negative one is unknown, and is left out."""
        positive, claimed = truth >= 0.5, (flagged > 0) & (truth >= 0)
        return cls((positive & claimed).sum(axis=0), positive.sum(axis=0), claimed.sum(axis=0))

    @property
    def f1(self) -> NDArray[Any]:
        return 2 * self.hits / (self.support + self.claimed).clip(1)

    def macro_f1(self) -> float:
        """Return the mean over the labels that occur in the truth or in the predictions."""
        used = self.support + self.claimed > 0
        return float(self.f1[used].mean()) if used.any() else 0.0

    def weighted(self, values: NDArray[Any]) -> float:
        return float(values @ self.support / max(self.support.sum(), 1))

    def weighted_f1(self) -> float:
        return self.weighted(self.f1)

    def scores(self, labels: Sequence[str]) -> dict[str, Any]:
        columns = {"precision": self.hits / self.claimed.clip(1), "recall": self.hits / self.support.clip(1)}
        columns["f1"] = self.f1
        per_class = {
            label: {name: float(values[row]) for name, values in columns.items()} | {"support": int(self.support[row])}
            for row, label in enumerate(labels)
        }
        weighted = {f"weighted_{name}": self.weighted(values) for name, values in columns.items()}
        return {"macro_f1": self.macro_f1(), **weighted, "per_class": per_class}


def classification_scores(truth: ArrayLike, predicted: ArrayLike, labels: Sequence[str]) -> dict[str, Any]:
    """Return accuracy, macro F1, weighted precision, recall and F1, and `per_class` scores, from class indices."""
    counts = Counts.of_classes(truth, predicted, len(labels))
    return {"accuracy": float(counts.hits.sum() / counts.support.sum()), **counts.scores(labels)}


def multi_label_scores(truth: NDArray[Any], flagged: NDArray[Any], labels: Sequence[str]) -> dict[str, Any]:
    """Return the same scores over each label's positive class. Negative targets are unknown, and are left out."""
    columns = np.flatnonzero((truth >= 0).any(axis=0)).tolist()
    counts = Counts.of_labels(truth[:, columns], flagged[:, columns])
    right = ((truth >= 0.5) == (flagged > 0))[truth >= 0]
    return {"accuracy": float(right.mean()), **counts.scores([labels[column] for column in columns])}


def macro_f1(truth: NDArray[Any], predicted: NDArray[Any]) -> float:
    """Return macro F1 from class indices."""
    return Counts.of_classes(truth, predicted).macro_f1()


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
    rows = np.arange(len(columns[0]))
    if len(rows) < 2:
        return statistic(*columns), statistic(*columns)
    # A draw can lack a class, which leaves its AUC undefined. SciPy then warns, and gives no interval of its own.
    with warnings.catch_warnings(action="ignore", category=stats.DegenerateDataWarning):
        result = stats.bootstrap(
            (rows,),
            lambda drawn: statistic(*(column[drawn] for column in columns)),
            n_resamples=draws,
            batch=_DRAWS_AT_ONCE,
            vectorized=False,
            method="percentile",
            rng=0,
        )
    low, high = np.nanpercentile(result.bootstrap_distribution, [2.5, 97.5])
    return float(low), float(high)
