"""Cleaned words, and the way back from them to the text as given."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

CHUNK = re.compile(r"\S+")
STRETCHED = re.compile(r"(.)\1{2,}")


class Word(NamedTuple):
    """A cleaned word, and the span of the original text that it came from."""

    text: str
    start: int
    end: int


Split = Callable[[str], list[Word]]


def spread(parts: Sequence[str], start: int, end: int) -> list[Word]:
    """Place `parts` in the span that they replace: side by side if they fill it exactly, else each on all of it."""
    if len(parts) == 1:
        return [Word(parts[0], start, end)]
    edges = list(accumulate(map(len, parts), initial=start))
    if edges[-1] != end:
        return [Word(part, start, end) for part in parts]
    return list(map(Word, parts, edges, edges[1:]))


def regrouped(words: Sequence[Word], parts: Sequence[str]) -> list[Word]:
    """Place `parts` on the words that they replace: on their own letters, if those were spaced, else on all."""
    letters = [word for word in words if word.text.isalnum() or word.text in "$@"]
    edges = list(accumulate(map(len, parts), initial=0))
    groups = [letters[start:end] if edges[-1] == len(letters) else words for start, end in pairwise(edges)]
    return [
        Word(part, min(word.start for word in group), max(word.end for word in group))
        for part, group in zip(parts, groups, strict=True)
    ]


def shifted(words: Iterable[Word], by: int) -> list[Word]:
    return [Word(text, start + by, end + by) for text, start, end in words]


def split_rewritten(text: str, edits: Iterable[tuple[re.Match[str], str]], split: Split) -> list[Word]:
    """Replace each match by its string and `split` the result, giving the words their spans in `text`."""
    pieces: list[str] = []
    starts: list[int] = []
    ends: list[int] = []
    done = 0
    for match, rewritten in edits:
        pieces += text[done : match.start()], rewritten
        starts += [*range(done, match.start()), *[match.start()] * len(rewritten)]
        ends += [*range(done + 1, match.start() + 1), *[match.end()] * len(rewritten)]
        done = match.end()
    if not pieces:
        return split(text)
    starts += range(done, len(text))
    ends += range(done + 1, len(text) + 1)
    return [Word(word, starts[start], ends[end - 1]) for word, start, end in split("".join(pieces) + text[done:])]


def word_starts(words: Sequence[Word]) -> list[int]:
    """Return where each word starts once the words are joined by spaces."""
    return list(accumulate((len(word.text) + 1 for word in words[:-1]), initial=0))


def original_offsets(words: Sequence[Word], offsets: Iterable[tuple[int, int]]) -> list[tuple[int, int]]:
    """Map tokens' offsets in the joined `words` to offsets in the original text. Special tokens keep (0, 0)."""
    starts = word_starts(words)

    def place(position: int) -> tuple[int, int]:
        """Return the span that one character of the joined words came from."""
        index = bisect_right(starts, position + 1) - 1
        word, inside = words[index], max(position - starts[index], 0)
        if len(word.text) != word.end - word.start:
            return word.start, word.end
        return word.start + inside, word.start + inside + 1

    def covering(first: tuple[int, int], last: tuple[int, int]) -> tuple[int, int]:
        return min(first[0], last[0]), max(first[1], last[1])

    return [(0, 0) if start == end else covering(place(start), place(end - 1)) for start, end in offsets]
