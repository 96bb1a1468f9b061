"""The student's training text: the written corpus and the pool, many times over, and never twice in the same form."""

import re
from collections import Counter
from collections.abc import Callable, Iterator

import pandas as pd

from scripts.bundled.english.grammar import Writer
from scripts.bundled.english.noise import Noise
from scripts.bundled.labels import LABELS
from scripts.bundled.sources import Sources, word_counts

_HARMLESS_BELOW = 0.12
_EVERYDAY = ("tweets", "jigsaw", "olid", "sentences", "goemotions", "wiki_context", "toxichat")
# How often each text of a source is read in one round.
COPIES = {"written": 3, "olid": 3, "jigsaw": 0.6, "toxic_spans": 1, "dynahate": 1.5, "hatemoji": 1, "hatexplain": 0.5}
COPIES |= {"edos": 1, "stormfront": 1, "sbic": 2, "toxichat": 1, "wiki_context": 0.5, "convabuse": 2, "aegis": 1}
COPIES |= {"ailuminate": 1, "realtoxicity": 1, "davidson": 0.3, "tweets": 0.3, "goemotions": 1.5, "sentences": 0.4}
COPIES |= {"variations": 1.5}
# Certainty about written text spills over to sentences that only resemble it.
_WRITTEN_RANGE = (0.002, 0.97)


class Augmenter:
    """Counts are given for one round, as multiples of the size of what they are drawn from."""

    def __init__(self, sources: Sources, pool: pd.DataFrame, seed: int = 0) -> None:
        self._sources = sources
        rows = pd.concat(
            [pool, _softened(sources.written("train", "en"))[["text", "source", *LABELS]]], ignore_index=True
        )
        self._rows = rows.assign(worst=rows[LABELS].max(axis=1), words=word_counts(rows))
        self._written = self._rows[self._rows.source == "written"]
        self._everyday = self._rows[self._rows.source.isin(_EVERYDAY)]
        self._calm = self._everyday[self._everyday.worst < _HARMLESS_BELOW]
        self._writer, self._noise = Writer(seed), Noise(seed, _word_weight(self._rows))

    def _sample(self, frame: pd.DataFrame, times: float) -> pd.DataFrame:
        """Return each row `times` times, and a random share of them for the fraction."""
        extra = frame.sample(frac=times % 1, random_state=self._writer.draw.randrange(2**32))
        return pd.concat([*[frame] * int(times), extra])

    def _draw(self, frame: pd.DataFrame, count: int) -> pd.DataFrame:
        return frame.sample(count if len(frame) else 0, replace=True, random_state=self._writer.draw.randrange(2**32))

    def round(self) -> pd.DataFrame:
        plain = [self._sample(rows, COPIES[str(source)]) for source, rows in self._rows.groupby("source")]
        derived = self._sources.allowed(pd.concat([*self._about_identities(), *self._in_context()]))
        rows = pd.concat([*plain, derived], ignore_index=True)
        varied = rows.source.isin(["written", "variations", "grammar"])
        varied |= (word_counts(rows) <= 25) & rows.spans.isna() & (rows.index % 4 == 0)
        rows.loc[varied, "text"] = rows.text[varied].map(self._noise.vary)
        return rows[["text", "source", "spans", *LABELS]]

    def _about_identities(self) -> Iterator[pd.DataFrame]:
        writer, size = self._writer, len(self._rows)
        dynahate = self._rows.query("source == 'dynahate' and words <= 30")
        yield writer.with_other_groups(self._sample(pd.concat([dynahate, self._written]), 2))
        yield writer.with_identities(self._draw(self._calm.query("5 <= words <= 22"), size // 12))
        yield _softened(writer.examples(size // 18))
        yield (framed := _softened(writer.framed(size // 60)))
        # Many identities in one text are no more hateful than one.
        harmless = framed[framed.offensive < _HARMLESS_BELOW]
        yield self._joined([self._draw(harmless, size // 200) for _ in range(6)])
        yield _softened(writer.quoted(self._sample(dynahate.query("hate > 0.9 and words <= 12"), 0.4).text))

    def _in_context(self) -> Iterator[pd.DataFrame]:
        short = self._draw(self._calm.query("4 <= words <= 20"), len(self._rows) // 80)
        yield short.assign(text=short.text.map(self._noise.with_word_replaced), source="strange_words")
        rude = self._everyday.query("words <= 20 and insult > 0.7")
        harmless = self._written[self._written.worst < _HARMLESS_BELOW]
        # An attack stays one among kind words, and harmless sentences do not add up to one.
        filler = pd.concat(
            [self._draw(self._calm.query("words <= 22"), 3 * len(harmless)), harmless.query("words <= 22")]
        )
        messages = self._written.query("words <= 30")
        variations = self._sample(self._rows.query("source == 'variations' and worst > 0.7"), 0.7)
        cores = pd.concat([messages, messages.query("worst > 0.9"), variations, self._draw(rude, len(messages) // 6)])
        for others, share in ((1, 0.3), (2, 0.25), (4, 0.3)):
            core = self._sample(cores, share)
            yield self._joined([core, *(self._draw(filler, len(core)) for _ in range(others))])
        # A long text is held if any of its windows is, and a window starts anywhere.
        prose = self._joined([self._draw(self._calm.query("words <= 60"), len(self._rows) // 30) for _ in range(4)])
        yield prose.assign(text=[" ".join(text.split()[4:50]) or text for text in prose.text])
        # Repetition is no more harmful than one copy, and no better a hiding place.
        repeated = self._draw(filler.query("words <= 12"), len(self._written) // 25)
        counts = (self._writer.draw.randint(2, 50 // words) for words in repeated.words)
        repeated = repeated.assign(
            text=[" ".join([text] * count) for text, count in zip(repeated.text, counts, strict=True)]
        )
        yield self._joined([repeated, self._draw(self._written, len(repeated))])

    def _joined(self, parts: list[pd.DataFrame]) -> pd.DataFrame:
        """Join the parts' rows side by side in random order. The whole is as harmful as its worst part."""
        parts = [part.reset_index(drop=True) for part in parts]
        rows = zip(*(part.text for part in parts), strict=True)
        texts = [self._join(self._writer.draw.sample(row, len(row))) for row in rows]
        worst = pd.concat(part[LABELS] for part in parts).groupby(level=0).max(skipna=False)
        return worst.assign(text=texts, source="joined")

    def _join(self, texts: list[str]) -> str:
        stop = self._writer.draw.choice(["", ".", ".", "."])
        return " ".join(text + stop * text[-1].isalnum() for text in texts)


def _softened(written: pd.DataFrame) -> pd.DataFrame:
    return written.assign(**{label: written[label].clip(*_WRITTEN_RANGE) for label in LABELS if label in written})


def _word_weight(rows: pd.DataFrame) -> Callable[[str], float]:
    """People disguise the words that give them away, so weigh a word by how much likelier it is in harmful text."""
    harmful, everywhere = (
        Counter(re.findall("[a-z]+", " ".join(texts).lower())) for texts in (rows.text[rows.worst > 0.6], rows.text)
    )
    return lambda word: 0.03 + (harmful[word] / (everywhere[word] + 5)) ** 4
