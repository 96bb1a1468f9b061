"""What one word says about a text's language: its frequency in each, or its script."""

import json
import unicodedata
import zlib
from bisect import bisect_left, bisect_right
from pathlib import Path
from typing import NamedTuple

import numpy as np
import regex
from safetensors import safe_open

from .normalization_multilingual import TO_CYRILLIC, TO_LATIN, readings
from .words import STRETCHED

UNKNOWN = "und"
NAME, ABUSIVE = 0x40, 0x80
"""Flags on a language's number in the table: the word is also a personal name, or is abuse in that language."""
PLAIN_ENGLISH = 0x40
"""English's number, 0, with its one flag: no other language has the word much more often."""

# Frequencies are Zipf values, and evidence is their difference: log10 of a likelihood ratio.
UNLISTED = 2.2
LEANING = 1.4
MOST_EVIDENCE = 3.0
_TOO_ENGLISH_TO_TELL = 4.4
_TELLING_WHEN_CAPITALISED = 4.6
_EVERYDAY_ENGLISH_TENTHS = 30
_BUCKET_BITS = 16

_ONE_LANGUAGE = {"Hangul": "ko", "Han": "zh", "Devanagari": "hi", "Greek": "el", "Hebrew": "he", "Thai": "th"}
_ONE_LANGUAGE |= {"Bengali": "bn", "Tamil": "ta", "Telugu": "te", "Georgian": "ka", "Armenian": "hy"}
_SCRIPTS = regex.compile(
    r"(?P<ja>\p{Han}*[\p{Hiragana}\p{Katakana}].*)|(?P<uk>\p{Cyrillic}*[іїєґ]\p{Cyrillic}*)|(?P<ru>\p{Cyrillic}+)"
    r"|(?P<fa>\p{Arabic}*[پژ]\p{Arabic}*)|(?P<ar>\p{Arabic}+)|"
    + "|".join(rf"(?P<{code}>[\p{{{script}}}\p{{M}}]+)" for script, code in _ONE_LANGUAGE.items())
    + r"|(?P<und>[[\p{L}\p{M}]--[\p{Latin}\p{Cyrillic}\p{Greek}\p{Common}]]+)",
    regex.V1,
)
_SHARED_SCRIPTS = ("ru", "ar")


class Evidence(NamedTuple):
    """One word's frequencies. In another script than Latin, `english` is 0.

    Attributes:
        telling: It is known to be foreign. A name, or a word that is merely unknown, is not.
        leaning: It is far commoner in some other language, though English may have it too, as with "die" and "no".
        size: How many words it stands for, in a script without spaces.
    """

    word: str
    english: float
    foreign: dict[str, float]
    telling: bool = False
    leaning: bool = False
    abusive_in: tuple[str, ...] = ()
    unknown: bool = False
    size: int = 1


def word_key(word: str) -> int:
    return zlib.crc32(word.casefold().encode(errors="ignore"))


