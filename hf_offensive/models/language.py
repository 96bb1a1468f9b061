"""Naming a text's language by its words' frequencies in each, and by their script."""

import json
import re
import unicodedata
import zlib
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import regex
from safetensors import safe_open

from .normalization import PIECE, Memo, pieces
from .normalization_multilingual import TO_CYRILLIC, TO_LATIN, fold, readings

LANGUAGES_FILE = "languages.safetensors"
UNKNOWN = "und"
NAME, ABUSIVE = 0x40, 0x80
"""Flags on a language's number in the table: the word is also a personal name, or is abuse in that language."""

_NOT_PROSE = re.compile(r"https?://\S+|www\.\S+|\S*@\w\S*|#[A-Za-z]\w*|&#?\w+;|</?\w+/?>")
_WORD = regex.compile(
    r"[\p{Han}\p{Hiragana}\p{Katakana}ー]+|\p{Hangul}+|[[\p{L}\p{M}\d$@]--[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}]]+",
    regex.V1,
)
_SPACED = re.compile(r"(?<!\w)(?:\w[ .\-*]){3,}\w(?!\w)")
_ONE_LANGUAGE = {"Hangul": "ko", "Han": "zh", "Devanagari": "hi", "Greek": "el", "Hebrew": "he", "Thai": "th"}
_ONE_LANGUAGE |= {"Bengali": "bn", "Tamil": "ta", "Telugu": "te", "Georgian": "ka", "Armenian": "hy"}
_SCRIPTS = regex.compile(
    r"(?P<ja>\p{Han}*[\p{Hiragana}\p{Katakana}].*)|(?P<uk>\p{Cyrillic}*[іїєґ]\p{Cyrillic}*)|(?P<ru>\p{Cyrillic}+)"
    r"|(?P<fa>\p{Arabic}*[پچژگ]\p{Arabic}*)|(?P<ar>\p{Arabic}+)|"
    + "|".join(rf"(?P<{code}>[\p{{{script}}}\p{{M}}]+)" for script, code in _ONE_LANGUAGE.items())
    + r"|(?P<und>[[\p{L}\p{M}]--[\p{Latin}\p{Cyrillic}\p{Greek}\p{Common}]]+)",
    regex.V1,
)

# Frequencies are Zipf values, and evidence is their difference: log10 of a likelihood ratio.
_UNLISTED = 2.2
_MOST_EVIDENCE = 3.0
_TELLING = 1.4
_TOO_ENGLISH_TO_TELL = 4.4
_TELLING_WHEN_CAPITALISED = 4.6
_ENGLISH_EVIDENCE = 0.9
_SHORT_TEXT = 3
_MINORITY_WORDS = {True: 3, False: 4}
_PRIOR = 1.5
_FEWEST_UNKNOWN_WORDS, _UNKNOWN_SHARE = 4, 0.6


class Languages(NamedTuple):
    """A text's main language and, if it mixes two, the other."""

    main: str
    other: str | None = None


ENGLISH = Languages("en")
"""Also stands for any text that shows no other language."""


class _Word(NamedTuple):
    english: float
    foreign: dict[str, float]
    telling: bool = False
    """It is known to be foreign. A name, or a word that is merely unknown, is not."""
    abusive_in: tuple[str, ...] = ()
    unknown: bool = False
    count: int = 1
    """How many words it stands for, in a script without spaces."""


def word_key(word: str) -> int:
    return zlib.crc32(word.casefold().encode(errors="ignore"))


