"""The multilingual model's calibration, its thresholds for each language, and which languages it may claim."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from hf_offensive.evaluation.calibration import balanced_threshold
from hf_offensive.inference.torch_models import load_model, load_tokenizer
from scripts.bundled import calibration
from scripts.bundled.calibration import Thresholds, reached, share_cost
from scripts.bundled.fitting import save_compactly
from scripts.bundled.labels import CANDIDATE_LANGUAGES, HARMS, LABELS, LANGUAGES
from scripts.bundled.multilingual.mixture import labelled
from scripts.bundled.sources import Sources, at_most

GATE = {"abuse_allowed": 0.2, "harmless_held": 0.1, "everyday_held": 0.02}
"""The most that a further language may show on development data, at its own fitted thresholds."""
GATE_FILE = "gate.json"

_PUBLIC_SETS = {"de_germeval2018": 460, "tr_offenseval2020": 1200, "multi_jigsaw_val": 500, "pt_toldbr": 300}
_PUBLIC_SETS |= {"es_goldstandard": 200, "ar_mpold": 300, "ko_curse": 300, "ru_distorted": 280, "de_gahd": 400}
_EVERYDAY_A_LANGUAGE = 600
_FEWEST_GATE_MESSAGES = 200
_RANGES = dict.fromkeys(
    ["offensive", "toxic", "obscene", "insult", "threat", "hate", "sexual", "self_harm"], (0.2, 0.8)
)
_SHIFTS = np.linspace(-0.8, 1.6, 25)
# A language has a few hundred development messages, so its thresholds leave the shared ones only for a clear gain.
_COST_OF_A_SHIFT = 0.02
_FEWEST_PUBLIC = 200
_MOST_EVERYDAY_FLAGGED, _MOST_EVERYDAY_HELD = 0.012, 0.017
_MOST_WRONGLY_BLOCKED = 0.007


def development_sets(sources: Sources) -> pd.DataFrame:
    written = sources.written("dev")
    everyday = sources.splits("plain_tatoeba")["dev"].groupby("lang").head(_EVERYDAY_A_LANGUAGE)
    frames = [labelled(name, at_most(sources.splits(name)["dev"], size)) for name, size in _PUBLIC_SETS.items()]
    frames += [
        written[written.lang != "en"],
        at_most(written[written.lang == "en"], 800),
        labelled("plain_tatoeba", everyday),
    ]
    return pd.concat(frames, ignore_index=True)


def _costs(dev: pd.DataFrame) -> np.ndarray:
    public = dev.source.isin(_PUBLIC_SETS)
    costs = share_cost(dev.harmless, 1.5) - share_cost(dev.harmful, 1) + share_cost(dev.source == "plain_tatoeba", 4)
    return costs + share_cost(public & (dev.offensive == 0), 1.5) - share_cost(public & (dev.offensive > 0.5), 0.8)


def _moved(thresholds: Thresholds, shift: float) -> Thresholds:
    return {label: round(float(special.expit(special.logit(value) + shift)), 4) for label, value in thresholds.items()}


def _own_thresholds(dev: pd.DataFrame, scores: pd.DataFrame, shared: Thresholds, best: Thresholds) -> Thresholds:
    """Callers read the flags too, so those in `best` go there, as far as everyday sentences allow.

    The rest move together. A language's data could not support more than that one number.
    """
    everyday, costs = scores[dev.source == "plain_tatoeba"], _costs(dev)
    floors = everyday.quantile(1 - _MOST_EVERYDAY_FLAGGED).fillna(0)
    fixed = {label: round(max(value, float(floors[label])), 4) for label, value in best.items()}
    choices = [_moved(shared, shift) | fixed for shift in _SHIFTS]
    totals = np.array([reached(scores, one) @ costs for one in choices])
    smoothed = np.convolve(np.pad(totals, 2, "edge"), np.ones(5) / 5, "valid")
    cheapest = (smoothed + _COST_OF_A_SHIFT * _SHIFTS**2).argmin()
    calm = (one for one in choices[cheapest:] if not reached(everyday, one).mean() > _MOST_EVERYDAY_HELD)
    return next(calm, choices[-1])


def _best_flags(dev: pd.DataFrame, scores: pd.DataFrame, labels: Iterable[str]) -> Thresholds:
    """Return where each label's own F1 is best, if enough texts have it."""
    known = {label: dev[label].isin([0, 1]) for label in labels}
    return {
        label: balanced_threshold(dev[label][rows].to_numpy(), scores[label][rows].to_numpy())
        for label, rows in known.items()
        if rows.sum() >= _FEWEST_PUBLIC and dev[label][rows].nunique() == 2
    }


