"""The text that a reader sees in an HTML comment."""

import re
from html.parser import HTMLParser

_INSIDE_WORDS = re.compile(
    "a|abbr|b|bdi|bdo|big|cite|code|del|dfn|em|font|i|ins|kbd|mark|q|s|samp|small|span|strike|strong|sub|sup|tt|u|wbr"
)
# The parser raises on a marked section that it does not know, and reads to the end for each tag that is never closed.
_NOT_A_TAG = re.compile(r"<(?=!\[)|<(?![^<>]*>)")
_SHOWN_ATTRIBUTES = ("alt", "title")


class _TextCollector(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []
        self.captions: list[str] = []

    def handle_data(self, data: str) -> None:
        self.parts.append(data)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.handle_endtag(tag)
        self.captions += [value for name, value in attrs if value and name in _SHOWN_ATTRIBUTES]

    def handle_endtag(self, tag: str) -> None:
        if not _INSIDE_WORDS.fullmatch(tag):
            self.parts.append("\n")


def visible_text(html: str) -> str:
    collector = _TextCollector()
    collector.feed(_NOT_A_TAG.sub("&lt;", html))
    collector.close()
    # It keeps back whatever follows an unclosed <script> or <style>.
    return "\n".join(["".join(collector.parts) + collector.rawdata, *collector.captions]).strip()