class LanguageIdentifier:
    """English is the default, and costs one look-up a word. Only a word known to be foreign starts the weighing.

    The table has a row for each word and language, sorted by `word_key`: the key, the language's number with its
    flags, and the word's Zipf frequency in tenths.
    """

    def __init__(self, path: str | Path) -> None:
        with safe_open(path, "numpy") as table:
            self._keys, self._numbers, self._tenths = (
                memoryview(table.get_tensor(name)) for name in ("keys", "languages", "frequencies")
            )
            about = json.loads(table.metadata()["about"])
        self._codes: list[str] = about["codes"]
        self._likelier: frozenset[str] = frozenset(about["likelier"])
        self.codes = frozenset([*self._codes, *_SCRIPTS.groupindex]) - {UNKNOWN}
        self._chunks = Memo(self._read_chunk)
        self._alarms = Memo(self._alarm)

    def identify(self, text: str) -> Languages:
        if len(text) > PIECE:
            return _overall(self.identify(piece) for _, piece in pieces(text))
        chunks = text.split()
        alarms = b"".join(map(self._alarms.__getitem__, chunks))
        if b"!" not in alarms and b"1111" not in alarms and alarms.count(b"?") < _FEWEST_UNKNOWN_WORDS:
            return ENGLISH
        joined = (re.sub(r"\W", "", run) for run in _SPACED.findall(text))
        return self._weigh([word for chunk in (*chunks, *joined) for word in self._chunks[chunk]])

    def shows_english(self, text: str) -> bool:
        """Whether a text has English words, and does not merely lack foreign ones."""
        words = (word for chunk in text[:PIECE].split() for word in self._chunks[chunk])
        return (
            sum(word.english - max(word.foreign.values(), default=_UNLISTED) >= _ENGLISH_EVIDENCE for word in words) > 1
        )

    def is_word(self, word: str) -> bool:
        """Whether any language has this word."""
        return bool(self._rows(word))

    def _alarm(self, chunk: str) -> bytes:
        """Return ! for a chunk with a foreign word, ? for an unknown one, 1 for a lone letter, and else a dot."""
        if len(chunk) == 1 and chunk.isalnum() and chunk < "\u3000":
            return b"1"
        words = self._read_chunk(chunk)
        return b"!" if any(word.telling for word in words) else b"?" if any(word.unknown for word in words) else b"."

    def _rows(self, word: str) -> range:
        key = word_key(word)
        start = end = bisect_left(self._keys, key)
        while end < len(self._keys) and self._keys[end] == key:
            end += 1
        return range(start, end)

    def _read_chunk(self, chunk: str) -> tuple[_Word, ...]:
        if chunk.isascii() and chunk.isalpha():
            return (self._read_word(chunk),)
        prose = _NOT_PROSE.sub(" ", chunk if chunk.isascii() else fold(chunk))
        words = [word for word in _WORD.findall(prose) if not word.isdigit()]
        if len(words) > 3 and max(map(len, words)) == 1:
            words = ["".join(words)]
        return tuple(map(self._read_word, words))

    def _read_word(self, word: str) -> _Word:
        lower = word.replace("İ", "i").lower()
        rows = self._rows(lower)
        script = None if lower.isascii() else _script(lower)
        if not rows and (script is None or not lower.isalpha()):
            rows = self._disguised_rows(lower)
        found = {self._codes[self._numbers[row] % NAME]: self._tenths[row] / 10 for row in rows}
        english = found.pop("en", _UNLISTED)
        abusive = tuple(self._codes[self._numbers[row] % NAME] for row in rows if self._numbers[row] & ABUSIVE)
        if script:
            return self._other_script(lower, script, found, abusive)
        best = max(found.values(), default=0)
        telling = len(lower) > 1 and english < _TOO_ENGLISH_TO_TELL and best - english >= _TELLING
        if word[0].isupper() and not (word.isupper() and len(word) > 3):
            is_name = any(self._numbers[row] & NAME for row in rows)
            telling = telling and best >= _TELLING_WHEN_CAPITALISED and not is_name and not word.isupper()
            found = {} if is_name else found
        unknown = not rows and len(word) > 2 and word.isalpha() and word.islower()
        return _Word(english, found, telling or bool(abusive), abusive, unknown)

    def _disguised_rows(self, word: str) -> range:
        """A disguise counts only for an English or an abusive word, since any other is likelier to be a code."""
        if word.isascii() and word.isalpha() and not re.search(r"(.)\1\1", word):
            return range(0)
        for rows in map(self._rows, readings(word)):
            english = any(self._codes[self._numbers[row] % NAME] == "en" and self._tenths[row] >= 30 for row in rows)
            if english or any(self._numbers[row] & ABUSIVE for row in rows) or (rows and len(word) > 5):
                return rows
        return range(0)

    def _other_script(self, word: str, code: str, found: dict[str, float], abusive: tuple[str, ...]) -> _Word:
        latin = word.translate(TO_LATIN)
        if not found and len(word) > 2 and latin.isascii() and self._read_word(latin).english > _UNLISTED:
            return self._read_word(latin)
        # Faces such as "ಠ_ಠ" and "(ツ)", and symbols such as "π", are not words.
        telling = bool(abusive) or code in ("zh", "ko") or len(set(word)) > (1 if code in self._likelier else 2)
        count = max(len(word) // 2, 1) if code in ("zh", "ja", "th") else 1
        foreign = {code: _UNLISTED + _MOST_EVIDENCE - 2 * bool(found)} | found
        if code == "zh":
            foreign["ja"] = foreign["zh"] - 0.1
        return _Word(0.0, foreign if telling else {}, telling, abusive, count=count)

    def _weigh(self, words: list[_Word]) -> Languages:
        total, telling = sum(word.count for word in words), [word for word in words if word.telling]
        unknown = sum(word.unknown for word in words)
        if unknown >= max(_FEWEST_UNKNOWN_WORDS, _UNKNOWN_SHARE * total) and len(telling) < unknown / 2:
            abusive = next((code for word in telling for code in word.abusive_in), None)
            return Languages(abusive or UNKNOWN)
        if not telling:
            return ENGLISH
        code = self._likeliest(words, telling)
        gaps = [(_gap(word, code), word) for word in words]
        for_it = sum(gap * word.count for gap, word in gaps if gap > 0)
        against = [-gap for gap, _ in gaps if gap <= -_ENGLISH_EVIDENCE]
        own = sum(word.count for gap, word in gaps if word.telling and gap >= _ENGLISH_EVIDENCE)
        abusive = next(
            (code if code in word.abusive_in else word.abusive_in[0] for word in telling if word.abusive_in), None
        )
        usual = code in self._likelier
        other_script = any(word.english == 0 for word in telling)
        if for_it > sum(against) and (
            own > 1
            or abusive
            or other_script
            or (usual and total <= _SHORT_TEXT)
            or not against
            and total > _SHORT_TEXT
        ):
            return Languages(code, "en" if len(against) > (total > _SHORT_TEXT) * (for_it > 3 * sum(against)) else None)
        if abusive:
            return Languages("en", abusive)
        return Languages("en", code) if own >= _MINORITY_WORDS[usual] or (usual and other_script) else ENGLISH

    def _likeliest(self, words: list[_Word], telling: list[_Word]) -> str:
        """Return the likeliest of the languages that have one of the telling words."""
        scores = {code: _PRIOR * (code in self._likelier) for word in telling for code in word.foreign}
        for word in words:
            # An English word says nothing about which other language is beside it.
            if word.english < max(word.foreign.values(), default=0):
                for code in word.foreign.keys() & scores.keys():
                    scores[code] += word.count * (word.foreign[code] - _UNLISTED) + (code in word.abusive_in)
        return max(scores, key=scores.__getitem__)


def _gap(word: _Word, code: str) -> float:
    """Return how much likelier a word is in a language than in English."""
    if word.english == 0:
        return _MOST_EVIDENCE * word.telling
    gap = word.foreign.get(code, _UNLISTED) - word.english
    if (
        code not in word.foreign
        and word.english <= max(word.foreign.values(), default=0) + _ENGLISH_EVIDENCE
        and word.foreign
    ):
        return 0.0
    return max(-_MOST_EVIDENCE, min(gap, _MOST_EVIDENCE))


def _script(word: str) -> str | None:
    """Return the usual language of a word's script, or None for Latin and for a mixture."""
    letters = "".join(character for character in word if unicodedata.category(character)[0] in "LM")
    cyrillic = sum("а" <= letter <= "я" for letter in letters)
    if 2 * cyrillic > len(letters) + 1 and not letters.translate(TO_LATIN).isascii():
        letters = letters.translate(TO_CYRILLIC)
    match = _SCRIPTS.fullmatch(letters)
    return match.lastgroup if match else None


def _overall(parts: Iterable[Languages]) -> Languages:
    """Return the languages of a long text from those of its pieces."""
    counts: Counter[str] = Counter()
    for main, other in parts:
        counts.update([main, main, main, other] if other else [main] * 4)
    ranked = [code for code, _ in counts.most_common()]
    return ENGLISH if ranked == ["en"] else Languages(*ranked[:2])
