"""The frame of text cleaning: speed for the plain result, and a map back to the original offsets."""

import html
import re
from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Callable, Container, Iterator, Sequence
from itertools import accumulate, chain
from typing import Any, Generic, TypeVar
from urllib.parse import unquote

from .decoration import Decoration, undecorated
from .words import CHUNK, Word, regrouped, shifted, split_rewritten, word_starts

ENTITY = r"&(?:amp;)?#?\w{1,8};"
ESCAPED = r"(?:%(?:25)?[0-9a-fA-F]{2}){3,}"
SHORT_LINK = re.compile(r"(?i:https?://(?:t\.co|bit\.ly)/[a-z0-9]{,10})")
"""Its path is a code, and holds no words."""
NOTHING = "_"
"""Stands for a text that cleaning leaves empty, because a model needs at least one token."""
PIECE = 4000
"""A longer text is cleaned in pieces of this many characters at most, since cleaning can expand it eighteenfold."""

# A piece ends after a sentence if it can, or else after a word, or else at a symbol.
_PIECE = re.compile(
    rf".{{1,{PIECE}}}\Z|.{{{PIECE // 2},{PIECE - 4}}}(?:\w\w[.!?]\s|\n)"
    rf"|.{{{PIECE // 2},{PIECE - 1}}}\s|.{{{PIECE // 2},{PIECE - 1}}}\W|.{{{PIECE}}}",
    re.DOTALL,
)
_LONGEST_REMEMBERED = 40
_MOST_REMEMBERED = 100_000
_MOST_PLACED = 5000

Value = TypeVar("Value")


def unescape(entity: str) -> str:
    """Decode an HTML entity or percent-encoding, which exports often apply twice."""
    return html.unescape(html.unescape(entity)) if entity.startswith("&") else unquote(unquote(entity))


def spaced_phrases(letter: str) -> re.Pattern[str]:
    """Return a `Normalizer._phrases` for a word that is spelled with spaces, and for a run of mentions."""
    return re.compile(rf" (?:{letter}(?:(?: [-.*/,+~|])? {letter}(?= )){{2,}}|@user(?: @user)+)(?= )")


def pieces(text: str) -> Iterator[tuple[int, str]]:
    """Yield the pieces in which a text is cleaned, each after its offset."""
    return ((match.start(), match[0]) for match in _PIECE.finditer(text))


class Memo(dict[str, Value], Generic[Value]):
    """A bounded memory of what `compute` gives for short strings. A hit is one look-up, with no Python frame."""

    def __init__(self, compute: Callable[[str], Value], most: int = _MOST_REMEMBERED) -> None:
        self._compute, self._most = compute, most

    def __missing__(self, key: str) -> Value:
        value = self._compute(key)
        if len(key) <= _LONGEST_REMEMBERED:
            if len(self) >= self._most:
                self.clear()
            self[key] = value
        return value


