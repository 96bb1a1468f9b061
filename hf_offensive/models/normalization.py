"""The frame of text cleaning: speed for the plain result, and a map back to the original offsets."""

import html
import re
from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Callable, Container, Iterable, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

ENTITY = r"&(?:amp;)?#?\w{1,8};"
NOTHING = "_"
"""Stands for a text that cleaning leaves empty, because a model needs at least one token."""

_CHUNK = re.compile(r"\S+")
_LONGEST_REMEMBERED = 40
_MOST_REMEMBERED = 100_000


class Word(NamedTuple):
    """A cleaned word, and the span of the original text that it came from."""

    text: str
    start: int
    end: int


def unescape(entity: str) -> str:
    """Decode an HTML entity, which exports often escape twice."""
    return html.unescape(html.unescape(entity))


def spread(parts: Sequence[str], start: int, end: int) -> list[Word]:
    """Place `parts` in the span that they replace: side by side if they fill it exactly, else each on all of it."""
    if len(parts) == 1:
        return [Word(parts[0], start, end)]
    edges = list(accumulate(map(len, parts), initial=start))
    if edges[-1] != end:
        return [Word(part, start, end) for part in parts]
    return list(map(Word, parts, edges, edges[1:]))


def word_starts(words: Sequence[Word]) -> list[int]:
    """Return where each word starts once the words are joined by spaces."""
    return list(accumulate((len(word.text) + 1 for word in words[:-1]), initial=0))


def original_offsets(words: Sequence[Word], offsets: Iterable[tuple[int, int]]) -> list[tuple[int, int]]:
    """Map tokens' offsets in the joined `words` to offsets in the original text. Special tokens keep (0, 0)."""
    starts = word_starts(words)
    mapped = []
    for start, end in offsets:
        index = max(bisect_right(starts, max(start, end - 1)) - 1, 0)
        word, shift = words[index], words[index].start - starts[index]
        if start == end:
            mapped.append((0, 0))
        elif len(word.text) == word.end - word.start:
            mapped.append((max(start + shift, word.start), min(end + shift, word.end)))
        else:
            mapped.append((word.start, word.end))
    return mapped


class _Memo(dict[str, str]):
    """A bounded memory of cleaned chunks. A hit is one dictionary look-up, with no Python frame."""

    def __init__(self, clean: Callable[[str], list[Word]], plain_words: Container[str]) -> None:
        self._clean, self._plain_words = clean, plain_words

    def __missing__(self, chunk: str) -> str:
        cleaned = chunk.lower()
        if cleaned not in self._plain_words:
            cleaned = " ".join([word.text for word in self._clean(chunk)])
        if len(chunk) <= _LONGEST_REMEMBERED:
            if len(self) >= _MOST_REMEMBERED:
                self.clear()
            self[chunk] = cleaned
        return cleaned


class Normalizer(ABC):
    """Cleans text one whitespace-separated chunk at a time.

    A subclass rewrites a chunk's `_odd` characters, splits the result into words, and may then rewrite
    `_phrases` of several words. `settings` is plain JSON and holds every table that this takes.
    """

    _odd: re.Pattern[str]
    _phrases: re.Pattern[str] | None = None
    """Matches a space and then whole words, in the cleaned text with a space added at each end."""

    def __init__(self, settings: dict[str, Any], plain_words: Container[str] = ()) -> None:
        """`plain_words` need no cleaning but lower-casing."""
        self.settings = settings
        self._memo = _Memo(self._clean_chunk, plain_words)

    def __reduce__(self) -> tuple[type, tuple[dict[str, Any]]]:
        return type(self), (self.settings,)

    @abstractmethod
    def _rewrite_odd(self, match: re.Match[str]) -> str: ...

    @abstractmethod
    def _split(self, chunk: str) -> list[Word]: ...

    def _rewrite_phrase(self, match: re.Match[str]) -> str:
        return match[0]

    def clean(self, text: str) -> str:
        """Return the cleaned words of `text`, joined by single spaces."""
        cleaned = " ".join(filter(None, map(self._memo.__getitem__, text.split())))
        if self._phrases:
            cleaned = self._phrases.sub(self._rewrite_phrase, f" {cleaned} ")[1:-1]
        return cleaned or NOTHING

    def words(self, text: str) -> list[Word]:
        """Return the same words as `clean`, each with its span in `text`."""
        words: list[Word] = []
        for match in _CHUNK.finditer(text):
            chunk, start = match[0], match.start()
            if self._memo[chunk] == chunk.lower():
                words.append(Word(chunk.lower(), start, match.end()))
            else:
                words += [Word(word.text, start + word.start, start + word.end) for word in self._clean_chunk(chunk)]
        return self._rewrite_phrases(words) or [Word(NOTHING, 0, len(text))]

    def _clean_chunk(self, chunk: str) -> list[Word]:
        if not self._odd.search(chunk):
            return self._split(chunk)
        pieces: list[str] = []
        starts: list[int] = []
        ends: list[int] = []
        done = 0
        for match in self._odd.finditer(chunk):
            rewritten = self._rewrite_odd(match)
            pieces += chunk[done : match.start()], rewritten
            starts += [*range(done, match.start()), *[match.start()] * len(rewritten)]
            ends += [*range(done + 1, match.start() + 1), *[match.end()] * len(rewritten)]
            done = match.end()
        starts += range(done, len(chunk))
        ends += range(done + 1, len(chunk) + 1)
        words = self._split("".join(pieces) + chunk[done:])
        return [Word(text, starts[start], ends[end - 1]) for text, start, end in words]

    def _rewrite_phrases(self, words: list[Word]) -> list[Word]:
        if not self._phrases:
            return words
        starts = word_starts(words)
        result: list[Word] = []
        done = 0
        for match in self._phrases.finditer(f" {' '.join(word.text for word in words)} "):
            rewritten = self._rewrite_phrase(match)
            if rewritten != match[0]:
                first = bisect_right(starts, match.start()) - 1
                last = first + match[0].count(" ") - 1
                result += words[done:first] + spread(rewritten.split(), words[first].start, words[last].end)
                done = last + 1
        return result + words[done:]
