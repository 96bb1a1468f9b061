"""The VGCN-BERT paper's preprocessing."""

import re
from typing import Any

import regex

from .normalization import ENTITY, Normalizer, unescape
from .words import Word

# NLTK's pattern backtracks on long runs, and WordPiece gives up on a word of over 100 characters.
_KEPT = re.compile(r"(?i:https?://|www\.)\S+|(?<!\w)@\w+|((?:(?!(?i:https?://)|(?<!\w)@\w)\S){1,100})")


class VGCNBertNormalizer(Normalizer):
    """Drops links and mentions, splits as NLTK's `TweetTokenizer` does, and lower-cases if the backbone does.

    The settings hold NLTK's own pattern, so a checkpoint does not need NLTK.
    """

    _odd = re.compile(rf"{ENTITY}|[\ud800-\udfff]|([\W_])\1{{3,}}")

    def __init__(self, settings: dict[str, Any]) -> None:
        super().__init__(settings)
        self._word = regex.compile(settings["pattern"], regex.VERBOSE | regex.IGNORECASE)
        self._case = str.lower if settings["lowercase"] else str

    def _rewrite_odd(self, match: re.Match[str]) -> str:
        text = match[1] * 3 if match[1] else unescape(match[0])
        return text.encode(errors="ignore").decode()

    def _split(self, chunk: str) -> list[Word]:
        return [
            Word(self._case(word[0]), kept.start() + word.start(), kept.start() + word.end())
            for kept in _KEPT.finditer(chunk)
            if kept[1]
            for word in self._word.finditer(kept[1])
        ]
