"""Telling other languages from English, however the English is spelled."""

import re
import unicodedata
from collections.abc import Callable
from functools import cached_property
from typing import Any

import pycld2

from .normalization import Normalizer

_NOT_PROSE = re.compile(r"https?://\S+|www\.\S+|@\w+|#\w+|&#?\w+;")
_EDGES = re.compile(r"^\W+|(?<!\W)\W++$")
_ENGLISH = ("en", "sco", "un")
_PLAINLY_ENGLISH_PERCENT = 75
# The Zipf frequencies from which a word counts as English. Short strings occur in English text by accident.
_SHORT_WORD = 4.2
_LONG_WORD = 2.9
_LEAST_FOREIGN_SHARE = 0.35
_LEAST_OTHER_SCRIPT_SHARE = 0.25
_FEWEST_TYPICAL_LETTERS = 6
_FEWEST_WORDS_FOR_A_GUESS = 5


def _guesses(text: str, *, best_effort: bool) -> tuple[tuple[str, str, int, float], ...]:
    """Return CLD2's three likeliest languages: name, code, percentage of the text, score."""
    try:
        return pycld2.detect(text, isPlainText=True, bestEffort=best_effort)[2]
    except (pycld2.error, TypeError, ValueError):
        # CLD2 refuses control characters and surrogates.
        printable = "".join(character if character.isprintable() else " " for character in text)
        return pycld2.detect(printable, isPlainText=True, bestEffort=best_effort)[2]


def _is_word(chunk: str) -> bool:
    """Leave out codes, faces such as "ಠ_ಠ", and single letters, except in scripts where one can be a word."""
    if not chunk[:1].isalpha() or any(character.isdigit() or character == "_" for character in chunk):
        return False
    return len(chunk) > 1 or unicodedata.category(chunk) == "Lo"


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
        # A link or a few handles can outweigh a short text, and look English.
        prose = _NOT_PROSE.sub(" ", text)
        _, code, percent, _ = _guesses(prose, best_effort=True)[0]
        if code == "en" and percent >= _PLAINLY_ENGLISH_PERCENT:
            return None
        chunks = (_EDGES.sub("", chunk) for chunk in prose.split())
        words = [word for word in chunks if _is_word(word)]
        letters = sum(map(len, words))
        foreign = [word for word in words if not self._may_be_english(word)]
        other_script = list(filter(_in_another_script, foreign))
        if sum(map(len, other_script)) > _LEAST_OTHER_SCRIPT_SHARE * letters:
            return _guesses(" ".join(other_script), best_effort=True)[0][1].replace("un", "und")
        if len(words) < 2 or sum(map(len, foreign)) <= _LEAST_FOREIGN_SHARE * letters:
            return None
        # CLD2 needs a sentence or so. In less, a language shows by its everyday words.
        typical: dict[str, list[str]] = {}
        for word in dict.fromkeys(map(str.lower, words)):
            for code in self._typical_words.get(word, "").split():
                typical.setdefault(code, []).append(word)
        code, found = max(typical.items(), key=lambda entry: sum(map(len, entry[1])), default=("", []))
        if len(found) > 1 and sum(map(len, found)) >= max(_FEWEST_TYPICAL_LETTERS, _LEAST_FOREIGN_SHARE * letters):
            return code
        guesses = _guesses(" ".join(words), best_effort=len(set(foreign)) >= _FEWEST_WORDS_FOR_A_GUESS)
        return next((code for _, code, percent, _ in guesses if code not in _ENGLISH and percent >= 30), None)

    @cached_property
    def _typical_words(self) -> dict[str, str]:
        """Each word's language codes, as one string: lists by the thousand would bring on a full collection."""
        languages: dict[str, str] = {}
        for code, words in self._reader.settings["foreign_words"].items():
            for word in words.split():
                languages[word] = f"{languages.get(word, '')} {code}"
        return languages

    def _may_be_english(self, word: str) -> bool:
        frequencies = self._reader.speller.frequencies
        parts = list(filter(str.isalpha, self._reader.clean(word).split()))
        if word.lower() in self._typical_words or (max(map(len, parts), default=0) < 4 and _in_another_script(word)):
            return False
        return all(frequencies.get(part, 0) >= (_SHORT_WORD if len(part) < 4 else _LONG_WORD) for part in parts)
