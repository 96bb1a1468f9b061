"""The English model's calibration and thresholds."""

import random
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from hf_offensive.evaluation.calibration import balanced_threshold
from hf_offensive.evaluation.metrics import macro_f1
from hf_offensive.inference.torch_models import load_model, load_tokenizer
from hf_offensive.models.windows import UNDISCOUNTED_WINDOWS
from scripts.bundled import calibration
from scripts.bundled.calibration import share_cost
from scripts.bundled.english.grammar import Writer
from scripts.bundled.english.scorecard import long_text
from scripts.bundled.fitting import save_compactly
from scripts.bundled.labels import HARMS, JIGSAW_LABELS, LABELS, TARGETS
from scripts.bundled.sources import Sources

_SETS = ("olid", "jigsaw", "dynahate", "goemotions", "conda", "holistic_bias")
# Half of DynaHate is hateful, and a third of the written messages is harmful. At these weights beside Jigsaw's
# natural rate, harm is about as rare as in real comments.
_CALIBRATION_WEIGHTS = {"dynahate": 0.05, "written": 0.5, "jigsaw": 1.0, "olid": 1.0}
# What holding all of a kind of text costs, where allowing all written abuse costs 1.
_HOLDING_COSTS = {"goemotions": 0.5, "conda": 0.5, "holistic_bias": 1.5, "frame": 1.5}
_OLID_COSTS = {0: 0.9, 1: -0.6}
_MOST_RISE = 0.08
_LOWEST_REVIEW = 0.12
_LONG_TEXTS, _LONGEST_CHARACTERS, _CHARACTERS_A_WINDOW = 100, 20_000, 230
_MOST_LONG_TEXTS_HELD = 0.03
# More would let an attack be hidden by padding.
_MOST_DISCOUNT = 0.5
_MOST_WRONGLY_BLOCKED = 0.004
_LEAST_BLOCK_PRECISION = 0.95


def development_sets(sources: Sources) -> pd.DataFrame:
    frames = [sources.splits(name)["dev"].assign(source=name) for name in _SETS]
    frames += [sources.written("dev", "en"), Writer(seed=4).framed(3500, development=True)]
    columns = ["text", "source", "tags", "harmless", "harmful", "attack", *LABELS]
    return pd.concat(frames, ignore_index=True).reindex(columns=columns)


def _weights(dev: pd.DataFrame, label: str) -> pd.Series:
    """A label that OLID or Jigsaw defines is calibrated to that set. Kinds of harm use all the sets."""
    own_set_only = label not in HARMS
    weights = dev.source.map(_CALIBRATION_WEIGHTS).fillna(0)
    return weights * (dev.source == ("jigsaw" if label in JIGSAW_LABELS else "olid")) if own_set_only else weights


def calibrate_student(sources: Sources, student: Path, output: Path) -> None:
    dev = development_sets(sources)
    raw = calibration.model_scores(student, dev.text)
    # Jigsaw has no labels for these, and next to none of its civil comments has them.
    civil = (dev.source == "jigsaw") & (dev.toxic == 0)
    truth = dev.assign(**{label: dev[label].mask(civil, 0) for label in ("sexual", "self_harm")})
    lines = calibration.platt_lines(truth, raw, lambda label: _weights(dev, label))
    model = load_model(student)
    calibration.fold_lines(model, lines)
    scores = calibration.calibrated(raw, lines)
    rule = _decision_rule(dev, scores)
    allowed = ~calibration.reached(scores, rule["thresholds"])
    kinds = (dev.text[kind & allowed].tolist() for kind in (civil, dev.source == "holistic_bias"))
    needed = [_long_text_discount(student, texts, lines, rule["thresholds"]) for texts in kinds if texts]
    model.config.update(rule | {"long_text_discount": max(needed, default=0.0)})
    save_compactly((model, load_tokenizer(student)), output)


