"""Naming a text's language by weighing its words."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from itertools import pairwise
from pathlib import Path

import regex

from .decoration import SYMBOL, Decoration
from .language_weighing import ENGLISH, Languages, sentence_language, shows_english, weigh
from .language_words import Evidence, WordTable
from .normalization import ENTITY, PIECE, SHORT_LINK, Memo, pieces, unescape
from .normalization_multilingual import UNSPACED, fold
from .words import CHUNK

LANGUAGES_FILE = "languages.safetensors"

_ESCAPE = re.compile(rf"{ENTITY}|(?:%[0-9a-fA-F]{{2}})+")
_NOT_PROSE = re.compile(r"https?://|www\.|(?<=\w)['’](?:ve|re|ll|s|d)\b")
_CODE = re.compile(r"(?!(?:[A-Za-z]+_){2,}[A-Za-z]+\W*$).*?(?:(?<!\w)[@#]\w|\w[_=]|\w\w[./(]\w\w)", re.ASCII)
_SENTENCE_END = re.compile(r"[.!?]\s|[\n。！？؟]")
_OTHER_LETTER = re.compile(r"[^\W\x00-\x7f]|[Ⓐ-ⓩ🄐-🆉\u0300-\u036f\u00ad\u200b-\u200c]")
_WORD = regex.compile(rf"[{UNSPACED}]+|\p{{Hangul}}+|[[\p{{L}}\p{{M}}\d$@]--[{UNSPACED}\p{{Hangul}}]]+", regex.V1)
_ASCII_WORD = re.compile(r"[A-Za-z0-9$][A-Za-z0-9$@]*")
_USUAL_CHUNK = re.compile(
    rf"""[("“]?(?:(?P<word>[A-Za-z0-9À-ÖØ-öø-ÿ]+)(?:['’](?:s|re|ll|ve))?|[@#](?P<name>[A-Za-z0-9_]+))?"""
    rf"""(?:[.,!?:;)"”…\ufe0f]|{SYMBOL})*+|{SHORT_LINK.pattern}"""
)
_FOREIGN_PAIR = re.compile("f[^e]{,3}f")
# A word's evidence takes several times the memory of anything else that is remembered.
_MOST_WEIGHED = 15_000
_SUSPECT = re.compile("[!f]|1111")
# A foreign word or a run of letters, with the words on both sides up to the second English one.
_FOREIGN_PHRASE = re.compile("(?:[^ex]{,12}e)?[^ex]{,12}(?:x|1{3})(?:[^ex]{,12}e)?[^ex]{,12}")
_SPACED = re.compile(r"(?<!\w)(?:\w[ .\-*]){3,}\w(?!\w)")


class LanguageIdentifier:
    """English is the default, and costs one look-up a word. Only words known to be foreign start the weighing."""

    def __init__(self, path: str | Path) -> None:
        self.table = WordTable(path)
        self._decoration = Decoration(self.table.frequency)
        self._words = Memo(self.table.evidence, most=_MOST_WEIGHED)
        self._chunks = Memo(self._read_chunk, most=_MOST_WEIGHED)
        self._word_alarms = Memo(self._word_alarm)
        self._alarms = Memo(self._chunk_alarms)

    def identify(self, text: str) -> Languages:
        if len(text) > PIECE:
            return _overall(self.identify(piece) for _, piece in pieces(text))
        chunks = self._decoration.chunk_texts(text)
        if not _is_worth_weighing("".join(map(self._alarms.__getitem__, chunks))):
            return ENGLISH
        prose, likelier = self._prose(text), self.table.likelier
        whole = weigh(self._evidence(prose), likelier)
        sentences = _SENTENCE_END.split(prose)
        if len(sentences) == 1:
            return whole
        own = (sentence_language(self._evidence(one), whole.main, likelier) for one in sentences)
        return whole._replace(others=tuple(dict.fromkeys([*whole.others, *filter(None, own)])))

    def shows_english(self, text: str) -> bool:
        """Whether a text has English words, and does not merely lack foreign ones."""
        return shows_english(self._evidence(self._prose(text[:PIECE])))

    def plain_stretches(self, text: str) -> list[tuple[int, int]]:
        """Return the spans of a mixed text that are far from any word that could be foreign."""
        if self._decoration.chunks(text):
            return []
        stretches, has_phrase = [], False
        edges = [0, *(end.end() for end in _SENTENCE_END.finditer(text)), len(text)]
        for start, end in pairwise(edges):
            chunks = list(CHUNK.finditer(text, start, end))
            kinds = "".join(_kind(self._alarms[chunk[0]]) for chunk in chunks)
            kinds = _FOREIGN_PHRASE.sub(lambda phrase: "x" * len(phrase[0]), kinds)
            has_phrase |= "x" in kinds
            plain = re.finditer("[^x]+", kinds)
            stretches += [(chunks[run.start()].start(), chunks[run.end() - 1].end()) for run in plain]
        return stretches if has_phrase else []

    def _prose(self, text: str) -> str:
        """Return a text as it reads, so that decoration hides no language."""
        text = SHORT_LINK.sub(" ", text) if "://" in text else text
        text = self._decoration.bare(text)
        return _ESCAPE.sub(lambda escape: unescape(escape[0]), text) if "&" in text or "%" in text else text

    def _evidence(self, prose: str) -> list[Evidence]:
        joined = (re.sub(r"\W", "", run) for run in _SPACED.findall(prose))
        return [word for chunk in (*prose.split(), *joined) for word in self._chunks[chunk]]

    def _chunk_alarms(self, chunk: str) -> str:
        """The usual kinds of chunk need no search for decoration."""
        if not (usual := _USUAL_CHUNK.fullmatch(chunk)):
            return "".join(map(self._word_alarms.__getitem__, _words(self._prose(chunk), str.lower)))
        if word := usual["word"]:
            return self._word_alarms[word.lower()]
        return "!" * any(map(self.table.is_abusive, usual["name"].lower().split("_"))) if usual["name"] else ""

    def _word_alarm(self, word: str) -> str:
        """Return one character for a word, as `_is_worth_weighing` reads them."""
        if len(word) == 1 and word.isalpha() and word < "\u3000":
            return "1"
        if word.isascii() and (len(word) < 3 or word.isdigit()):
            return "-"
        if self.table.is_plain_english(word):
            return "e"
        evidence = self._words[word]
        if evidence.abusive_in or evidence.english == 0:
            return "!"
        return "f" if evidence.telling else "?" if evidence.unknown or evidence.leaning else "-"

    def _read_chunk(self, chunk: str) -> tuple[Evidence, ...]:
        # The parts of a handle, a tag or an identifier are in no language, but abuse can be typed that way too.
        is_code = chunk.isascii() and _CODE.match(chunk)
        return tuple(word for word in map(self._words.__getitem__, _split(chunk)) if word.abusive_in or not is_code)


def _is_worth_weighing(alarms: str) -> bool:
    """A word is e if English, f if foreign, ! if an insult or in another script, ? if doubtful, 1 if a letter."""
    if "!" in alarms or "1111" in alarms:
        return True
    foreign, doubtful = alarms.count("f"), alarms.count("?")
    if not foreign:
        return doubtful > 1 and doubtful > alarms.count("e")
    return foreign > 2 or bool(_FOREIGN_PAIR.search(alarms)) or alarms.count("e") <= 3 * foreign + doubtful


def _kind(alarms: str) -> str:
    """Return one character for a chunk: x if it could be foreign, or else its first word's."""
    return "x" if _SUSPECT.search(alarms) else alarms[:1] or "-"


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


def _overall(parts: Iterable[Languages]) -> Languages:
    """Return the languages of a long text from those of its pieces."""
    counts: Counter[str] = Counter()
    for main, others in parts:
        counts.update([*[main] * 3, *others])
    main, *rest = (code for code, _ in counts.most_common())
    return Languages(main, tuple(rest))
