"""Finding listed words and phrases in text of any script, however they are disguised."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import reduce
from itertools import compress, count
from typing import NamedTuple

from hf_offensive.inference.term_cleaning import TermNormalizer
from hf_offensive.models.normalization import PIECE, Memo, pieces

# Inside a term these only separate its words. Any other symbol, as in "c++" or "@bob", is part of it.
_PUNCTUATION = frozenset(",.-_*~/|'\"!?:;()")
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
        stems: Whole families of words, with `*` for any letters at either end. Their kind is `stem_kind`.
    """

    def __init__(self, listed: Iterable[tuple[str, str]], stems: Collection[str] = (), stem_kind: str = "") -> None:
        self._stem_kind = stem_kind if stems else None
        self._phrases: dict[tuple[str, ...], tuple[str, str]] = {}
        plain = TermNormalizer(())
        for term, kind in listed:
            self._add(term, kind, plain.clean_piece(term).split())
        # A phrase may be written as one word, and a word without its accents.
        for words, entry in list(self._phrases.items()):
            for alias in (("".join(words),), tuple(map(plain.typed_plainly, words))):
                self._phrases.setdefault(alias, entry)
        self._first = _Node()
        for words, entry in self._phrases.items():
            reduce(lambda node, word: node.following[word], words, self._first).entry = entry
        self._last_words = {words[-1] for words in self._phrases}
        self._by_stem = Memo(self._stem_entry)
        self.normalizer = TermNormalizer({word for words in self._phrases for word in words}, stems)

    def _add(self, term: str, kind: str, cleaned: list[str]) -> None:
        words = tuple(word for word in cleaned if word not in _PUNCTUATION)
        if not words:
            raise ValueError(f"{kind} has {term!r}, which holds no word.")
        other, other_kind = self._phrases.setdefault(words, (term, kind))
        if other_kind != kind:
            raise ValueError(f"{other_kind} has {other!r} and {kind} has {term!r}, which are the same. Keep one.")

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
        """The words' spans cost far more than the words, so they are worked out only once something is found."""
        cleaned = self.normalizer.clean_piece(piece).split()
        if not self._stem_kind and self._last_words.isdisjoint(cleaned):
            return []
        found = list(self._matches(cleaned))
        words = self.normalizer.piece_words(piece, offset) if found else []
        return [
            Match(*entry, min(word.start for word in words[covered]), max(word.end for word in words[covered]))
            for covered, entry in found
        ]

    def _matches(self, words: list[str]) -> Iterator[tuple[slice, tuple[str, str]]]:
        may_start = map(self._first.following.__contains__, words)
        done = 0
        for start in range(len(words)) if self._stem_kind else compress(count(), may_start):
            if start >= done:
                end, entry = self._longest(words, start)
                if entry:
                    yield slice(start, done := end), entry

    def _longest(self, words: list[str], start: int) -> tuple[int, tuple[str, str] | None]:
        """Return where the longest term that starts at a word ends, and that term. Symbols may stand inside it."""
        best, node = (start + 1, self._by_stem[words[start]] if self._stem_kind else None), self._first
        for position in range(start, len(words)):
            text = words[position]
            if text in node.following:
                node = node.following[text]
                best = (position + 1, node.entry) if node.entry else best
            elif position == start or text[0].isalnum():
                break
        return best

    def _stem_entry(self, word: str) -> tuple[str, str] | None:
        return (word, self._stem_kind) if self._stem_kind and self.normalizer.is_of_a_family(word) else None
