"""What the multilingual model reads. Training time is the limit, so each public set gives a sample."""

import pandas as pd

from scripts.bundled.labels import HARMLESS, LABELS, with_implied
from scripts.bundled.sources import Sources, at_most

# For each set: the most harmful texts, the most others, and the most characters in one.
_SAMPLES = {
    "multi_jigsaw_val": (1000, 2200, 600),
    "jigsaw": (3200, 2800, 220),
    "dynahate": (4500, 4500, 140),
    "olid": (900, 1100, 200),
    "tr_offenseval2020": (3800, 6500, 220),
    "de_germeval2018": (1600, 3000, 300),
    "de_gahd": (1800, 1800, 160),
    "pt_toldbr": (2200, 2200, 160),
    "zh_cold": (1800, 1800, 60),
    "ko_beep": (1200, 1200, 60),
    "ko_curse": (1400, 1400, 60),
    "ar_mpold": (600, 1400, 220),
    "multi_mlma": (700, 700, 140),
    "es_goldstandard": (800, 700, 260),
    "fr_jigsaw_translated": (1200, 300, 260),
    "ru_distorted": (500, 1300, 260),
    "plain_tatoeba": (0, 4000, 80),
}
_VOTES = {0: 0.0, 1: 0.55, 2: 0.9, 3: 1.0}


def labelled(name: str, frame: pd.DataFrame) -> pd.DataFrame:
    """Return a public set's rows with `text`, `lang` and every label."""
    if name == "pt_toldbr":
        kinds = ["their_obscene", "their_insult", "homophobia", "racism", "misogyny", "xenophobia"]
        offensive = frame[kinds].max(axis=1).map(_VOTES)
        frame = frame.assign(offensive=offensive, insult=frame.their_insult / 3)
    elif name == "plain_tatoeba":
        frame = frame.assign(**HARMLESS)
    elif name == "multi_mlma":
        # Gathered by identity words, and its annotators often took those for abuse.
        frame = frame.assign(offensive=frame.offensive * 0.75, hate=frame.hate.where(frame.offensive == 0))
    return with_implied(frame.assign(lang=frame.get("lang", "en"), source=name))[["text", "lang", "source", *LABELS]]


def public_sample(sources: Sources, *, share: float = 1, seed: int = 0) -> pd.DataFrame:
    parts = []
    for name, (most_harmful, most_others, longest) in _SAMPLES.items():
        rows = labelled(name, sources.train(name))
        rows = rows[rows.text.str.len() <= longest]
        harmful = rows.offensive > 0.5
        parts.append(at_most(rows[harmful], round(share * most_harmful), seed))
        parts.append(at_most(rows[~harmful], round(share * most_others), seed))
    return pd.concat(parts, ignore_index=True)