class Normalizer(ABC):
    """Cleans text one whitespace-separated chunk at a time.

    A subclass rewrites a chunk's `_odd` characters, splits the result into words, and may then rewrite
    `_phrases` of several words. `settings` is plain JSON and holds every table that this takes.
    """

    _odd: re.Pattern[str]
    _phrases: re.Pattern[str] | None = None
    """Matches a space and then whole words, in the cleaned text with a space added at each end."""
    decoration: Decoration | None = None

    def __init__(self, settings: dict[str, Any], plain_words: Container[str] = ()) -> None:
        """`plain_words` need no cleaning but lower-casing."""
        self.settings = settings
        self._plain_words = plain_words
        self._memo = Memo(self._cleaned_chunk)
        self._parts = Memo(self._cleaned_part)
        self._placed = Memo(self._chunk_words, most=_MOST_PLACED)

    def __reduce__(self) -> tuple[type, tuple[dict[str, Any]]]:
        return type(self), (self.settings,)

    @abstractmethod
    def _rewrite_odd(self, match: re.Match[str]) -> str: ...

    @abstractmethod
    def _split(self, chunk: str) -> list[Word]: ...

    def _cleaned_part(self, part: str) -> str:
        """Return the words of `_split`, joined. A subclass can spare the cost of their spans."""
        return " ".join([word.text for word in self._split(part)])

    def _rewrite_phrase(self, match: re.Match[str]) -> str:
        return match[0]

    def clean(self, text: str) -> str:
        """Return the cleaned words of `text`, joined by single spaces."""
        if len(text) <= PIECE:
            return self.clean_piece(text) or NOTHING
        return " ".join(filter(None, (self.clean_piece(piece) for _, piece in pieces(text)))) or NOTHING

    def words(self, text: str) -> list[Word]:
        """Return the same words as `clean`, each with its span in `text`."""
        words = [word for start, piece in pieces(text) for word in self.piece_words(piece, start)]
        return words or [Word(NOTHING, 0, len(text))]

    def clean_piece(self, piece: str) -> str:
        chunks = self.decoration.chunk_texts(piece) if self.decoration else piece.split()
        cleaned = " ".join(filter(None, map(self._memo.__getitem__, chunks)))
        return self._phrases.sub(self._rewrite_phrase, f" {cleaned} ")[1:-1] if self._phrases else cleaned

    def piece_words(self, piece: str, offset: int = 0) -> list[Word]:
        words: list[Word] = []
        for chunk, start, end in self.chunks(piece):
            cleaned = self._memo[chunk]
            if cleaned == chunk.lower():
                words.append(Word(cleaned, offset + start, offset + end))
            elif piece.startswith(chunk, start):
                words += shifted(self._placed[chunk], offset + start)
            else:
                words += [Word(word, offset + start, offset + end) for word in cleaned.split()]
        return self._rewrite_phrases(words)

    def some_words(self, piece: str, cleaned: list[str], wanted: Sequence[int]) -> list[Word]:
        """Return those of `piece_words` that have the `wanted` indices, given the words of `clean_piece`.

        Placing a word costs far more than cleaning it, so where it can this places only the chunks that hold them.
        """
        chunks = piece.split()
        own = [*map(str.split, map(self._memo.__getitem__, chunks))]
        before = [*chain(*own)]
        # Counted from the end, since the usual phrase to be rewritten is a run of mentions at the start.
        tail, skipped = len(cleaned) - min(wanted), len(before) - len(cleaned)
        # A rewritten phrase can end as it did before, so the word ahead of those wanted must be unchanged too.
        if cleaned[-tail - 1 :] != before[-tail - 1 :] or self._rearranged(piece):
            words = self.piece_words(piece)
            return [words[index] for index in wanted]
        firsts, placed = [0, *accumulate(map(len, own))], []
        for index in wanted:
            at = bisect_right(firsts, index + skipped) - 1
            start = len(piece) - len(piece.split(None, at)[-1] if at else piece.lstrip())
            placed += shifted([self._placed[chunks[at]][index + skipped - firsts[at]]], start)
        return placed

    def _rearranged(self, piece: str) -> list[Word] | None:
        return self.decoration.chunks(piece) if self.decoration else None

    def chunks(self, piece: str) -> list[Word]:
        """Return a piece's chunks, not yet cleaned, in reading order."""
        return self._rearranged(piece) or [Word(match[0], *match.span()) for match in CHUNK.finditer(piece)]

    def undecorated(self, text: str, start: int, end: int) -> list[tuple[int, int]]:
        """Return the parts of a word's or a phrase's span that are not markup or symbols between its letters."""
        return undecorated(text, start, end) if self.decoration else [(start, end)]

    def _cleaned_chunk(self, chunk: str) -> str:
        lower = chunk.lower()
        if lower in self._plain_words:
            return lower
        if lower[-1] in ",.!?" and lower[:-1] in self._plain_words:
            return f"{lower[:-1]} {lower[-1]}"
        if self.decoration and self.decoration.markup(chunk):
            return " ".join([word.text for word in self._chunk_words(chunk)])
        rewritten, count = self._odd.subn(self._rewrite_odd, chunk)
        if not count:
            return self._cleaned_part(chunk)
        return " ".join(filter(None, map(self._parts.__getitem__, rewritten.split())))

    def _chunk_words(self, chunk: str) -> list[Word]:
        return self.decoration.split(chunk, self._bare_words) if self.decoration else self._bare_words(chunk)

    def _bare_words(self, chunk: str) -> list[Word]:
        if not self._odd.search(chunk):
            return self._split(chunk)
        edits = ((match, self._rewrite_odd(match)) for match in self._odd.finditer(chunk))
        return split_rewritten(chunk, edits, self._split)

    def _rewrite_phrases(self, words: list[Word]) -> list[Word]:
        joined = f" {' '.join([word.text for word in words])} "
        if not self._phrases or not self._phrases.search(joined):
            return words
        starts = word_starts(words)
        result: list[Word] = []
        done = 0
        for match in self._phrases.finditer(joined):
            rewritten = self._rewrite_phrase(match)
            if rewritten != match[0]:
                first = bisect_right(starts, match.start()) - 1
                replaced = words[first : first + match[0].count(" ")]
                result += words[done:first] + regrouped(replaced, rewritten.split())
                done = first + len(replaced)
        return result + words[done:]
