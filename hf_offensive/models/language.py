"""Naming a text's language by weighing its words."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

import regex

from .language_words import MOST_EVIDENCE, UNKNOWN, UNLISTED, Evidence, WordTable
from .normalization import PIECE, Memo, pieces
from .normalization_multilingual import fold

LANGUAGES_FILE = "languages.safetensors"

_LINK = re.compile(r"https?://\S+|www\.\S+")
_NOT_PROSE = re.compile(rf"{_LINK.pattern}|&#?\w+;|</?\w+/?>|(?<=\w)['’](?:ve|re|ll|s|d)\b")
_CODE = re.compile(r"(?<!\w)[@#]\w|\w[_=]|\w\w[./(]\w\w", re.ASCII)
_OTHER_LETTER = re.compile(r"[^\W\x00-\x7f]|[Ⓐ-ⓩ🄐-🆉\u0300-\u036f\u00ad\u200b-\u200c]")
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー"
_WORD = regex.compile(rf"[{_UNSPACED}]+|\p{{Hangul}}+|[[\p{{L}}\p{{M}}\d$@]--[{_UNSPACED}\p{{Hangul}}]]+", regex.V1)
_ASCII_WORD = re.compile(r"[A-Za-z0-9$][A-Za-z0-9$@]*")
_SPACED = re.compile(r"(?<!\w)(?:\w[ .\-*]){3,}\w(?!\w)")

_ENGLISH_EVIDENCE = 0.9
_SHORT_TEXT = 3
_NEAR, _SENTENCE = 3, 8
_PRIOR = 1.5
_FEWEST_UNKNOWN_WORDS, _UNKNOWN_SHARE = 4, 0.6


class Languages(NamedTuple):
    """A text's main language and, if it mixes two, the other."""

    main: str
    other: str | None = None


ENGLISH = Languages("en")
"""Also stands for any text that shows no other language."""


class _Balance(NamedTuple):
    """A text's words, weighed between one language and English. Each counts once, however often it is repeated."""

    words: int
    evidence: float
    telling_words: int
    english_evidence: float
    english_words: int
    other_script: bool


class LanguageIdentifier:
    """English is the default, and costs one look-up a word. Only words known to be foreign start the weighing."""

    def __init__(self, path: str | Path) -> None:
        self.table = WordTable(path)
        self._words = Memo(self.table.evidence)
        self._chunks = Memo(self._read_chunk)
        self._alarms = Memo(self._alarm)

    def identify(self, text: str) -> Languages:
        if len(text) > PIECE:
            return _overall(self.identify(piece) for _, piece in pieces(text))
        prose = _LINK.sub(" ", text) if "/" in text else text
        alarms = "".join(map(self._alarms.__getitem__, _words(prose, str.lower)))
        if not _is_worth_weighing(alarms):
            return ENGLISH
        joined = (re.sub(r"\W", "", run) for run in _SPACED.findall(text))
        return self._weigh([word for chunk in (*text.split(), *joined) for word in self._chunks[chunk]])

    def shows_english(self, text: str) -> bool:
        """Whether a text has English words, and does not merely lack foreign ones."""
        words = (word for chunk in text[:PIECE].split() for word in self._chunks[chunk])
        gaps = (word.english - max(word.foreign.values(), default=UNLISTED) for word in words)
        return sum(gap >= _ENGLISH_EVIDENCE for gap in gaps) > 1

    def _alarm(self, word: str) -> str:
        """Return one character for a word, as `_is_worth_weighing` reads them."""
        if len(word) == 1 and word.isalpha() and word < "\u3000":
            return "1"
        if word.isascii() and (len(word) < 3 or word.isdigit()):
            return "-"
        if self.table.is_plain_english(word):
            return "e"
        evidence = self.table.evidence(word)
        if evidence.abusive_in or evidence.english == 0:
            return "!"
        return "f" if evidence.telling else "?" if evidence.unknown or evidence.leaning else "-"

    def _read_chunk(self, chunk: str) -> tuple[Evidence, ...]:
        # The parts of a handle, a tag or an identifier are in no language, but abuse can be typed that way too.
        is_code = chunk.isascii() and _CODE.search(chunk)
        return tuple(word for word in map(self._words.__getitem__, _split(chunk)) if word.abusive_in or not is_code)

    def _weigh(self, words: list[Evidence]) -> Languages:
        telling = [word for word in words if word.telling]
        insults = [word.abusive_in for word in telling if word.abusive_in]
        unknown = len({word.word for word in words if word.unknown})
        if unknown >= max(_FEWEST_UNKNOWN_WORDS, _UNKNOWN_SHARE * len(words)) and len(telling) < unknown / 2:
            return Languages(insults[0][0] if insults else UNKNOWN)
        if not (leaning := telling or [word for word in words if word.leaning]):
            return ENGLISH
        code = self._likeliest(_around_telling(words) or words, leaning)
        balance, usual = _balance(words, code), code in self.table.likelier
        if _is_mostly_foreign(balance, usual=usual, abusive=any(code in codes for codes in insults)):
            # A stray English word or two is a loan, unless the text is too short to tell.
            loans = balance.words > _SHORT_TEXT and balance.evidence > 3 * balance.english_evidence
            return Languages(code, "en" if balance.english_words > 2 * loans or not telling else None)
        if insults:
            return Languages("en", code if code in insults[0] else insults[0][0])
        enough = 1 if usual and balance.other_script else 3 if usual else 4
        return Languages("en", code) if _most_telling_together(words) >= enough else ENGLISH

    def _likeliest(self, words: list[Evidence], leaning: list[Evidence]) -> str:
        """Return the likeliest of the languages that have one of the `leaning` words."""
        scores = {code: _PRIOR * (code in self.table.likelier) for word in leaning for code in word.foreign}
        for word in words:
            # An English word says nothing about which other language is beside it.
            if word.english < max(word.foreign.values(), default=0) or word.abusive_in:
                for code in word.foreign.keys() & scores.keys():
                    scores[code] += word.size * (word.foreign[code] - UNLISTED) + (code in word.abusive_in)
        return max(scores, key=scores.__getitem__)


