"""Weighing some words' evidence, to name the languages that they are in."""

from collections.abc import Container
from typing import NamedTuple

from .language_words import MOST_EVIDENCE, UNKNOWN, UNLISTED, Evidence

_ENGLISH_EVIDENCE = 0.9
_SHORT_TEXT = 3
_NEAR, _SENTENCE = 3, 8
_OWN_SENTENCE_EVIDENCE = 5.0
_PRIOR = 1.5
_FEWEST_UNKNOWN_WORDS, _UNKNOWN_SHARE = 4, 0.6


class Languages(NamedTuple):
    """A text's main language and, if it mixes several, the others."""

    main: str
    others: tuple[str, ...] = ()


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


def weigh(words: list[Evidence], likelier: Container[str]) -> Languages:
    telling = [word for word in words if word.telling]
    insults = [word.abusive_in for word in telling if word.abusive_in]
    unknown = len({word.word for word in words if word.unknown})
    if unknown >= max(_FEWEST_UNKNOWN_WORDS, _UNKNOWN_SHARE * len(words)) and len(telling) < unknown / 2:
        return Languages(insults[0][0] if insults else UNKNOWN)
    if not (leaning := telling or [word for word in words if word.leaning]):
        return ENGLISH
    code = _likeliest(_around_telling(words) or words, leaning, likelier)
    balance, usual = _balance(words, code), code in likelier
    if _is_mostly_foreign(balance, usual=usual, abusive=any(code in codes for codes in insults)):
        # A stray English word or two is a loan, unless the text is too short to tell.
        loans = balance.words > _SHORT_TEXT and balance.evidence > 3 * balance.english_evidence
        return Languages(code, ("en",) if balance.english_words > 2 * loans or not telling else ())
    if insults:
        return Languages("en", (code if code in insults[0] else insults[0][0],))
    enough = 1 if usual and balance.other_script else 3 if usual else 4
    return Languages("en", (code,)) if _most_telling_together(words) >= enough else ENGLISH


def _likeliest(words: list[Evidence], leaning: list[Evidence], likelier: Container[str]) -> str:
    """Return the likeliest of the languages that have one of the `leaning` words."""
    scores = {code: _PRIOR * (code in likelier) for word in leaning for code in word.foreign}
    for word in words:
        # An English word says nothing about which other language is beside it.
        if word.english < max(word.foreign.values(), default=0) or word.abusive_in:
            for code in word.foreign.keys() & scores.keys():
                scores[code] += word.size * (word.foreign[code] - UNLISTED) + (code in word.abusive_in)
    return max(scores, key=scores.__getitem__)


def sentence_language(words: list[Evidence], main: str, likelier: Container[str]) -> str | None:
    """Return the language of one sentence of a text that is mainly in `main`, if it is clearly another."""
    code = weigh(words, likelier).main
    if code in (main, "en", UNKNOWN):
        return None
    balance = _balance(words, code)
    if balance.telling_words < (2 if code in likelier or balance.other_script else 3):
        return None
    lead = sum(word.size * (word.foreign.get(code, UNLISTED) - word.foreign.get(main, UNLISTED)) for word in words)
    return code if main == "en" or lead >= _OWN_SENTENCE_EVIDENCE + (code not in likelier) * len(words) / 2 else None


def shows_english(words: list[Evidence]) -> bool:
    gaps = (word.english - max(word.foreign.values(), default=UNLISTED) for word in words)
    return sum(gap >= _ENGLISH_EVIDENCE for gap in gaps) > 1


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