class WordTable:
    """A row for each word and language, in the order of `word_key`.

    Its columns are the key, the language's number with its flags, and the word's Zipf frequency in tenths.
    """

    def __init__(self, path: str | Path) -> None:
        with safe_open(path, "numpy") as table:
            self._keys, self._numbers, self._tenths = (
                memoryview(table.get_tensor(name)) for name in ("keys", "languages", "frequencies")
            )
            about = json.loads(table.metadata()["about"])
        # Where the keys with each prefix start. A search of the whole table would miss the cache at most steps.
        prefixes = np.arange(2 ** (32 - _BUCKET_BITS), dtype=np.uint32) << _BUCKET_BITS
        self._buckets = np.append(np.searchsorted(self._keys, prefixes), len(self._keys)).astype(np.int32).data
        self._codes: list[str] = about["codes"]
        self.likelier: frozenset[str] = frozenset(about["likelier"])
        """The languages that a doubtful text is taken to be in."""
        self.codes = frozenset([*self._codes, *_SCRIPTS.groupindex]) - {UNKNOWN}

    def frequency(self, word: str) -> float | None:
        """Return a word's frequency in the language that has it most."""
        return max((self._tenths[row] / 10 for row in self._rows(word)), default=None)

    def is_plain_english(self, word: str) -> bool:
        rows = self._rows(word)
        return self._numbers[rows[0]] == PLAIN_ENGLISH if rows else False

    def is_abusive(self, word: str) -> bool:
        """Whether a lower-case word in Latin letters is abuse in some other language than English."""
        # A number at the end of a name is no disguise.
        rows = self._rows(word) or (range(0) if word[-2:].isdigit() else self._disguised_rows(word))
        return any(self._numbers[row] & ABUSIVE for row in rows) if rows else False

    def evidence(self, word: str) -> Evidence:
        lower = word.replace("İ", "i").lower()
        rows = self._rows(lower)
        script = None if lower.isascii() else _script(lower)
        if not rows and (script is None or not lower.isalpha()):
            rows = self._disguised_rows(lower)
        if not rows and not script:
            return Evidence(lower, UNLISTED, {}, unknown=len(word) > 2 and word.isalpha() and word.islower())
        found = {self._code(row): self._tenths[row] / 10 for row in rows}
        english = found.pop("en", UNLISTED)
        abusive = tuple(self._code(row) for row in rows if self._numbers[row] & ABUSIVE)
        if script:
            return self._in_another_script(lower, script, found, abusive)
        best = max(found.values(), default=0)
        leaning = best - english >= LEANING
        telling = leaning and len(lower) > 1 and english < _TOO_ENGLISH_TO_TELL
        if word[0].isupper() and not (word.isupper() and len(word) > 4) and not abusive:
            if any(self._numbers[row] & NAME and self._code(row) != "en" for row in rows):
                return Evidence(lower, UNLISTED, {})
            telling = telling and best >= _TELLING_WHEN_CAPITALISED and not word.isupper()
        return Evidence(lower, english, found, telling or bool(abusive), leaning, abusive)

    def _code(self, row: int) -> str:
        return self._codes[self._numbers[row] % NAME]

    def _rows(self, word: str) -> range:
        key = word_key(word)
        first, last = self._buckets[key >> _BUCKET_BITS], self._buckets[(key >> _BUCKET_BITS) + 1]
        return range(bisect_left(self._keys, key, first, last), bisect_right(self._keys, key, first, last))

    def _disguised_rows(self, word: str) -> range:
        """A short disguise counts only for an English or an abusive word, since it is likelier to be a code."""
        if word.isascii() and word.isalpha() and not STRETCHED.search(word):
            return range(0)
        for rows in filter(None, map(self._rows, dict.fromkeys(readings(word)))):
            english = self._code(rows[0]) == "en" and self._tenths[rows[0]] >= _EVERYDAY_ENGLISH_TENTHS
            if english or len(word) > 7 or any(self._numbers[row] & ABUSIVE for row in rows):
                return rows
        return range(0)

    def _in_another_script(self, word: str, code: str, found: dict[str, float], abusive: tuple[str, ...]) -> Evidence:
        latin = word.translate(TO_LATIN)
        if not found and len(word) > 2 and latin.isascii() and self.is_plain_english(latin):
            return self.evidence(latin)
        # Faces such as "ಠ_ಠ" and "(ツ)", and symbols such as "π", are not words.
        fewest_letters = 1 if code in ("zh", "ko") else 2 if code in self.likelier else 3
        if len(set(word)) < fewest_letters and not abusive:
            return Evidence(word, UNLISTED, {})
        foreign = {code: UNLISTED + (0.3 if code in _SHARED_SCRIPTS else MOST_EVIDENCE)} | found
        if code == "zh":
            foreign["ja"] = foreign["zh"] - 0.1
        size = max(len(word) // 2, 1) if code in ("zh", "ja", "th") else 1
        return Evidence(word, 0.0, foreign, True, True, abusive, size=size)


def _script(word: str) -> str | None:
    """Return the usual language of a word's script, or None for Latin and for a mixture."""
    letters = "".join(character for character in word if unicodedata.category(character)[0] in "LM")
    cyrillic = sum("а" <= letter <= "я" for letter in letters)
    if 2 * cyrillic > len(letters) + 1 and not letters.translate(TO_LATIN).isascii():
        letters = letters.translate(TO_CYRILLIC)
    match = _SCRIPTS.fullmatch(letters)
    return match.lastgroup if match else None
