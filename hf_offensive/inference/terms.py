"""Finding listed words and phrases in text of any script, however they are disguised."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import reduce
from typing import NamedTuple

from hf_offensive.inference.term_cleaning import TermNormalizer
from hf_offensive.models.normalization import PIECE, Memo, pieces
from hf_offensive.models.words import Word

_SPACED_LETTERS = re.compile(r"\s[\w$@]\W{1,3}[\w$@]\W{1,3}[\w$@](?!\w)")
# Inside a term these only separate its words. Any other symbol, as in "c++" or "@bob", is part of it.
_PUNCTUATION = frozenset(",.-_*~/|'\"!?:;()")
# "z o r p" has chunks of one character in a row, and "z. o. r. p." of two. Testing that first spares most searches.
_is_single = (2).__ge__
_EDGES = ",.!?:;\"'()"
_LONGEST_MATCH = 400


class Match(NamedTuple):
    term: str
    kind: str
    start: int
    end: int


class _Node:
    """A run of words that some term starts with."""

    def __init__(self) -> None:
        self.following: defaultdict[str, _Node] = defaultdict(_Node)
        self.entry: tuple[str, str] | None = None


class Terms:
    """Whole words and phrases, each of some kind. Where two overlap, the earlier and then the longer wins.

    Args:
        stems: A pattern for whole families of words, whose named groups are their kinds.
    """

    def __init__(self, listed: Iterable[tuple[str, str]], stems: re.Pattern[str] | None = None) -> None:
        self.stems = stems
        self._phrases: dict[tuple[str, ...], tuple[str, str]] = {}
        plain = TermNormalizer(())
        for term, kind in listed:
            self._add(term, kind, plain.clean_piece(term).split())
        # A phrase may be written as one word, and a word without its accents.
        for words, entry in list(self._phrases.items()):
            for alias in (("".join(words),), tuple(map(plain.unaccented, words))):
                self._phrases.setdefault(alias, entry)
        self._first = _Node()
        for words, entry in self._phrases.items():
            reduce(lambda node, word: node.following[word], words, self._first).entry = entry
        self.normalizer = TermNormalizer({word for words in self._phrases for word in words}, stems)
        # A text can match only if it holds some phrase's longest word, which is likely its rarest.
        self._keys = {max(words, key=len) for words in self._phrases}
        self._suspect = Memo(self._may_match)

    def _add(self, term: str, kind: str, cleaned: list[str]) -> None:
        words = tuple(word for word in cleaned if word not in _PUNCTUATION)
        if not words:
            raise ValueError(f"{kind} has {term!r}, which holds no word.")
        other, other_kind = self._phrases.setdefault(words, (term, kind))
        if other_kind != kind:
            raise ValueError(f"{other_kind} has {other!r} and {kind} has {term!r}, which are the same. Keep one.")

    def _may_match(self, chunk: str) -> bool:
        bare = chunk.strip(_EDGES)
        words = [bare.lower()] if self.normalizer.is_plain(bare) else self.normalizer.clean_piece(chunk).split()
        return not self._keys.isdisjoint(words) or bool(self.stems and any(map(self.stems.fullmatch, words)))

    def find(self, text: str) -> list[Match]:
        """Return the matches in reading order."""
        if len(text) <= PIECE:
            return self._find_in_piece(text, 0)
        # A piece never ends inside a word, but may inside a phrase. So each is read with the start of the next.
        found: list[Match] = []
        for start, piece in pieces(text):
            end = start + len(piece)
            done = found[-1].end if found else 0
            found += (
                m for m in self._find_in_piece(text[start : end + _LONGEST_MATCH], start) if done <= m.start < end
            )
        return found

    def _find_in_piece(self, piece: str, offset: int) -> list[Match]:
        chunks = piece.split()
        suspected = (
            any(map(self._suspect.__getitem__, chunks))
            or (b"\1\1" in bytes(map(_is_single, map(len, chunks))) and _SPACED_LETTERS.search(f" {piece}"))
            or self.normalizer.is_rearranged(piece)
        )
        if not suspected:
            return []
        return list(self._matches(self.normalizer.piece_words(piece, offset)))

    def _matches(self, words: list[Word]) -> Iterator[Match]:
        position = 0
        while position < len(words):
            end, entry = self._longest(words, position)
            if entry:
                covered = words[position:end]
                yield Match(*entry, min(word.start for word in covered), max(word.end for word in covered))
            position = end

    def _longest(self, words: list[Word], start: int) -> tuple[int, tuple[str, str] | None]:
        """Return where the longest term that starts at a word ends, and that term. Symbols may stand inside it."""
        stem = self.stems.fullmatch(words[start].text) if self.stems else None
        best, node = (start + 1, (stem[0], str(stem.lastgroup)) if stem else None), self._first
        for position in range(start, len(words)):
            text = words[position].text
            if text in node.following:
                node = node.following[text]
                best = (position + 1, node.entry) if node.entry else best
            elif position == start or text[0].isalnum():
                break
        return best