def _gate_figures(dev: pd.DataFrame, held: pd.Series) -> dict[str, float]:
    return {
        "messages": int((dev.source == "written").sum()),
        "abuse_allowed": float(1 - held[dev.harmful.eq(True)].mean()),
        "harmless_held": float(held[dev.harmless.eq(True)].mean()),
        "everyday_held": float(held[dev.source == "plain_tatoeba"].mean()),
    }


def passes_gate(figures: dict[str, float]) -> bool:
    return figures["messages"] >= _FEWEST_GATE_MESSAGES and all(figures[name] <= most for name, most in GATE.items())


def _decision_rule(dev: pd.DataFrame, scores: pd.DataFrame, output: Path) -> dict[str, Any]:
    core = dev.lang.isin(LANGUAGES)
    shared = calibration.cheapest_thresholds(scores[core], _costs(dev[core]), dict.fromkeys(_RANGES, 0.5), _RANGES)
    telling = core & dev.source.isin(["written", "de_gahd"])
    harms = _best_flags(dev[telling], scores[telling], HARMS)
    own, figures = {}, {}
    for code, rows in dev.groupby("lang"):
        scored, public = scores.loc[rows.index], rows.source.isin(_PUBLIC_SETS) & (rows.source != "de_gahd")
        best = harms | _best_flags(rows[public], scored[public], ["offensive"])
        own[code] = _own_thresholds(rows, scored, shared, best)
        figures[code] = _gate_figures(rows, reached(scored, own[code]))
    (output / GATE_FILE).write_text(json.dumps(figures, indent=1), "utf-8")
    passed = [code for code in CANDIDATE_LANGUAGES if code in figures and passes_gate(figures[code])]
    languages = [*LANGUAGES, *passed, "en"]
    claimed = dev.lang.isin(languages)
    blameless, civil = dev.attack.eq(False) & claimed, dev.offensive.eq(0) & dev.attack.isna() & claimed
    blocks = calibration.block_thresholds(
        scores,
        share_cost(dev.attack.eq(True) & claimed, 1),
        share_cost(blameless, 1) + share_cost(civil, 1),
        lambda blocked: max(blocked[blameless].mean(), blocked[civil].mean()) <= _MOST_WRONGLY_BLOCKED,
    )
    return {
        "language": languages,
        "thresholds": calibration.with_children(shared),
        "block_thresholds": blocks,
        "language_thresholds": {code: calibration.with_children(own[code]) for code in languages if code in own},
    }


def calibrate_multilingual(sources: Sources, trained: Path, output: Path) -> None:
    dev = development_sets(sources)
    raw = calibration.model_scores(trained, dev.text)
    weights = dev.lang.isin(LANGUAGES) * dev.source.map({"plain_tatoeba": 0.3, "de_gahd": 0.2}).fillna(1)
    lines = calibration.platt_lines(dev[LABELS], raw, lambda _: weights)
    model = load_model(trained)
    calibration.fold_lines(model, lines)
    output.mkdir(exist_ok=True)
    model.config.update(_decision_rule(dev, calibration.calibrated(raw, lines), output))
    save_compactly((model, load_tokenizer(trained)), output)
