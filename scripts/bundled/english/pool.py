"""The public sets, with the previous model's scores blended into their own labels.

That model is the only trace of its large teachers, and on ordinary public text it is still a good guide.
"""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from hf_offensive import Detector
from hf_offensive.training.distillation import blend
from scripts.bundled.labels import LABELS, targets, with_implied
from scripts.bundled.sources import Sources, at_most, word_counts

# The share of a target that its gold label keeps. It is lowest where labels are noisy and the model has seen them.
_SEEN = {"olid": 0.3, "jigsaw": 0.6, "dynahate": 0.55, "hatemoji": 0.5, "hatexplain": 0.25}
_NEW = {"edos": 0.7, "stormfront": 0.7, "sbic": 0.7, "toxichat": 0.5, "wiki_context": 0.6, "convabuse": 0.8}
_NEW |= {"aegis": 0.6, "ailuminate": 0.6, "realtoxicity": 0.4}
_UNLABELLED = ("toxic_spans", "davidson", "tweets", "goemotions")
PUBLIC_SETS = (*_SEEN, *_NEW, *_UNLABELLED)
_SENTENCES = 70_000
_FILE = "pool.parquet"
# No public set but a few small ones knows these labels. A text is taken to lack them unless it touches their subject.
_SUBJECTS = {
    "self_harm": r"suicid|\bkys\b|\bkms\b|(?:kill|hang|cut|hurt|harm|shoot)\w* (?:my|your|ur) ?sel"
    r"|self.?harm|(?:wanna|want to|go|should) die",
    "sexual": r"sex|porn|dick|cock|puss|tit|boob|\bcum|\bass\b|anal|nude|naked|horny|suck"
    r"|fuck (?:her|him|me|my|your)|rap[ei]|blow|penis|vagin|orgas|masturb|slut|whore",
    "threat": r"\b(?:kill|die|dead|death|shoot|shot|hang|burn|beat|punch|rape|gas"
    r"|exterminat|murder|destroy|cancer|wipe|lynch|slap)",
}


def _gold(name: str, rows: pd.DataFrame) -> pd.DataFrame:
    if name == "edos":
        # Its 0 only means "not sexist".
        rows = rows.assign(hate=rows.hate.where(rows.hate == 1), threat=rows.violence)
    return with_implied(rows) if name in _NEW else rows


def _sentences(comments: pd.DataFrame) -> pd.DataFrame:
    parts = comments.text.str.split(r"(?<=[.!?])\s+|\n", regex=True).explode().str.strip().to_frame()
    return at_most(parts[word_counts(parts).between(3, 35)].drop_duplicates(), _SENTENCES).assign(source="sentences")


def _with_wider_insult(pool: pd.DataFrame) -> pd.DataFrame:
    """Jigsaw's `insult` is mostly name-calling. Ours is any toxic text that is aimed at people."""
    aimed_at_people = ((pool.target_individual + pool.target_group) / pool.offensive).clip(upper=1)
    annotated = pool.source.isin(["jigsaw", "olid", "toxic_spans"])
    return pool.assign(insult=pool.insult.mask(annotated, np.fmax(pool.insult, pool.toxic * aimed_at_people)))


def label_pool(sources: Sources, previous: Path, output: Path) -> None:
    sets = {name: _gold(name, sources.train(name)) for name in PUBLIC_SETS}
    sentences = sources.allowed(_sentences(pd.concat([sets["jigsaw"], sets["toxic_spans"]])))
    pool = pd.concat([*sets.values(), sentences], ignore_index=True).reindex(
        columns=["text", "source", "spans", *LABELS]
    )
    pool = pool[word_counts(pool).between(1, 200)].reset_index(drop=True)
    scores = pd.DataFrame(one.scores for one in Detector.load(previous).stream(pool.text, language="en"))
    for label, subject in _SUBJECTS.items():
        # The previous model knows only open threats, so it cannot vouch for a rude text that touches the subject.
        known = scores[label] if label in scores else pd.Series(0.0, scores.index)
        doubtful = pool.text.str.contains(re.compile(subject, re.IGNORECASE)) & (known < 0.5)
        scores[label] = known.mask(doubtful & ((scores.offensive > 0.4) | (label == "self_harm")))
    shares = pool.source.map(_SEEN | _NEW).fillna(0).to_numpy()[:, None]
    # The previous model's silence on the new labels is no evidence against a set that has them.
    shares = np.where(np.isin(LABELS, ["sexual", "self_harm"]), 0.9, shares)
    mixed = blend(targets(pool), targets(scores), gold_share=shares)
    pool[LABELS] = np.where(mixed < 0, np.nan, mixed)
    _with_wider_insult(pool).to_parquet(output / _FILE, compression="zstd")


def read_pool(folder: Path) -> pd.DataFrame:
    return pd.read_parquet(folder / _FILE)
