"""The multilingual cleaning, turned on a list of words: a disguise is undone only where it hides one of those."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterator

import regex

from hf_offensive.inference.reading import language_identifier
from hf_offensive.models.normalization_multilingual import NAME_PART, SCHEME, MultilingualNormalizer, readings
from hf_offensive.models.words import STRETCHED, Word, shifted

_TERM_ZIPF = 5.0
_RUN = re.compile(r"(.)\1+")
_PLAIN = re.compile(r"""([("“#]?)([A-Za-z][a-z]*|[A-Z]+)(?:(['’])([a-z]{1,2}))?(?:([,.!?:;)"”])\5*)?""")
_REPEATS = re.compile(r"(.)\1\1|(..{1,3}?)\2{4}")
# Letters blanked out by other symbols than a star or two. After a whole word, stars are likelier to be Markdown.
_BLANKED = re.compile(r"""(?i)["(]?((?=\S{4})[a-z]+(?:[#%*]{1,6}|_)[a-z]+|[a-z]{1,2}\*{3,9}+|[a-z]+\$\$)(?![\w*])""")
_JOINED = re.compile(r"[^\W_]{2}[-.']+[^\W_]{2}")
_LONE_LETTERS = "aiur"
_A_REAL_WORD = 3.3
_AN_EVERYDAY_WORD = 4.5
_ACCENTS = re.compile(r"(?<=[a-z])[\u0300-\u036f]+|(?<=е)\u0308")
# Korean particles and Arabic clitics are written onto a word, and do not make it another.
_AFFIXES = re.compile(
    r"^(?:[وف]?(?:[بك]?ال|لل)|يا ?|و)(?=[ء-ي]{2})"
    r"|(?<=[가-힣]{2})들?(?:[은는이가을를아야도만의]|이야|이네|한테|에게|들|[ᄀ-ᇿ]+)$"
)


