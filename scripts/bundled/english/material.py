"""The student's texts with their targets, and how much each kind counts."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from scripts.bundled.english.grammar import Writer
from scripts.bundled.english.lessons import taught_pool
from scripts.bundled.labels import LABELS
from scripts.bundled.sources import Sources, at_most, word_counts

# How likely each text of a source is to be drawn.
_WEIGHTS = {"written": 6, "variations": 1.6, "grammar": 2, "frame": 8, "identity_inserted": 3, "olid": 8, "jigsaw": 3}
_WEIGHTS |= {"dynahate": 5, "hatemoji": 3, "hatexplain": 1.5, "edos": 3, "stormfront": 3, "sbic": 4, "toxichat": 3}
_WEIGHTS |= {"wiki_context": 1.5, "convabuse": 4, "aegis": 4, "ailuminate": 6, "realtoxicity": 3, "toxic_spans": 4}
_WEIGHTS |= {"davidson": 1, "tweets": 0.8, "goemotions": 4, "sentences": 1}
_HARMLESS_BELOW = 0.12
_EVERYDAY = ("tweets", "jigsaw", "olid", "sentences", "goemotions", "wiki_context", "toxichat")
# Certainty about written text spills over to sentences that only resemble it.
_WRITTEN_RANGE = (0.002, 0.98)
_MOST_WORDS = 70


def _softened(written: pd.DataFrame) -> pd.DataFrame:
    return written.assign(**{label: written[label].clip(*_WRITTEN_RANGE) for label in LABELS if label in written})


def _about_identities(public: pd.DataFrame) -> Iterator[pd.DataFrame]:
    writer, words = Writer(seed=0), word_counts(public)
    calm = public.source.isin(_EVERYDAY) & (public[LABELS].max(axis=1) < _HARMLESS_BELOW) & words.between(5, 22)
    yield writer.with_identities(at_most(public[calm], len(public) // 8))
    yield _softened(writer.examples(len(public) // 8))
    yield _softened(writer.framed(len(public) // 25))
    yield _softened(writer.quoted(public.text[(public.source == "dynahate") & (public.hate > 0.9) & (words <= 12)]))


def material(sources: Sources, pool: Path, lessons: Path) -> pd.DataFrame:
    """Return distinct texts, each with its `weight`, its targets and, where they are marked, its `spans`."""
    taught = taught_pool(sources, pool, lessons)
    derived = sources.allowed(pd.concat(_about_identities(taught[taught.source != "variations"])))
    rows = pd.concat([_softened(sources.written("train", "en")), taught, derived])
    rows = rows[word_counts(rows) <= _MOST_WORDS].drop_duplicates("text", ignore_index=True)
    return rows[["text", "spans", *LABELS]].assign(weight=rows.source.map(_WEIGHTS))
