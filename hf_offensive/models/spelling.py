"""Word repair from a frequency table: elongation, run-together words and leetspeak."""

import re
from collections.abc import Iterator
from itertools import islice, product

from tokenizers.models import Unigram

ELONGATION = re.compile(r"([a-z])\1{2,}")
LONGEST_WORD = 30
"""A longer run of characters is split however badly it splits, so that nothing can hide inside it."""

_SHORTEST_COMPOUND = 6
# Frequencies are Zipf values: log10 of the occurrences in a billion words.
_COMMON = 2.9
# Short strings match by accident, so the shorter a word, the more frequent it must be to count as a part.
_COMMON_BY_LENGTH = {1: 6.9, 2: 5.55, 3: 3.3}
_CHAT_WORDS = ("u", "r", "ur")
_NOT_A_WORD = -12.0
_MOST_SURPRISE_PER_LETTER = 1.35

_LEET = {"0": "o", "1": "il", "2": "z", "3": "e", "4": "a", "5": "s", "6": "gb", "7": "t", "8": "b", "9": "g"}
_LEET |= {"@": "a", "$": "s", "!": "i", "|": "il"}
_CODE = re.compile(r"[$\d]+(?i:[a-z]|st|nd|rd|th|am|pm|[kmg][bgm]|ft|lbs?)?|[a-z]\d+|[A-Z]{1,3}\d{2,}[A-Z]?")
_FIRST_READING = str.maketrans({symbol: letters[0] for symbol, letters in _LEET.items()})
_SEVERAL_READINGS = re.compile(rf"[{''.join(symbol for symbol in _LEET if _LEET[symbol][1:])}]|(.)\1\1")
_NUMBER = re.compile(r"\d{3}")
_MOST_READINGS = 8


class Speller:
    """Repairs single words, given `{word: Zipf frequency}`."""

    def __init__(self, frequencies: dict[str, float]) -> None:
        self.frequencies = frequencies
        self._segmenter = self._build_segmenter()

    def is_common(self, word: str) -> bool:
        """Whether `word` is frequent enough to be the likely reading of something that merely resembles it."""
        return self.frequencies.get(word, 0.0) >= _COMMON_BY_LENGTH.get(len(word), _COMMON) or word in _CHAT_WORDS

    def _build_segmenter(self) -> Unigram:
        # A unigram model's Viterbi search is exactly word segmentation, and this one runs in Rust.
        scores = dict.fromkeys("?abcdefghijklmnopqrstuvwxyz", _NOT_A_WORD)
        scores |= {
            word: zipf - 9 for word, zipf in self.frequencies.items() if zipf >= _COMMON and self.is_common(word)
        }
        scores |= dict.fromkeys(_CHAT_WORDS, -5.0)
        return Unigram(list(scores.items()), 0, False)

    def segment(self, letters: str) -> list[str]:
        """Return the most probable split of `letters`, whether or not its parts are words."""
        return [token.value for token in self._segmenter.tokenize(letters)]

    def read(self, letters: str) -> list[str] | None:
        """Return `letters` as one common word or a plausible run of them, or None."""
        if self.is_common(letters):
            return [letters]
        if len(letters) < _SHORTEST_COMPOUND or not letters.isalpha():
            return None
        parts = self.segment(letters)
        if not all(map(self.is_common, parts)):
            return None
        surprise = sum([9 - self.frequencies.get(part, 0.0) for part in parts])
        return parts if surprise <= _MOST_SURPRISE_PER_LETTER * len(letters) else None

    def read_disguised(self, word: str, *, compound: bool = True) -> list[str] | None:
        """Return the words behind stretched letters and leetspeak, or None. Numbers and codes are not read."""
        if len(word) > LONGEST_WORD or _CODE.fullmatch(word):
            return None
        readings = list(islice(_readings(word.lower()), _MOST_READINGS))
        whole = next(filter(self.is_common, readings), None)
        if whole or not compound or _NUMBER.search(word):
            return [whole] if whole else None
        # In "hello!how" or "4action" the symbol stands between words, and is not itself the word "I" or "a".
        compounds = filter(None, map(self.read, readings))
        return next((parts for parts in compounds if word.isalpha() or min(map(len, parts)) > 1), None)


def _readings(word: str) -> Iterator[str]:
    """Yield the spellings that `word` may stand for, the closest first."""
    if not _SEVERAL_READINGS.search(word):
        return iter([word.translate(_FIRST_READING)])
    choices: list[tuple[str, ...]] = []
    runs = re.findall(r"((.)\2*)", word)
    stretched = any(len(run) > 2 for run, _ in runs)
    for run, character in runs:
        lengths = (2, 1) if stretched and len(run) > 1 else (len(run),)
        choices.append(tuple(letter * length for letter in _LEET.get(character, character) for length in lengths))
    return map("".join, product(*choices))
