"""Turning a model's scores into probabilities, and fitting its thresholds, on development data alone."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from scipy import optimize, special

from hf_offensive.inference.checkpoint import Checkpoint
from hf_offensive.inference.model import Model
from hf_offensive.inference.rule import Rule
from hf_offensive.models.modeling_classifier import WindowedClassifier
from scripts.bundled.labels import LABEL_PARENTS, LABELS

BLOCKING = ("insult", "threat", "hate", "target_individual")
"""The labels that mean that the writer is attacking someone. Swearing, despair and a harsh review raise only others."""
Lines = dict[str, tuple[float, float]]
Thresholds = dict[str, float]

_SWEEPS = 3
_SMOOTHING = 0.15


def model_scores(folder: Path, texts: Sequence[str]) -> pd.DataFrame:
    """Return one model's probabilities, whatever the texts' language."""
    model = Model(Checkpoint.open(folder), device="cpu", threads=torch.get_num_threads())
    logits = model.score(model.encoder.encode(list(texts))).logits()
    return pd.DataFrame(Rule(model.description).probabilities(logits), columns=LABELS)


def _given_parent(scores: pd.DataFrame, label: str) -> np.ndarray:
    """Return the logit that the head gives, which is that of the label given its parent."""
    parent = scores[LABEL_PARENTS[label]] if label in LABEL_PARENTS else 1
    return special.logit((scores[label] / parent).clip(1e-7, 1 - 1e-7).to_numpy())


def platt_lines(truth: pd.DataFrame, scores: pd.DataFrame, weights: Callable[[str], pd.Series]) -> Lines:
    """Fit each label's slope and shift by maximum likelihood, drawn towards no change, which steadies the rare ones."""
    lines = {}
    for label in LABELS:
        parent = LABEL_PARENTS.get(label)
        used = (truth[label].isin([0, 1]) & (truth[parent] == 1 if parent else True)).to_numpy()
        logits, known = _given_parent(scores, label)[used], truth[label].to_numpy()[used]
        lines[label] = _platt(logits, known, weights(label).to_numpy()[used])
    return lines


def _platt(logits: np.ndarray, truth: np.ndarray, weights: np.ndarray) -> tuple[float, float]:
    def loss(line: np.ndarray) -> float:
        moved = line[0] * logits + line[1]
        return float(weights @ (np.logaddexp(0, moved) - truth * moved) + 10 * (line[0] - 1) ** 2 + line[1] ** 2)

    slope, shift = optimize.minimize(loss, [1.0, 0.0]).x
    return float(slope), float(shift)


@torch.no_grad()
def fold_lines(model: WindowedClassifier, lines: Lines) -> None:
    """Put the calibration into the classifier's weights, so that a plain pipeline gets it too."""
    for row, label in enumerate(LABELS):
        slope, shift = lines[label]
        model.classifier.weight[row] *= slope
        model.classifier.bias[row] = slope * model.classifier.bias[row] + shift


def calibrated(scores: pd.DataFrame, lines: Lines) -> pd.DataFrame:
    """Return the scores that the model gives once `lines` are folded into it."""
    result = pd.DataFrame(index=scores.index)
    for label in LABELS:
        slope, shift = lines[label]
        own = special.expit(slope * _given_parent(scores, label) + shift)
        result[label] = own * (result[LABEL_PARENTS[label]] if label in LABEL_PARENTS else 1)
    return result


def cheapest_thresholds(
    scores: pd.DataFrame,
    costs: np.ndarray,
    start: Thresholds,
    ranges: Mapping[str, tuple[float, float]],
) -> Thresholds:
    """Move the thresholds in `ranges`, one at a time, to where the texts that reach any of `start` cost least.

    Args:
        costs: What it costs that each text reaches a threshold. It is negative for a text that should.
    """
    logits = special.logit(scores[list(start)].clip(1e-7, 1 - 1e-7))
    chosen = {label: special.logit(value) for label, value in start.items()}

    def passes(label: str, threshold: float | np.ndarray) -> np.ndarray:
        # A soft step, because the cost's lowest spike is luck.
        return special.expit((threshold - logits[label].to_numpy()) / _SMOOTHING)

    for label in [*ranges] * _SWEEPS:
        passes_others = np.prod([passes(other, value) for other, value in chosen.items() if other != label], axis=0)
        grid = np.linspace(special.logit(ranges[label][0]), special.logit(ranges[label][1]), 60)
        chosen[label] = grid[((1 - passes(label, grid[:, None]) * passes_others) @ costs).argmin()]
    return {label: round(float(special.expit(value)), 4) for label, value in chosen.items()}


def reached(scores: pd.DataFrame, thresholds: Thresholds) -> pd.Series:
    return (scores[list(thresholds)] >= pd.Series(thresholds)).any(axis=1)


def with_children(thresholds: Thresholds) -> Thresholds:
    """Return a threshold for every label. One that was not fitted takes its parent's."""
    complete: Thresholds = {}
    for label in LABELS:
        complete[label] = thresholds.get(label) or complete[LABEL_PARENTS[label]]
    return complete


def share_cost(members: pd.Series, weight: float) -> np.ndarray:
    """Return costs that add up to `weight` over `members`, so that the total is that weight times a share."""
    chosen = members.eq(True).to_numpy()
    return weight * chosen / max(chosen.sum(), 1)


def block_thresholds(
    scores: pd.DataFrame, right: np.ndarray, wrong: np.ndarray, acceptable: Callable[[np.ndarray], bool]
) -> Thresholds:
    """Return the thresholds that block most of what is `right`, at the lowest price for `wrong` that is acceptable."""
    start, ranges = dict.fromkeys(BLOCKING, 0.9), dict.fromkeys(BLOCKING, (0.6, 0.998))
    for price in np.geomspace(2, 200, 25):
        thresholds = cheapest_thresholds(scores, price * wrong - right, start, ranges)
        if acceptable(reached(scores, thresholds).to_numpy()):
            break
    return thresholds
