"""Seeing through decoration: tags, colour codes, symbols between words, and upside-down letters.

Nothing that a reader could see is dropped. A tag's attributes and the symbols are read after the words that they split.
"""

import re
from collections.abc import Callable, Iterator

from .words import Split, Word, shifted, split_rewritten

_INLINE = (
    "a|abbr|b|big|cite|code|colou?r|del|em|font|i|ins|kbd|mark|s|size|small|span|spoiler|strike|strong|su[bp]|tt|u|wbr"
    "|aqua|black|blue|bold|gold|gr[ae]y|green|italic|rainbow|red|reset|white|yellow"
)
_BLOCK = "blockquote|body|br|center|div|h[1-6r]|html|img|li|[ou]l|p|pre|quote|table|tbody|t[dhr]"
_VALUE = r"""(?:"[^"<>]{,500}+"|'[^'<>]{,500}+'|[^\s"'<>\[\]]{1,500}+)"""
_TAG = rf"""(?i:[<\[]/?(?:{_INLINE}|url|(?P<block>{_BLOCK}))(?![a-z])
    (?P<attributes>(?:={_VALUE})?(?:\s{{1,9}}[\w-]{{1,40}}={_VALUE}){{,20}}+)\s?/?[>\]])"""
# Minecraft, terminals, IRC, and the hexadecimal colours of other games.
_CODE = (
    r"§[0-9a-fk-orxA-FK-ORX]|\x1b\[[\d;]{,20}m|\x03\d\d?(?:,\d\d?)?|(?i:&\#[\da-f]{6}(?!;)|\{[\da-f]{6}\}|<!--\s?-->)"
)
# These are also ordinary text, as in "rock&roll", so they count only where the words read better without them.
_DOUBTFUL = r"""(?:&(?!\w{1,8};)[0-9a-fk-orA-FK-OR]|\^\d|~[a-z]~){1,8}+(?=[^\W\d_])|(?<=\S\S)&r$
    |(?<![*_~`|])(?P<mark>\*{1,3}+|_{1,2}+|~~|`|\|\|)(?=[^\W_]{1,30}(?P=mark))|(?<=[^\W_])(?:\*{1,3}|_{1,2}|~~|`|\|\|)"""
SYMBOL = r"[\u00b7\u2022\u2190-\u24b5\u24ea-\u2bff\U0001f000-\U0001f0ff\U0001f200-\U0001faff]"
_ORNAMENT = re.compile(rf"{SYMBOL}(?:{SYMBOL}|[\ufe0f\u200d]){{,12}}+")
_DOUBTFUL += rf"|(?<=[^\W_])(?P<ornament>{_ORNAMENT.pattern})(?=[^\W_])"
_CERTAIN = re.compile(f"{_TAG}|{_CODE}", re.VERBOSE)
_ANY = re.compile(f"{_TAG}|{_CODE}|(?P<doubtful>{_DOUBTFUL})", re.VERBOSE)
_MAYBE_MARKUP = re.compile(rf"[<\[§\x1b\x03&{{^~*_`|]|\w{SYMBOL}")
# Without the tag's groups, which Python 3.11 reports wrongly from inside a possessive repeat.
_CHUNK = re.compile("(?:{}|\\S)++".format(re.sub(r"\(\?P<\w+>", "(?:", _TAG)), re.VERBOSE)
_LETTERS = re.compile(r"[^\W_]+(?:'[^\W_]+)?")

_ONE_WORD = r"\s?[\w'’,.!?]{1,30}+\s?"
_INTERLEAVED = re.compile(
    rf"({_ORNAMENT.pattern})(?:(?:{_ONE_WORD}{_ORNAMENT.pattern}){{2,}}|(?:(?:{_ONE_WORD}){{1,2}}\1)+)"
)

_INSIDE = re.compile(rf"{_TAG}|{_CODE}|&(?!\w{{1,8}};)[0-9a-fk-or]|\^\d|(?<=\w){_ORNAMENT.pattern}(?=\w)", re.VERBOSE)

_TURNED = dict(zip("ɐɔǝəɟƃᵷɥᴉıɾʞꞁןɯɹʇʌʍʎ∀ƆƎℲ⅁פſ⋊˥⅂Ԁᴚ┴⊥∩Λ⅄¡¿˙", "aceefgghiijkllmrtvwyACEFGGJKLLPRTTUVY!?.", strict=True))
_UPRIGHT = str.maketrans(_TURNED | dict(zip("qpudbnWM,'", "bdnpquMW',", strict=True)))
_SURELY_TURNED = re.compile("[ɐɔǝɟƃᵷɥᴉɾʞꞁɯɹʇʌʍʎ∀ƆƎℲ⅁⋊˥⅂Ԁᴚ┴⊥∩⅄]")
_UNKNOWN_SURPRISE = 12.0


