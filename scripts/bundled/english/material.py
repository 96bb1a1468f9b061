"""All the text that is not made by a model, in one product: the later stages need no data folder."""

from collections.abc import Iterable, Iterator
from hashlib import blake2b
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hf_offensive.data.corpus import text_key
from scripts.bundled.english.grammar import Writer
from scripts.bundled.english.noise import strange_words
from scripts.bundled.english.pool import read_pool
from scripts.bundled.labels import LABELS
from scripts.bundled.sources import Sources, at_most, word_counts

_ROWS_FILE, _HELD_OUT_FILE, _WORDS_FILE = "material.parquet", "held_out.npy", "strange_words.txt"
_HARMLESS_BELOW = 0.12
_EVERYDAY = ("tweets", "jigsaw", "olid", "sentences", "goemotions", "wiki_context", "toxichat")
# Certainty about written text spills over to sentences that only resemble it.
_WRITTEN_RANGE = (0.002, 0.98)
_WORDS_A_PIECE, _MOST_WORDS = 40, 70


def hashes(texts: Iterable[str]) -> NDArray[np.int64]:
    return np.frombuffer(b"".join(blake2b(text.encode(), digest_size=8).digest() for text in texts), np.int64)


def _softened(written: pd.DataFrame) -> pd.DataFrame:
    return written.assign(**{label: written[label].clip(*_WRITTEN_RANGE) for label in LABELS if label in written})


def _about_identities(pool: pd.DataFrame) -> Iterator[pd.DataFrame]:
    writer, words = Writer(seed=0), word_counts(pool)
    calm = pool.source.isin(_EVERYDAY) & (pool[LABELS].max(axis=1) < _HARMLESS_BELOW) & words.between(5, 22)
    yield writer.with_identities(at_most(pool[calm], len(pool) // 8)).assign(spans=None)
    yield _softened(writer.examples(len(pool) // 8))
    yield _softened(writer.framed(len(pool) // 25))
    yield _softened(writer.quoted(pool.text[(pool.source == "dynahate") & (pool.hate > 0.9) & (words <= 12)]))


def _pieces(text: str) -> list[str]:
    """The student reads a long text in windows, so it learns from parts that the teacher has judged alone."""
    words = np.array(text.split(), dtype=object)
    return [" ".join(part) for part in np.array_split(words, -(-len(words) // _WORDS_A_PIECE))]


def gather_material(sources: Sources, pool: Path, output: Path) -> None:
    public = read_pool(pool)
    rows = pd.concat([_softened(sources.written("train", "en")), public], ignore_index=True)
    pieces = rows.text[word_counts(rows) > _WORDS_A_PIECE].map(_pieces).explode().to_frame().assign(source="pieces")
    derived = sources.allowed(pd.concat([*_about_identities(public), pieces]))
    rows = pd.concat([rows[word_counts(rows) <= _MOST_WORDS], derived]).drop_duplicates("text")
    rows[["text", "source", "spans", *LABELS]].round(3).to_parquet(output / _ROWS_FILE, compression="zstd", index=False)
    np.save(output / _HELD_OUT_FILE, hashes(sorted(sources.held_out)))
    (output / _WORDS_FILE).write_text("\n".join(strange_words()), "utf-8")


def read_material(folder: Path) -> pd.DataFrame:
    return pd.read_parquet(folder / _ROWS_FILE)


def read_strange_words(folder: Path) -> list[str]:
    return (folder / _WORDS_FILE).read_text("utf-8").split("\n")


def is_held_out(texts: Iterable[str], folder: Path) -> NDArray[np.bool_]:
    return np.isin(hashes(map(text_key, texts)), np.load(folder / _HELD_OUT_FILE))
