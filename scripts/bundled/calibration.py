"""Turning the student's scores into probabilities, and fitting its thresholds, on development data alone."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from scipy import optimize, special

from hf_offensive.evaluation.calibration import balanced_threshold, precise_threshold
from hf_offensive.evaluation.metrics import calibration_error
from hf_offensive.inference.torch_models import load_model, load_tokenizer
from hf_offensive.training.distillation import Teacher
from scripts.bundled.sources import LABEL_PARENTS, LABELS, Sources
from scripts.bundled.written import Writer

BLOCKING = ("targeted", "hate", "threat", "insult")
"""The labels that are evidence of harm to someone. Swearing raises the others."""
_NEVER_BLOCKED = ("swearing", "proud_swearing", "rebuke", "naming_rebuke")
_BLOCK_PRECISION = 0.9
_LOWEST_BLOCK = 0.8
# A rare label has too few development cases to justify flagging on a low score.
_LOWEST_FLAG = 0.3
# Of harmless sentences that name an identity. The hate sets hold too few of them to show what a low threshold costs.
_MOST_FRAMES_FLAGGED = 0.015
# Half of DynaHate is hateful. At this weight beside Jigsaw, hate is about as rare as in real comments.
_ADVERSARIAL_WEIGHT = 0.05
_MOST_CALIBRATION_ERROR = 0.03


def development_sets(sources: Sources) -> pd.DataFrame:
    sets = {name: getattr(sources, name)["dev"] for name in ("olid", "jigsaw", "dynahate", "hatemoji")}
    writer = Writer(seed=4, development=True)
    written = pd.concat([writer.examples(4000), writer.framed(3500)])
    frames = [frame.assign(source=name, kind=name) for name, frame in sets.items()]
    return pd.concat([*frames, written.assign(kind=written.source, source="written")], ignore_index=True)


def _scores(model_dir: Path, texts: pd.Series) -> pd.DataFrame:
    return pd.DataFrame(Teacher(model_dir).probabilities(texts.tolist()), columns=LABELS)


def _platt(logits: np.ndarray, truth: np.ndarray, weights: np.ndarray) -> tuple[float, float]:
    """Fit slope and shift by maximum likelihood, drawn towards no change, which steadies the rare labels."""

    def loss(line: np.ndarray) -> float:
        moved = line[0] * logits + line[1]
        return float(weights @ (np.logaddexp(0, moved) - truth * moved) + 10 * (line[0] - 1) ** 2 + line[1] ** 2)

    slope, shift = optimize.minimize(loss, [1.0, 0.0]).x
    return float(slope), float(shift)


def _lift(logits: np.ndarray, parent: np.ndarray, truth: np.ndarray) -> float:
    """The rarest target would almost never be the highest. Return the most log-odds that leave it well calibrated."""
    errors = {lift: calibration_error(truth, parent * special.expit(logits + lift)) for lift in np.linspace(0, 1.5, 31)}
    return float(max((lift for lift, error in errors.items() if error <= _MOST_CALIBRATION_ERROR), default=0))


@torch.no_grad()
def calibrate_student(sources: Sources, student_dir: Path, output: Path) -> None:
    """The calibration is folded into the classifier's weights, so a plain pipeline gets it too."""
    dev = development_sets(sources)
    model, scores = load_model(student_dir), _scores(student_dir, dev.text)
    for row, label in enumerate(LABELS):
        parent = LABEL_PARENTS.get(label)
        # The head predicts a label given its parent.
        used = dev[label].notna() & (dev.source != "written") & (dev[parent] == 1 if parent else True)
        logits = special.logit((scores[label] / (scores[parent] if parent else 1)).clip(1e-7, 1 - 1e-7).to_numpy())
        weights = np.where(dev.source[used].isin(["olid", "jigsaw"]), 1, _ADVERSARIAL_WEIGHT)
        slope, shift = _platt(logits[used], dev[label][used].to_numpy(), weights)
        if label == "target_other":
            olid = dev.source == "olid"
            shift += _lift(slope * logits[olid] + shift, scores.targeted[olid].to_numpy(), dev[label][olid].to_numpy())
        model.classifier.weight[row] *= slope
        model.classifier.bias[row] = slope * model.classifier.bias[row] + shift
    load_tokenizer(student_dir).save_pretrained(output)
    model.save_pretrained(output)
    model.config.update(_decision_rule(dev, _scores(output, dev.text)))
    model.save_pretrained(output)


def _decision_rule(dev: pd.DataFrame, scores: pd.DataFrame) -> dict[str, Any]:
    thresholds: dict[str, float] = {}
    for label in LABELS:
        used = dev[label].notna() & ((dev.source != "written") | (label in ("hate", "threat")))
        fitted = balanced_threshold(dev[label][used].to_numpy(), scores[label][used].to_numpy())
        fair = round(float(scores[label][dev.kind == "frame"].quantile(1 - _MOST_FRAMES_FLAGGED)), 4)
        # A label is flagged only together with its parent.
        thresholds[label] = max(fitted, fair, thresholds.get(LABEL_PARENTS.get(label, ""), _LOWEST_FLAG))
    offensive = (dev.source == "olid") & (dev.offensive == 1)
    given_offensive = (scores.targeted / scores.offensive)[offensive].to_numpy()
    return {
        "thresholds": thresholds,
        "block_thresholds": {label: _block_threshold(dev, scores[label], label) for label in BLOCKING},
        "conditional_thresholds": {"targeted": balanced_threshold(dev.targeted[offensive].to_numpy(), given_offensive)},
    }


def _block_threshold(dev: pd.DataFrame, scores: pd.Series, label: str) -> float:
    """Precise on each set that has enough cases, and above nearly all mere swearing and counter-speech."""
    harm = {"olid": "offensive", "jigsaw": "toxic"} | ({"dynahate": "hate"} if label == "hate" else {})
    precise = [
        precise_threshold(
            dev[truth][dev.source == name].to_numpy(), scores[dev.source == name].to_numpy(), _BLOCK_PRECISION
        )
        for name, truth in harm.items()
    ]
    blameless = scores[dev.kind.isin(_NEVER_BLOCKED)].groupby(dev.kind).quantile(0.98).max()
    return round(float(max(_LOWEST_BLOCK, blameless, *filter(None, precise))), 4)