class Decoration:
    """Tells decoration from text by which reading gives likelier words, given each word's Zipf frequency."""

    def __init__(self, frequency: Callable[[str], float | None]) -> None:
        self._frequency = frequency

    def chunks(self, text: str) -> list[Word] | None:
        """Return the text's chunks in reading order, or None if they are simply what white space separates."""
        if text.isascii() and not _has_spaced_tags(text):
            return None
        bare, ornaments = _without_ornaments(text)
        turned = _SURELY_TURNED.search(text)
        if not (ornaments or turned or _has_spaced_tags(text)):
            return None
        chunks = [Word(match[0], *match.span()) for match in _CHUNK.finditer(bare)]
        strewn = [Word(symbol, *span) for symbol, span in ornaments.items()]
        return (self._turn_upright(chunks) if turned else chunks) + strewn

    def chunk_texts(self, text: str) -> list[str]:
        """Return the chunks in reading order, where no offsets are needed."""
        if text.isascii():
            return _CHUNK.findall(text) if _has_spaced_tags(text) else text.split()
        if _SURELY_TURNED.search(text):
            return [chunk.text for chunk in self.chunks(text) or ()]
        bare, ornaments = _without_ornaments(text)
        has_tags = ("<" in text or "[" in text) if ornaments else _has_spaced_tags(text)
        return [*(_CHUNK.findall(bare) if has_tags else bare.split()), *ornaments]

    def split(self, chunk: str, split: Split) -> list[Word]:
        """`split` a chunk without its markup."""
        if not (markup := self.markup(chunk)):
            return split(chunk)
        words = split_rewritten(chunk, [(match, " " if match["block"] else "") for match in markup], split)
        for match in markup:
            if kept := "attributes" if match["attributes"] else "ornament" if match["ornament"] else None:
                words += shifted(split(match[kept]), match.start(kept))
        return words

    def bare(self, text: str) -> str:
        """Return a text as it reads, where no offsets are needed."""
        chunks = self.chunk_texts(text)
        if not _MAYBE_MARKUP.search(text) and chunks == text.split():
            return text
        return " ".join(chunk if chunk.isalnum() else self._bare_chunk(chunk) for chunk in chunks)

    def _bare_chunk(self, chunk: str) -> str:
        return " ".join(word.text for word in self.split(chunk, lambda part: [Word(part, 0, len(part))] * bool(part)))

    def markup(self, chunk: str) -> list[re.Match[str]]:
        """Return the tags and codes in one chunk."""
        if not _MAYBE_MARKUP.search(chunk):
            return []
        found = list(_ANY.finditer(chunk))
        certain = [match for match in found if not match["doubtful"]]
        # A closing mark with no opening one is a starred-out letter or part of a name.
        opened = any(match["mark"] or match[0][0] not in "*_`|" for match in found if match["doubtful"])
        if not opened or "://" in chunk:
            return certain
        better = self._surprise(_ANY.sub("", chunk)) < self._surprise(_CERTAIN.sub("", chunk))
        return found if better else certain

    def _surprise(self, text: str) -> float:
        """Return -log10 of the words' probability. A longer unknown word is the less likely."""
        words = _LETTERS.findall(text.lower())
        return sum(9 - zipf if (zipf := self._frequency(word)) else _UNKNOWN_SURPRISE + len(word) for word in words)

    def _turn_upright(self, chunks: list[Word]) -> list[Word]:
        upright = [chunk._replace(text=chunk.text[::-1].translate(_UPRIGHT)) for chunk in chunks]
        gains = [self._surprise(old.text) - self._surprise(new.text) for old, new in zip(chunks, upright, strict=True)]
        result = list(chunks)
        for start, end in _turned_runs(chunks, gains):
            result[start:end] = reversed(upright[start:end])
        return result


def _has_spaced_tags(text: str) -> bool:
    return "=" in text and _CERTAIN.search(text) is not None


def _without_ornaments(text: str) -> tuple[str, dict[str, tuple[int, int]]]:
    """Return a text with spaces for the symbols that are strewn between its words, and where each last stood."""
    ornaments = {}

    def blanked(run: re.Match[str]) -> str:
        def blank(symbol: re.Match[str]) -> str:
            ornaments[symbol[0]] = run.start() + symbol.start(), run.start() + symbol.end()
            return " " * len(symbol[0])

        return _ORNAMENT.sub(blank, run[0])

    return _INTERLEAVED.sub(blanked, text), ornaments


def undecorated(text: str, start: int, end: int) -> list[tuple[int, int]]:
    """Split the span of a word where markup or an ornament interrupts it."""
    span = text[start:end]
    if span.isalnum() or "://" in span:
        return [(start, end)]
    edges = [start, *(start + edge for match in _INSIDE.finditer(span) for edge in match.span()), end]
    parts = [(first, last) for first, last in zip(edges[::2], edges[1::2], strict=True) if text[first:last].strip()]
    return parts or [(start, end)]


def _turned_runs(chunks: list[Word], gains: list[float]) -> Iterator[tuple[int, int]]:
    """Yield the stretches of chunks that hold a turned letter and read better turned."""
    sure = [_SURELY_TURNED.search(chunk.text) is not None for chunk in chunks]
    start = 0
    for end in range(len(chunks) + 1):
        # "os" and "dn" have no turned letter, so a stretch goes on until a chunk reads worse turned.
        if end == len(chunks) or (gains[end] < 0 and not sure[end]):
            if any(sure[start:end]) and sum(gains[start:end]) > 0:
                yield start, end
            start = end + 1