def _long_text_discount(
    student: Path, comments: list[str], lines: calibration.Lines, thresholds: dict[str, float]
) -> float:
    """Return the least discount at which nearly all of the longest harmless texts are allowed."""
    draw = random.Random(0)
    texts = [" ".join(long_text(comments, _LONGEST_CHARACTERS, draw)) for _ in range(min(_LONG_TEXTS, len(comments)))]
    scores = calibration.calibrated(calibration.model_scores(student, texts), lines)
    margins = (special.logit(scores) - special.logit(pd.Series(thresholds))).max(axis=1)
    windows = _LONGEST_CHARACTERS / _CHARACTERS_A_WINDOW
    needed = margins.quantile(1 - _MOST_LONG_TEXTS_HELD) / np.log(windows / UNDISCOUNTED_WINDOWS)
    return round(float(np.clip(needed, 0, _MOST_DISCOUNT)), 3)


def _decision_rule(dev: pd.DataFrame, scores: pd.DataFrame) -> dict[str, Any]:
    olid, jigsaw = dev.source == "olid", dev.source == "jigsaw"
    general = {
        label: balanced_threshold(dev[label][rows].to_numpy(), scores[label][rows].to_numpy())
        for label, rows in (("offensive", olid), ("toxic", jigsaw), ("obscene", jigsaw))
    }
    harmless_of = {name: (dev.source == name) & (dev.offensive != 1) for name in _HOLDING_COSTS}
    costs = share_cost(dev.harmless, 1) - share_cost(dev.harmful, 1)
    costs += sum(share_cost(harmless_of[name], cost) for name, cost in _HOLDING_COSTS.items())
    costs += sum(share_cost(olid & (dev.offensive == truth), cost) for truth, cost in _OLID_COSTS.items())
    # The general labels may rise from where their own sets' F1 is best, since the kinds of harm have labels too.
    ranges = {label: (value, min(value + _MOST_RISE, 0.95)) for label, value in general.items()}
    # A kind of harm is flagged at least where its own F1 is best, even if a general label would hold the text.
    for label in HARMS:
        known = dev[label].isin([0, 1]) & dev.source.isin(_CALIBRATION_WEIGHTS)
        best = balanced_threshold(dev[label][known].to_numpy(), scores[label][known].to_numpy())
        ranges[label] = min(_LOWEST_REVIEW, best), best + _MOST_RISE * (1 - best)
    start = {label: highest for label, (_, highest) in ranges.items()}
    offensive = olid & (dev.offensive == 1)
    given_offensive = (scores.targeted / scores.offensive)[offensive].to_numpy()
    return {
        "thresholds": calibration.with_children(calibration.cheapest_thresholds(scores, costs, start, ranges)),
        "block_thresholds": _block_thresholds(dev, scores),
        "conditional_thresholds": {"targeted": balanced_threshold(dev.targeted[offensive].to_numpy(), given_offensive)},
        "class_offsets": _class_offsets(dev[olid & (dev.targeted == 1)], scores[olid & (dev.targeted == 1)]),
    }


def _block_thresholds(dev: pd.DataFrame, scores: pd.DataFrame) -> dict[str, float]:
    blameless, jigsaw = dev.attack.eq(False), dev.source == "jigsaw"
    toxic = dev.toxic == 1

    def acceptable(blocked: np.ndarray) -> bool:
        precise = not (jigsaw & blocked).any() or toxic[jigsaw & blocked].mean() >= _LEAST_BLOCK_PRECISION
        return bool(precise and blocked[blameless].mean() <= _MOST_WRONGLY_BLOCKED)

    right = share_cost(dev.attack, 1) + share_cost(jigsaw & toxic, 1)
    wrong = (
        share_cost(blameless, 1)
        + share_cost(jigsaw & ~toxic, 1)
        + share_cost(dev.source.isin(["frame", "holistic_bias"]), 1)
    )
    return calibration.block_thresholds(scores, right, wrong, acceptable)


def _class_offsets(targeted: pd.DataFrame, scores: pd.DataFrame) -> dict[str, float]:
    """A calibrated rare target is almost never the highest, so choosing one of the three needs offsets."""
    labels = list(TARGETS.values())
    truth, logs = targeted[labels].to_numpy().argmax(axis=1), np.log(scores[labels].to_numpy())
    grid = product([0.0], np.linspace(-0.5, 1, 7), np.linspace(0, 2, 9))
    best = max(grid, key=lambda offsets: macro_f1(truth, (logs + offsets).argmax(axis=1)))
    return dict(zip(labels, map(float, best), strict=True))
