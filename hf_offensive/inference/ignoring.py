"""Finding quotations and code, in Markdown and BBCode. Whatever is left unclosed is ordinary text."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator

Range = tuple[int, int]

_QUOTED_LINE = re.compile(r"^ {,3}(?:>|&gt;)(?![!:._<]).*", re.MULTILINE)
_FENCE = re.compile(r"^ {,3}(`{3,}|~{3,})[^`\n]*$", re.MULTILINE)
_INLINE_CODE = re.compile(r"(?<![`\w])(`{1,3})(?!`)[^`]{1,2000}+\1(?!`)")


def _bbcode(text: str, name: str) -> Iterator[Range]:
    opened = []
    for tag in re.finditer(rf"(?i)\[(?:(/){name}|{name}(?:[= ][^\[\]\n]{{,200}}+)?)\]", text):
        if not tag[1]:
            opened.append(tag.start())
        elif opened:
            yield opened.pop(), tag.end()


def _quotes(text: str) -> Iterator[Range]:
    if ">" in text or "&gt;" in text:
        yield from (line.span() for line in _QUOTED_LINE.finditer(text))
    if "[/" in text:
        yield from _bbcode(text, "quote")


def _code(text: str) -> Iterator[Range]:
    if "`" in text or "~~~" in text:
        opening = None
        for fence in _FENCE.finditer(text):
            if opening is None:
                opening = fence
            elif fence[1].startswith(opening[1]):
                yield opening.start(), fence.end()
                opening = None
        yield from (code.span() for code in _INLINE_CODE.finditer(text))
    if "[/" in text:
        yield from _bbcode(text, "code")


IGNORABLE: dict[str, Callable[[str], Iterator[Range]]] = {"quotes": _quotes, "code": _code}


def without(text: str, parts: Collection[str]) -> str:
    """Return `text` with spaces in place of its quotes, its code or both."""
    return overwritten(text, (found for part in parts for found in IGNORABLE[part](text)), " ")


def overwritten(text: str, ranges: Iterable[Range], filler: str) -> str:
    """Put `filler` in place of each character in `ranges`, which may overlap. Offsets stay as they are."""
    pieces: list[str] = []
    done = 0
    for start, end in sorted(ranges):
        if end > done:
            pieces += text[done:start], filler * (end - max(start, done))
            done = end
    return "".join([*pieces, text[done:]]) if pieces else text
