"""Cleaning for any script. It undoes disguises, but never turns one language's letters into another's."""

import re
import unicodedata
from collections.abc import Iterator
from typing import Any

import regex

from .decoration import Decoration
from .normalization import ENTITY, ESCAPED, SHORT_LINK, Normalizer, spaced_phrases, unescape
from .words import Word, shifted, split_rewritten, spread

UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー"
"""The scripts without spaces. Each of their characters is a word here, and the tokenizer joins them again."""

# Letters that are already as the encoder knows them. Whatever else is not ASCII gets folded.
_PLAIN = r" -~À-ÖØ-öø-ıĴ-ľŁ-ňŌ-žА-яЁёЄєІіЇїҐґء-غف-يぁ-ゖァ-ヺ一-鿿가-힣"
# Marks that only decorate: stacked accents, Arabic vowel signs and stretching, selectors and skin tones.
_DECORATIVE = r"\u0300-\u036f\u0483-\u0489\u0610-\u061a\u0640\u064b-\u065f\u0670\u1ab0-\u1aff\u1dc0-\u1dff\u20d0-\u20ff"
_DROPPED = regex.compile(rf"[{_DECORATIVE}\ufe00-\ufe2f\U0001f3fb-\U0001f3ff\p{{Cf}}\p{{Cc}}\p{{Cs}}]")
_STACKED = re.compile(r"[\u0300-\u036f]{3,}")
# What NFKC leaves: small capitals, boxed letters, blank letters and typographic apostrophes.
_STYLED = str.maketrans(
    "ᴀʙᴄᴅᴇꜰɢʜɪᴊᴋʟᴍɴᴏᴘǫʀꜱᴛᴜᴠᴡʏᴢ‘’´", "abcdefghijklmnopqrstuvwyz'''", "\u115f\u1160\u3164\uffa0\u2800"
)
_STYLED |= dict.fromkeys(map(ord, "™℠"), ord("®"))
_STYLED |= {first + index: ord("a") + index for first in (0x1F150, 0x1F170) for index in range(26)}
_LETTER = rf"[[\p{{L}}\p{{M}}\p{{N}}]--[{UNSPACED}]]"
_TOKEN = regex.compile(
    rf"""(?P<url>(?i:https?://|www\.)[!-~]+)
    |(?P<mention>(?<!{_LETTER})@[A-Za-z0-9_]+)
    |(?P<between>(?<=[{UNSPACED}])[-*._~/\\|+^=·]{{1,3}}(?=[{UNSPACED}]))
    |(?P<word>\$?{_LETTER}++(?:[-@$!|'.*]{{1,2}}{_LETTER}++){{,12}}+[@$]?)
    |(?P<mark>[^\s_])(?P=mark)*""",
    regex.VERBOSE | regex.V1,
)
_INNER = regex.compile(rf"{_LETTER}+(?:['-]{_LETTER}+)*|([^\s_])\1*", regex.V1)
NAME_PART = re.compile(r"[^\W_]+")
SCHEME = re.compile(r"(?i)^(?:https?://)?(?:www\.)?")
_ESCAPE = re.compile(r"(?:%(?:25)?[0-9a-fA-F]{2})+")
_CAPITALS = regex.compile(r"(?<=\p{Ll}{2})(?=\p{Lu}\p{Ll})")
_CYRILLIC, _LATIN = regex.compile(r"\p{Cyrillic}"), re.compile("[a-z]")
_NOT_LETTERS = regex.compile(r"[^\p{L}\p{M}]")
# A star or, beside Latin letters, a digit stands for a letter. Any other symbol only splits the word.
_MEANINGFUL = re.compile(r"[*']|[a-z]\d|\d[a-z]")
_STRETCHED = re.compile(r"(\D)\1{2,}")
TO_LATIN = str.maketrans("аеорсухкмтнвіѕјαεικνορτυ", "aeopcyxkmthbisjaeikvoptu")
TO_CYRILLIC = str.maketrans("aeopcyxkmthbunr", "аеорсухкмтнвипг")
_LATIN_LEET = str.maketrans("0134578@$!|", "oieastbasii")
_CYRILLIC_LEET = str.maketrans("01346@$", "оизчбас")
_SINGLE = r"[a-z0-9$@ß-žа-яёء-ي]"
_PHRASES = spaced_phrases(_SINGLE)
_SURELY_SPACED = 5


