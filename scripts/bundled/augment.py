"""The student's training set: the labelled pool, and examples derived from it in ways that keep their labels."""

import random
import re
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

import pandas as pd
from scipy import special

from scripts.bundled.dialect import in_dialect
from scripts.bundled.disguises import disguise
from scripts.bundled.sources import LABELS, Sources, word_counts
from scripts.bundled.written import Writer

_HARMLESS_BELOW = 0.12
_ABOUT_GROUPS = ("dynahate", "hatemoji", "edited_hate", "generated", "edited_generated", "identity_added")
_EVERYDAY = ("tweets", "jigsaw", "olid", "sentences")
# The teachers learned hate where half of all texts are hateful. The language model was asked for none.
_GENERATED_LOG_ODDS = -1.0
# A grammar is easy to learn by heart, and certainty about it spills over to sentences that only resemble it.
_WRITTEN_RANGE = (0.003, 0.96)

# The annotated texts would otherwise be lost among the rest.
_MORE_COPIES = {"olid": 4, "jigsaw": 2, "toxic_spans": 2, "dynahate": 1, "hatemoji": 1}


class _Augmenter:
    def __init__(self, pool: pd.DataFrame) -> None:
        self.writer, self.draw = Writer(seed=2), random.Random(3)
        self.pool = pool.drop(columns="spans").assign(worst=pool[LABELS].max(axis=1), words=word_counts(pool))
        self.everyday = self.pool[self.pool.source.isin(_EVERYDAY)]
        self.harmless = self.everyday[self.everyday.worst < _HARMLESS_BELOW]
        self.written = _softened(pd.concat([self.writer.examples(70_000), self.writer.framed(25_000)]))

    def sample(self, frame: pd.DataFrame, count: int) -> pd.DataFrame:
        return frame.sample(count, replace=count > len(frame), random_state=self.draw.randrange(2**32))

    def counterfactuals(self) -> Iterator[pd.DataFrame]:
        dynahate = self.pool.query("source == 'dynahate' and words <= 30")
        yield self.writer.with_other_groups(self.sample(dynahate, 120_000))
        yield self.writer.with_other_groups(self.pool.query("source == 'generated'"))
        yield self.writer.with_identities(self.sample(self.harmless.query("5 <= words <= 22"), 200_000))
        yield self.writer.with_strange_words(self.sample(self.harmless.query("4 <= words <= 20"), 20_000))
        yield _softened(self.writer.quoted(self.sample(dynahate.query("hate > 0.9 and words <= 12"), 9000).text))

    def respelled(self) -> Iterator[pd.DataFrame]:
        spoken = pd.concat(
            self.sample(self.pool.query("source == @source and words <= 30"), count)
            for source, count in (("tweets", 45_000), ("olid", 10_000), ("sentences", 15_000), ("davidson", 5000))
        )
        yield spoken.assign(text=[in_dialect(text, self.draw) for text in spoken.text], source="dialect")
        short, weight = self.pool.query("words <= 16"), _word_weight(self.pool)
        parts = ((short.query("worst > 0.8"), 55_000), (short.query("worst < 0.25"), 60_000), (self.written, 45_000))
        clear = pd.concat(self.sample(*part) for part in parts)
        yield clear.assign(text=[disguise(text, self.draw, weight) for text in clear.text], source="disguised")

    def long_texts(self) -> Iterator[pd.DataFrame]:
        abuse = pd.concat(
            [self.everyday.query("words <= 20 and offensive > 0.85"), self.written.query("targeted > 0.9")]
        )
        calm = self.harmless.query("words <= 60")
        for others in (1, 2, 4, 7):
            for core in (abuse, calm, self.written):
                yield self._joined([self.sample(part, 2000) for part in (core, *[calm] * others)])
        # Repetition is no more harmful than one copy, and no better a hiding place.
        filler = self.sample(calm.query("words <= 14"), 6000)
        filler = filler.assign(
            text=[" ".join([text] * self.draw.randint(2, 12)) for text in filler.text], source="joined"
        )
        yield from (filler[:3000], self._joined([filler[3000:], self.sample(abuse, 3000)]))

    def _joined(self, parts: list[pd.DataFrame]) -> pd.DataFrame:
        """Join the parts' rows side by side in random order. The whole is as harmful as its worst part."""
        parts = [part.reset_index(drop=True) for part in parts]
        texts = [" ".join(self.draw.sample(row, len(row))) for row in zip(*(part.text for part in parts), strict=True)]
        worst = pd.concat(part[LABELS] for part in parts).groupby(level=0).max(skipna=False)
        return worst.assign(text=texts, source="joined")


def _softened(written: pd.DataFrame) -> pd.DataFrame:
    return written.assign(**{label: written[label].clip(*_WRITTEN_RANGE) for label in LABELS if label in written})


def _word_weight(pool: pd.DataFrame) -> Callable[[str], float]:
    """People disguise the words that give them away, so weigh a word by how much likelier it is in harmful text."""
    harm = pool[["offensive", "hate"]].max(axis=1)
    harmful, everywhere = (
        Counter(re.findall("[a-z]+", " ".join(texts).lower())) for texts in (pool.text[harm > 0.6], pool.text)
    )
    return lambda word: 0.03 + (harmful[word] / (everywhere[word] + 5)) ** 4


def _without_identity_bias(pool: pd.DataFrame) -> pd.DataFrame:
    """A teacher often calls a text offensive for naming a group. Lower that where it finds no hate and no insult."""
    generated = pool.source == "generated"
    pool.loc[generated, LABELS] = special.expit(special.logit(pool.loc[generated, LABELS]) + _GENERATED_LOG_ODDS)
    civil = pool.source.isin(_ABOUT_GROUPS) & (pool.hate < 0.35) & (pool[["obscene", "insult"]].max(axis=1) < 0.25)
    pool.loc[civil, [label for label in LABELS if label != "hate"]] *= 0.4
    return pool


def augment(sources: Sources, labelled_pool: pd.DataFrame, output: Path) -> None:
    pool = _without_identity_bias(labelled_pool)
    maker = _Augmenter(pool)
    derived = pd.concat([maker.written, *maker.counterfactuals(), *maker.respelled(), *maker.long_texts()])
    repeated = [pool[pool.source == name] for name, copies in _MORE_COPIES.items() for _ in range(copies)]
    everything = pd.concat([pool, *repeated, sources.allowed(derived)], ignore_index=True)
    everything[pool.columns].to_parquet(output)
