"""The multilingual cleaning, turned on a list of words: a disguise is undone only where it hides one of those."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterator

from hf_offensive.inference.reading import language_identifier
from hf_offensive.models.normalization_multilingual import MultilingualNormalizer, readings

_TERM_ZIPF = 5.0
_RUN = re.compile(r"(.)\1+")
_STRETCH = re.compile(r"(.)\1\1")
_JOINERS = re.compile(r"(['-])")
_ACCENTS = re.compile(r"(?<=[a-z])[\u0300-\u036f]+|(?<=е)\u0308")
# Korean particles and Arabic clitics are written onto a word, and do not make it another.
_AFFIXES = re.compile(
    r"^(?:[وف]?(?:[بك]?ال|لل)|يا ?|و)(?=[ء-ي]{2})"
    r"|(?<=[가-힣]{2})들?(?:[은는이가을를아야도만의]|이야|이네|한테|에게|들)$"
)


class TermNormalizer(MultilingualNormalizer):
    def __init__(self, words: Collection[str], stems: re.Pattern[str] | None = None) -> None:
        super().__init__({"words": [(_TERM_ZIPF, " ".join(words))]})
        self._stems = stems
        self._by_skeleton: dict[str, list[str]] = defaultdict(list)
        self._by_outline: dict[tuple[str, int], list[str]] = defaultdict(list)
        for word in sorted(words):
            self._by_skeleton[_RUN.sub(r"\1", word)].append(word)
            self._by_outline[word[0], len(word)].append(word)

    @staticmethod
    def unaccented(word: str) -> str:
        if word.isascii():
            return word
        return unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFD", word)))

    def is_plain(self, chunk: str) -> bool:
        """Whether cleaning would only lower-case the chunk."""
        one_word = chunk.isascii() and chunk.isalpha() and (chunk[1:].islower() or chunk.isupper())
        return one_word and not _STRETCH.search(chunk.lower())

    def is_rearranged(self, piece: str) -> bool:
        return bool(self.decoration and self.decoration.chunks(piece))

    def _is_listed(self, word: str) -> bool:
        return word in self._frequencies or bool(self._stems and word.isalpha() and self._stems.fullmatch(word))

    def _word(self, word: str) -> list[str]:
        # "zorp's" and "l'idiot" hold a whole word, though the encoder's cleaning leaves them in one piece.
        parts = _JOINERS.split(word)
        if len(parts) == 1 or self._known(word.lower()) in self._frequencies:
            return super()._word(word)
        return [cleaned for part in parts if part for cleaned in ([part] if part in "'-" else self._word(part))]

    def _known(self, word: str) -> str | None:
        if self._is_listed(word) or not self._frequencies:
            return word if self._frequencies else None
        found = next(filter(self._is_listed, self._disguises(word)), None)
        # "año" is a word of its own, and no disguise of "ano".
        if found and word.isalpha() and not _STRETCH.search(word) and found not in word:
            return None if word in language_identifier().table else found
        return found

    def _disguises(self, word: str) -> Iterator[str]:
        spellings = dict.fromkeys([word, word.replace("1", "l").replace("|", "l"), self.unaccented(word)])
        for reading in dict.fromkeys(reading for spelling in spellings for reading in readings(spelling)):
            yield reading
            if _STRETCH.search(word):
                yield from self._by_skeleton.get(_RUN.sub(r"\1", reading), ())
            if "*" in reading:
                starred = re.compile(re.escape(reading).replace(r"\*", "."))
                yield from filter(starred.fullmatch, self._by_outline.get((reading[0], len(reading)), ()))
        if not word.isascii():
            yield _AFFIXES.sub("", word)

    def _name(self, name: str) -> list[str]:
        """Keep the unlisted words too, or the parts of a phrase would seem to stand side by side."""
        return [word for part in re.findall(r"[^\W_]+", name) for word in self._word(part.rstrip("0123456789") or part)]

    def _read_spaced(self, letters: str) -> list[str] | None:
        # A word of one letter may stand before the spaced one, as in "a z o r p".
        for start in range(1 + (letters[0] in "aiu")):
            if known := self._known(letters[start:]):
                return [*letters[:start], known]
        return None