class MultilingualNormalizer(Normalizer):
    """Lower-cases, folds styled letters, keeps the words in mentions and links, and reads disguised words.

    A disguise is undone only where that gives a word in the settings' table, because digits are letters in
    romanised Arabic. Accents and the vowel signs of Indic scripts stay.
    """

    _odd = re.compile(
        rf"{ENTITY}|{ESCAPED}|(?P<unit>[^\d\W]{{2,4}}?|\W{{2,4}}?)(?P=unit){{4,}}|.[\u0300-\u036f]+|[^{_PLAIN}]"
    )
    _phrases = _PHRASES
    _inner = _INNER

    def __init__(self, settings: dict[str, Any]) -> None:
        self._frequencies = {word: zipf for zipf, words in settings["words"] for word in words.split()}
        super().__init__(settings, self._frequencies)
        self.decoration = Decoration(self._frequencies.get)

    def _rewrite_odd(self, match: re.Match[str]) -> str:
        return fold(match["unit"] * 2 if match["unit"] else unescape(match[0]))

    def _split(self, chunk: str) -> list[Word]:
        words: list[Word] = []
        for match in _TOKEN.finditer(chunk):
            match match.lastgroup:
                case "word":
                    words += shifted(self._word(match[0]), match.start())
                case "mention":
                    words += shifted(self._mention(match[0]), match.start())
                case "url":
                    escapes = ((escape, unescape(escape[0])) for escape in _ESCAPE.finditer(match[0]))
                    words += shifted(split_rewritten(match[0], escapes, self._link), match.start())
                case "mark":
                    words += spread(list(match[0][: 1 + match[0][0].isalpha()]), *match.span())
        return words

    def _word(self, word: str) -> list[Word]:
        lower = word.replace("İ", "i").lower()
        if known := self._known(lower):
            return [Word(known, 0, len(word))]
        if len(parts := list(self._inner.finditer(word))) > 1:
            return [piece for part in parts for piece in shifted(self._part(part[0]), part.start())]
        if len(humps := _CAPITALS.split(word)) > 1 and self._are_words([hump.lower() for hump in humps]):
            return spread([hump.lower() for hump in humps], 0, len(word))
        return [Word(self._unknown(lower), 0, len(word))]

    def _part(self, part: str) -> list[Word]:
        return self._word(part) if part[0].isalnum() else [Word(part[0], 0, len(part))]

    def _known(self, word: str) -> str | None:
        return next((reading for reading in readings(word) if reading in self._frequencies), None)

    def _are_words(self, humps: list[str]) -> bool:
        return all(hump in self._frequencies for hump in humps)

    def _unknown(self, word: str) -> str:
        cyrillic, latin = len(_CYRILLIC.findall(word)), len(_LATIN.findall(word))
        if cyrillic and latin:
            word = word.translate(TO_CYRILLIC if cyrillic >= latin else TO_LATIN)
        return _STRETCHED.sub(r"\1\1", word)

    def _name(self, name: str, start: int) -> list[Word]:
        """Return the known words in a handle or a link. The rest is noise that the encoder would pay for."""
        parts = ((part.start(), part[0].rstrip("0123456789")) for part in NAME_PART.finditer(name, start))
        words = (word for at, part in parts if len(part) > 1 for word in shifted(self._word(part), at))
        return [word for word in words if word.text in self._frequencies and word.text != "user"]

    def _mention(self, mention: str) -> list[Word]:
        return [Word("@user", 0, 1), *self._name(mention, 1)]

    def _link(self, link: str) -> list[Word]:
        start = len(link) - len(SCHEME.sub("", link))
        return [Word("url", 0, start), *(() if SHORT_LINK.fullmatch(link) else self._name(link, start))]

    def _rewrite_phrase(self, match: re.Match[str]) -> str:
        if match[0].startswith(" @user"):
            return " @user"
        words = self._read_spaced("".join(re.findall(_SINGLE, match[0])))
        return f" {' '.join(words)}" if words else match[0]

    def _read_spaced(self, letters: str) -> list[str] | None:
        if known := self._known(letters):
            return [known]
        return [letters] if letters.isalpha() and len(letters) >= _SURELY_SPACED else None


def fold(text: str) -> str:
    """Return styled letters as plain ones, without invisible characters and the marks that only decorate."""
    return _DROPPED.sub("", unicodedata.normalize("NFKC", _STACKED.sub("", text).translate(_STYLED)))


def readings(word: str) -> Iterator[str]:
    """Yield the spellings that a lower-case word may stand for, the closest first."""
    yield word
    letters = _NOT_LETTERS.sub("", word)
    if len(word) < 3 or len(letters) < len(word) / 3:
        return
    spellings = [word, word.translate(TO_LATIN).translate(_LATIN_LEET)]
    if not word.isascii():
        # A word that is wholly in one script is not a look-alike of a word in another.
        spellings = [word] if word.isalpha() and not _LATIN.search(word) else spellings
        spellings.append(word.translate(TO_CYRILLIC).translate(_CYRILLIC_LEET))
    if not _MEANINGFUL.search(word):
        spellings.append(letters)
    for spelling in spellings:
        yield from (spelling, _STRETCHED.sub(r"\1\1", spelling), _STRETCHED.sub(r"\1", spelling))