class TermNormalizer(MultilingualNormalizer):
    # "zorp's" and "l'idiot" hold a whole word, though the encoder's cleaning leaves them in one piece.
    _inner = regex.compile(r"[\p{L}\p{M}\p{N}]+|([^\s_])\1*")

    def __init__(self, words: Collection[str], stems: Collection[str] = ()) -> None:
        super().__init__({"words": [(_TERM_ZIPF, " ".join(words))]})
        self._cores = [stem.strip("*") for stem in stems]
        families = "|".join(re.escape(stem).replace(r"\*", r"\w*") for stem in stems)
        self._stems = re.compile(families) if stems else None
        self._by_skeleton: dict[str, list[str]] = defaultdict(list)
        self._by_outline: dict[tuple[str, int], list[str]] = defaultdict(list)
        for word in sorted({*words, *self._cores}):
            self._by_skeleton[_RUN.sub(r"\1", word)].append(word)
            self._by_outline[word[0], len(word)].append(word)

    @staticmethod
    def unaccented(word: str) -> str:
        if word.isascii():
            return word
        return unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFD", word)))

    @classmethod
    def typed_plainly(cls, word: str) -> str:
        """Return a word without its accents, unless that is a commoner word, as "the" is beside "thé"."""
        if (plain := cls.unaccented(word)) == word:
            return word
        own, other = (language_identifier().table.frequency(one) or 0 for one in (word, plain))
        return word if other > max(own, _AN_EVERYDAY_WORD) else plain

    def _cleaned_chunk(self, chunk: str) -> str:
        """Most chunks are one word, which only needs lower-casing and setting apart from its punctuation."""
        if (plain := _PLAIN.fullmatch(chunk)) and not _REPEATS.search(plain[2].lower()):
            return " ".join(filter(None, plain.groups())).lower().replace("’", "'")
        return super()._cleaned_chunk(chunk)

    def _split(self, chunk: str) -> list[Word]:
        split = super()._split
        if (blanked := _BLANKED.match(chunk)) and (known := self._known(re.sub("[#%_]", "*", blanked[1].lower()))):
            start, end = blanked.span(1)
            return [*split(chunk[:start]), Word(known, start, end), *shifted(split(chunk[end:]), end)]
        return split(chunk)

    def is_of_a_family(self, word: str) -> bool:
        return bool(self._stems and self._stems.fullmatch(word))

    def _is_listed(self, word: str) -> bool:
        return word in self._frequencies or (word.isalpha() and self.is_of_a_family(word))

    def _are_words(self, humps: list[str]) -> bool:
        return any(map(self._is_listed, humps))

    def _unknown(self, word: str) -> str:
        return word

    def _known(self, word: str) -> str | None:
        if self._is_listed(word) or not self._frequencies:
            return word if self._frequencies else None
        if word.isascii() and word.isalpha() and not STRETCHED.search(word):
            return None
        found = next(filter(self._is_listed, self._disguises(word)), None)
        # A family's stem must not claim all the words that a hyphen or a dot joins to it.
        if found and _JOINED.search(word) and found not in self._frequencies:
            return None
        # "año" is a word of its own and no disguise of "ano", and "gooood" is likelier "good" than "god".
        plain = STRETCHED.sub(r"\1\1", word)
        if found and word.isalpha() and found not in word:
            return None if (language_identifier().table.frequency(plain) or 0) >= _A_REAL_WORD else found
        return found

    def _disguises(self, word: str) -> Iterator[str]:
        spellings = dict.fromkeys([word, word.replace("1", "l").replace("|", "l"), self.unaccented(word)])
        for reading in dict.fromkeys(reading for spelling in spellings for reading in readings(spelling)):
            yield reading
            if STRETCHED.search(word):
                yield from self._by_skeleton.get(_RUN.sub(r"\1", reading), ())
            if "*" in reading:
                starred = re.compile(re.escape(reading).replace(r"\*", "."))
                yield from filter(starred.fullmatch, self._by_outline.get((reading[0], len(reading)), ()))
                yield from self._filled_with_stems(reading)
        if not word.isascii():
            yield _AFFIXES.sub("", word)

    def _filled_with_stems(self, starred: str) -> Iterator[str]:
        """Yield the word with each stem that fits over all its stars, and whose first letter can be seen."""
        first, last = starred.index("*"), starred.rindex("*")
        for core in self._cores:
            for start in range(max(last + 1 - len(core), 0), min(first, len(starred) - len(core) + 1)):
                if all(shown in ("*", letter) for shown, letter in zip(starred[start:], core, strict=False)):
                    yield starred[:start] + core + starred[start + len(core) :]

    def _name(self, name: str, start: int) -> list[Word]:
        """Keep the unlisted words too, or the parts of a phrase would seem to stand side by side."""
        words = []
        for part in NAME_PART.finditer(name, start):
            unnumbered = part[0].rstrip("0123456789")
            hides_a_term = unnumbered and self._known(unnumbered.lower()) and not self._known(part[0].lower())
            words += shifted(self._word(unnumbered if hides_a_term else part[0]), part.start())
        return words

    def _mention(self, mention: str) -> list[Word]:
        known = self._known(mention.lower()) if not self._is_listed(mention[1:].lower()) else None
        return [Word(known, 0, len(mention))] if known else [Word("@", 0, 1), *self._name(mention, 1)]

    def _link(self, link: str) -> list[Word]:
        return self._name(link, len(link) - len(SCHEME.sub("", link)))

    def _read_spaced(self, letters: str) -> list[str] | None:
        """Words of one letter may stand beside the spaced one, as in "u r a z o r p"."""
        before, after = (
            len(letters) - len(letters.lstrip(_LONE_LETTERS)),
            len(letters) - len(letters.rstrip(_LONE_LETTERS)),
        )
        spans = [(start, len(letters) - end) for start in range(min(before, 3) + 1) for end in range(min(after, 2) + 1)]
        found = [
            (start, end, known)
            for start, end in spans
            if end - start > 2 and (known := self._known(letters[start:end]))
        ]
        if not found:
            return None
        # A listed word is taken whole. Of a family's, the shortest reading leaves the lone letters alone.
        start, end, known = next((one for one in found if one[2] in self._frequencies), found[-1])
        return [*letters[:start], known, *letters[end:]]