def _is_worth_weighing(alarms: str) -> bool:
    """A word is e if English, f if foreign, ! if an insult or in another script, ? if doubtful, 1 if a letter."""
    if "!" in alarms or "1111" in alarms:
        return True
    foreign, doubtful = alarms.count("f"), alarms.count("?")
    if not foreign:
        return doubtful > 1 and doubtful > alarms.count("e")
    return foreign > 2 or alarms.count("e") <= 3 * foreign + doubtful


def _words(text: str, case: Callable[[str], str] = str) -> list[str]:
    if text.isascii() or not _OTHER_LETTER.search(text):
        return _ASCII_WORD.findall(case(text))
    return _WORD.findall(case(fold(text).replace("İ", "I")))


def _split(chunk: str) -> list[str]:
    """Return a chunk's distinct words. Letters with symbols between them are one."""
    found = _words(_NOT_PROSE.sub(" ", chunk))
    if len(found) > 3 and max(map(len, found)) == 1:
        return ["".join(found)]
    return [word for word in dict.fromkeys(found) if not word.isdigit()]


def _around_telling(words: list[Evidence]) -> list[Evidence]:
    """The rest of a mixed text is English, whose "at" and "is" would pass for other languages' words."""
    telling = [position for position, word in enumerate(words) if word.telling]
    near = {position + step for position in telling for step in range(-_NEAR, _NEAR + 1)}
    return list({word.word: word for position, word in enumerate(words) if position in near}.values())


def _most_telling_together(words: list[Evidence]) -> int:
    """A foreign sentence has its words side by side, and loans scattered over a long text do not."""
    stretches = (words[position : position + _SENTENCE] for position, word in enumerate(words) if word.telling)
    return max((sum({word.word: word.size for word in one if word.telling}.values()) for one in stretches), default=0)


def _gap(word: Evidence, code: str) -> float:
    """Return how much likelier a word is in a language than in English."""
    if word.english == 0:
        return MOST_EVIDENCE
    if code not in word.foreign and (word.leaning or word.english < UNLISTED + 2 * _ENGLISH_EVIDENCE):
        # The language's list is the shorter, so it may only be missing from that.
        return 0.0
    return max(-MOST_EVIDENCE, min(word.foreign.get(code, UNLISTED) - word.english, MOST_EVIDENCE))


def _balance(words: list[Evidence], code: str) -> _Balance:
    gaps = [(_gap(word, code), word) for word in {word.word: word for word in words}.values()]
    english = [-gap for gap, word in gaps if gap <= -_ENGLISH_EVIDENCE and len(word.word) > 1]
    return _Balance(
        words=sum(word.size for _, word in gaps),
        evidence=sum(gap * word.size for gap, word in gaps if gap > 0),
        telling_words=sum(word.size for gap, word in gaps if word.telling and gap >= 1),
        english_evidence=sum(english),
        english_words=len(english),
        other_script=any(word.english == 0 for word in words),
    )


def _is_mostly_foreign(balance: _Balance, *, usual: bool, abusive: bool) -> bool:
    if balance.evidence <= balance.english_evidence:
        return False
    if balance.english_words > _SHORT_TEXT and balance.english_words >= balance.telling_words:
        return False
    if abusive or balance.other_script:
        return True
    if not usual:
        # Such a text is likely to go unjudged, so it takes more.
        return balance.telling_words >= max(2, balance.words / 4) and balance.evidence > 2 * balance.english_evidence
    if balance.telling_words > 1:
        return True
    return not balance.english_words and balance.evidence >= (2 if balance.telling_words else 4)


def _overall(parts: Iterable[Languages]) -> Languages:
    """Return the languages of a long text from those of its pieces."""
    counts: Counter[str] = Counter()
    for main, other in parts:
        counts.update([main, main, main, other] if other else [main] * 4)
    ranked = [code for code, _ in counts.most_common()]
    return ENGLISH if ranked == ["en"] else Languages(*ranked[:2])
