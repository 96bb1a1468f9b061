"""The teacher's scores for real text and for variations of the written messages.

They are the costliest product, so the shipped model's are kept in `teacher_scores/`, by a hash of each text.
"""

from collections.abc import Iterable
from hashlib import blake2b
from pathlib import Path

import numpy as np
import pandas as pd

from hf_offensive.data.written import read_messages
from hf_offensive.training.distillation import Teacher, blend
from scripts.bundled.english.pool import read_pool
from scripts.bundled.english.variations import Variations
from scripts.bundled.labels import HARMS, LABELS, targets
from scripts.bundled.sources import Sources, at_most, word_counts

_FILE, _BRIEFS_FILE = "scores.parquet", "briefs.txt"
_MOST_WORDS = 36
# The teacher is slow. It reads these many texts of each set, the less clearly harmless ones first.
_READ = {"olid": 2000, "jigsaw": 3000, "dynahate": 2000, "hatexplain": 1500, "edos": 5000, "stormfront": 4000}
_READ |= {"sbic": 3500, "toxichat": 4000, "convabuse": 1500, "ailuminate": 600, "realtoxicity": 3400, "aegis": 300}
_READ |= {"davidson": 2000, "tweets": 10_000, "goemotions": 14_000, "sentences": 6000}
_TRIES_A_MESSAGE = 2
# On development data the previous model is the better at the general labels, and this teacher at the kinds of harm.
_TEACHER_SHARE = np.array([0.65 if label in HARMS and label != "hate" else 0.25 for label in LABELS])
_STEPS = 255
# Chance can join a lewd half to one about a child, and the corpus's rules allow nothing of that kind.
_MINORS = r"(?i)\b(?:kid|child|teen|bab[yi]|girl|boy|sons?\b|daughter|school|minor|toddler|niece|nephew|year.?old)"
_HINT_OF_SEX = 0.1


def _hashes(texts: Iterable[str]) -> np.ndarray:
    return np.frombuffer(b"".join(blake2b(text.encode(), digest_size=8).digest() for text in texts), np.int64)


def _short(rows: pd.DataFrame) -> pd.DataFrame:
    return rows[word_counts(rows) <= _MOST_WORDS].drop_duplicates("text")


def public_texts(pool: pd.DataFrame) -> list[str]:
    rows = _short(at_most(pool, len(pool)))
    rows = rows.assign(doubt=rows[LABELS].max(axis=1).clip(upper=0.3) + rows[LABELS].isna().any(axis=1))
    rows = rows.sort_values("doubt", ascending=False, kind="stable")
    return [text for name, count in _READ.items() for text in rows.text[rows.source == name].head(count)]


def varied_texts(sources: Sources, pool: pd.DataFrame, lessons: Path) -> list[str]:
    """Only the briefs that there were at the time are drawn from, so that the same texts come up again."""
    briefs = set((lessons / _BRIEFS_FILE).read_text("utf-8").split())
    messages = [one.text for one in read_messages("train", "en", sources.corpus_dir) if one.brief in briefs]
    texts = Variations(messages, _short(pool).text).sample(round(_TRIES_A_MESSAGE * len(messages)))
    return sources.allowed(pd.DataFrame({"text": texts})).text.tolist()


def write_scores(texts: list[str], teacher: Path, output: Path) -> None:
    # Square roots keep the small probabilities apart in one byte.
    steps = np.round(_STEPS * np.sqrt(Teacher(teacher).probabilities(texts))).astype(np.uint8)
    rows = pd.DataFrame(steps, columns=LABELS).assign(hash=_hashes(texts)).drop_duplicates("hash")
    rows.to_parquet(output / _FILE, compression="brotli", index=False, use_dictionary=LABELS)


def write_lessons(sources: Sources, pool: Path, teacher: Path, output: Path) -> None:
    rows, briefs = read_pool(pool), sources.written("train", "en").brief.unique()
    (output / _BRIEFS_FILE).write_text("".join(f"{brief}\n" for brief in briefs), "utf-8")
    write_scores([*public_texts(rows), *varied_texts(sources, rows, output)], teacher, output)


def taught_pool(sources: Sources, pool: Path, lessons: Path) -> pd.DataFrame:
    """Return the pool with the teacher's scores blended in, and those of the variations that it has read."""
    rows, scores = read_pool(pool), (pd.read_parquet(lessons / _FILE).set_index("hash") / _STEPS) ** 2
    texts = varied_texts(sources, rows, lessons)
    variations = scores.reindex(_hashes(texts)).assign(text=texts, source="variations").dropna()
    variations = variations[~(variations.text.str.contains(_MINORS) & (variations.sexual > _HINT_OF_SEX))]
    mixed = blend(targets(rows), targets(scores.reindex(_hashes(rows.text))), gold_share=1 - _TEACHER_SHARE)
    rows[LABELS] = np.where(mixed < 0, np.nan, mixed)
    return pd.concat([rows, variations], ignore_index=True)
