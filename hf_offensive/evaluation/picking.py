"""Choosing the texts whose labels would teach a model most: uncertain ones that are unlike each other."""

import heapq
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.feature_extraction.text import CountVectorizer

from hf_offensive.data.corpus import text_key
from hf_offensive.evaluation.judging import harm_scores
from hf_offensive.inference.detector import Detector

_FEWEST_CANDIDATES = 20_000
_CANDIDATES_A_PICK = 3
_WORTH_LEFT = 0.85
"""One example does not settle a word, so each pick takes only some of its worth."""
# A character of a script without spaces, a word, or a symbol such as an emoji.
_TOKEN = r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+|\S"


@dataclass(slots=True)
class _Candidate:
    row: int
    doubt: float = 0.0
    """√(p(1 − p)) for its highest harmful score p, summed over its copies."""


def pick_rows(
    detector: Detector, read_texts: Callable[[], Iterable[str]], count: int, language: str | None = None
) -> list[int]:
    """Return the positions of at most `count` texts, the most useful first. None is a copy, or unjudged.

    Args:
        read_texts: Streams the texts. It is called twice, so that only the candidates are ever held.
    """
    most = max(_FEWEST_CANDIDATES, _CANDIDATES_A_PICK * count)
    candidates = heapq.nlargest(most, _distinct(detector, read_texts(), language), key=lambda one: one.doubt)
    if len(candidates) <= count:
        return [candidate.row for candidate in candidates]
    doubts = {candidate.row: candidate.doubt for candidate in candidates}
    texts = (text for row, text in enumerate(read_texts()) if row in doubts)
    words = CountVectorizer(token_pattern=_TOKEN, binary=True, dtype=np.float64).fit_transform(texts)
    rows = sorted(doubts)
    return [rows[index] for index in _cover_words(words, np.array([doubts[row] for row in rows]), count)]


def _distinct(detector: Detector, texts: Iterable[str], language: str | None) -> Iterable[_Candidate]:
    found: dict[int, _Candidate] = {}
    start = 0
    for batch, predictions in detector.stream_batches(texts, language=language, live=False):
        harms = harm_scores(detector, predictions).tolist()
        for row, (text, prediction, harm) in enumerate(zip(batch, predictions, harms, strict=True), start):
            if prediction.status == "ok":
                found.setdefault(hash(text_key(text)), _Candidate(row)).doubt += (harm * (1 - harm)) ** 0.5
        start += len(batch)
    return found.values()


def _cover_words(words: Any, doubts: NDArray[Any], count: int) -> list[int]:
    """Pick greedily from `words`, a sparse `(texts, vocabulary)` matrix of 0 and 1.

    A word is worth the doubt about all the texts that have it, weighted as in tf-idf, and less if only one has it.
    A text is worth the mean of its words, times the root of its own doubt. A pick lowers its words' worth, so the
    next is unlike it.
    """
    texts_with_word, lengths = np.asarray(words.sum(axis=0))[0], np.diff(words.indptr)
    rarity = np.log(len(doubts) / texts_with_word) ** 2
    worth = (words.T @ doubts) * rarity * (1 - 1 / (texts_with_word + 0.5))
    weights, taken = np.sqrt(doubts) / lengths, np.zeros(len(doubts), bool)
    picked = []
    for _ in range(count):
        best = int(np.where(taken, -1, words @ worth * weights).argmax())
        picked.append(best)
        taken[best] = True
        worth[words[best].indices] *= _WORTH_LEFT
    return picked
