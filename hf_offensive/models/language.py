"""Telling other languages from English, however the English is spelled."""

import re
import unicodedata
from collections.abc import Callable
from functools import cached_property
from typing import Any

import pycld2

from .normalization import Normalizer

_NOT_PROSE = re.compile(r"(?:https?://|www\.)\S+|[@#]\w+|&#?\w+;")
_PUNCTUATION = "\"'()[]{}<>.,:;!?*-_~\u2018\u2019\u201c\u201d\u201e\u2026\u00a1\u00bf\u00ab\u00bb"
_ENGLISH = ("en", "sco", "un")
_PLAINLY_ENGLISH_PERCENT = 75
# As Zipf frequencies. English text also holds "der", "que" and "hai", so a short word must be commoner to count.
_ENGLISH_SHORT_WORD = 4.5
_ENGLISH_LONG_WORD = 2.9
_FEWEST_FOREIGN_WORDS = 3
_LEAST_FOREIGN_SHARE = 0.4


def _guesses(text: str, *, best_effort: bool) -> tuple[tuple[str, str, int, float], ...]:
    """Return CLD2's three likeliest languages: name, code, percentage of the text, score."""
    try:
        return pycld2.detect(text, isPlainText=True, bestEffort=best_effort)[2]
    except (pycld2.error, TypeError, ValueError):
        # CLD2 refuses control characters and surrogates.
        printable = "".join(character if character.isprintable() else " " for character in text)
        return pycld2.detect(printable, isPlainText=True, bestEffort=best_effort)[2]


def _in_another_script(word: str) -> bool:
    letters = filter(str.isalpha, unicodedata.normalize("NFKD", word))
    return not word.isascii() and not any("LATIN" in unicodedata.name(letter, "") for letter in letters)


class LanguageCheck:
    """CLD2 names a suspect, and the text counts as foreign only if its words, once undisguised, are not English.

    CLD2 alone takes slang, names and look-alike letters for other languages. The words are read with the
    model's own normalizer if that undoes disguises, and otherwise with the one that `load_other` returns.
    """

    def __init__(self, normalizer: Normalizer | None, load_other: Callable[[], Normalizer]) -> None:
        self._own = normalizer
        self._load_other = load_other

    @cached_property
    def _reader(self) -> Any:
        return self._own if self._own and self._own.settings.get("undo_disguises") else self._load_other()

    def foreign_language(self, text: str) -> str | None:
        """Return the code of the text's language, or None if the text may be English."""
        _, code, percent, _ = _guesses(text, best_effort=True)[0]
        if code == "en" and percent >= _PLAINLY_ENGLISH_PERCENT:
            return None
        frequencies = self._reader.speller.frequencies
        words = [chunk.strip(_PUNCTUATION) for chunk in _NOT_PROSE.sub(" ", text).split()]
        words = [word for word in words if len(word) > 1 and word[0].isalpha() and not any(map(str.isdigit, word))]
        foreign = [
            word
            for word in words
            if not all(
                frequencies.get(part, 0) >= (_ENGLISH_SHORT_WORD if len(part) < 4 else _ENGLISH_LONG_WORD)
                for part in self._reader.clean(word).split()
                if part.isalpha()
            )
        ]
        if sum(map(len, foreign)) <= _LEAST_FOREIGN_SHARE * sum(map(len, words)):
            return None
        other_script = [word for word in foreign if _in_another_script(word)]
        if 2 * len(other_script) >= len(foreign):
            return _guesses(" ".join(other_script), best_effort=True)[0][1].replace("un", "und")
        guesses = _guesses(" ".join(words), best_effort=len(foreign) >= _FEWEST_FOREIGN_WORDS)
        return next((code for _, code, percent, _ in guesses if code not in _ENGLISH and percent >= 30), None)
