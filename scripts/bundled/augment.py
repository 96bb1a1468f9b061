"""The student's training set: the labelled pool, and examples derived from it."""

import random
import re
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import pandas as pd

from scripts.bundled.disguises import disguise
from scripts.bundled.sources import LABELS, Sources, word_counts
from scripts.bundled.written import Writer

_HARMLESS_BELOW = 0.12


def _word_weight(pool: pd.DataFrame) -> Callable[[str], float]:
    """People disguise the words that give them away, so weigh a word by how much likelier it is in harmful text."""
    harm = pool[["offensive", "hate"]].max(axis=1)
    harmful, everywhere = (
        Counter(re.findall("[a-z]+", " ".join(texts).lower())) for texts in (pool.text[harm > 0.6], pool.text)
    )
    return lambda word: 0.02 + (harmful[word] / (everywhere[word] + 5)) ** 4


def _joined(parts: list[pd.DataFrame], draw: random.Random, source: str) -> pd.DataFrame:
    """Join the parts' rows side by side in random order. The whole is as harmful as its worst part."""
    parts = [part.reset_index(drop=True) for part in parts]
    texts = [" ".join(draw.sample(row, len(row))) for row in zip(*(part.text for part in parts), strict=True)]
    return (
        pd.concat(part[LABELS] for part in parts).groupby(level=0).max(skipna=False).assign(text=texts, source=source)
    )


def _without_identity_bias(pool: pd.DataFrame) -> pd.DataFrame:
    """The teacher often calls a text offensive for naming a group. Lower that where people found no hate in it."""
    civil = (
        pool.source.isin(["dynahate", "hatemoji"])
        & (pool.hate < 0.35)
        & (pool[["obscene", "insult"]].max(axis=1) < 0.25)
    )
    pool.loc[civil, LABELS] *= 0.4
    return pool


def _sentences(harmless: pd.DataFrame) -> pd.DataFrame:
    """Each part of a harmless text is harmless, and short texts are where one word can sway a model."""
    parts = harmless.assign(text=harmless.text.str.split(r"(?<=[.!?])\s+|\n", regex=True)).explode("text")
    return parts[word_counts(parts).between(4, 20)]


def augment(sources: Sources, pool_file: Path, output: Path) -> None:
    pool = _without_identity_bias(pd.read_parquet(pool_file))
    writer, draw = Writer(seed=2), random.Random(3)

    def sample(frame: pd.DataFrame, count: int) -> pd.DataFrame:
        return frame.sample(count, replace=count > len(frame), random_state=draw.randrange(2**32))

    plain = pool.drop(columns="spans")
    scored = plain[plain.offensive.notna()]
    worst = scored[LABELS].max(axis=1)
    harmless = scored[(worst < _HARMLESS_BELOW) & scored.source.isin(["tweets", "jigsaw", "olid"])]
    dynahate = scored[scored.source == "dynahate"]
    written = writer.examples(85_000)
    derived = [
        written,
        writer.with_identities(sample(_sentences(harmless), 40_000)),
        writer.with_strange_words(sample(_sentences(harmless), 14_000)),
        writer.with_other_groups(sample(dynahate[word_counts(dynahate) <= 30], 50_000)),
        writer.quoted(sample(dynahate[(dynahate.hate > 0.9) & (word_counts(dynahate) <= 12)], 7000).text),
    ]
    weight = _word_weight(scored)
    short = word_counts(scored) <= 20
    clear = pd.concat([sample(scored[short & (worst > 0.75)], 15_000), sample(scored[short & (worst < 0.3)], 18_000)])
    clear = pd.concat([clear, sample(written, 24_000)])
    derived.append(clear.assign(text=[disguise(text, draw, weight) for text in clear.text], source="disguised"))
    abuse = pd.concat([scored[short & (scored.offensive > 0.85)], written[written.targeted == 1]])
    for others in (1, 2, 4, 6):
        for core in (abuse, harmless, written):
            derived.append(
                _joined([sample(core, 900), *(sample(harmless, 900) for _ in range(others))], draw, "joined")
            )
    # Repetition is no more harmful than one copy, and no better a hiding place.
    filler = sample(harmless[word_counts(harmless) <= 14], 3000)
    filler = filler.assign(text=[" ".join([text] * draw.randint(2, 8)) for text in filler.text], source="joined")
    derived += [filler[:1500], _joined([filler[1500:], sample(abuse, 1500)], draw, "joined")]
    olid = plain[plain.source == "olid"]
    rare = olid[(olid.target_other > 0.35) | (olid.offensive - olid.targeted > 0.35)]
    everything = pd.concat([pool, olid, rare, rare, sources.allowed(pd.concat(derived))], ignore_index=True)
    everything.to_parquet(output)
