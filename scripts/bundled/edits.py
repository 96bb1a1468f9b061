"""Edits that may change what a text means. The teachers label the results, and so show where their boundary lies."""

import re
from collections.abc import Sequence

from scripts.bundled.identities import GROUP, draw_identity
from scripts.bundled.written import Writer

_PLURAL = re.compile(
    r"\b(?:people|friends|guys|kids|folks|fans|students|everyone|families|ladies|girls|boys|they|we|them|us|editors"
    r"|users|readers|others|members|players|liberals|conservatives|democrats|republicans|voters|americans)\b(?!['’])",
    re.I,
)
_PERSON = re.compile(
    r"(?:(?<=\bmy )|(?<=\ba )|(?<=\bthe )|(?<=\bthis )|(?<=\bour ))"
    r"(?=(?:friend|man|woman|guy|girl|boy|kid|family|mom|dad|sister|brother|son|teacher|person|editor|author)\b)",
    re.I,
)
_SOMEONE = re.compile(r"\b(?:he|she|someone|somebody|him|anyone)\b(?!['’])", re.I)
_NEGATION = re.compile(r"(?i) not\b| never\b|(?<!\bca)(?<!\bwo)(?<!\bai)n['’]t\b")
_AUXILIARY = re.compile(r"(?i)\b(?:are|is|am|was|were|should|will|would|can|could|must|do|does|did)\b(?!['’])")
_PREDICATE = re.compile(r"(?i)(?:(?<=\bare )|(?<=\bis )|(?<=\bbe )|(?<=\bso )|(?<=\bwere ))[a-z]{4,}")
_SUBJECT = re.compile(r"(?i)\b(?:he|she|you|they)(?: is| are|['’]s|['’]re)\b")


class Editor:
    """Each edit returns the text unchanged if it has nothing to work on."""

    def __init__(self, seed: int) -> None:
        self._writer = Writer(seed)
        self.draw = self._writer.draw

    def _replace_one(self, pattern: re.Pattern[str], words: str, text: str) -> str:
        if not (matches := list(pattern.finditer(text))):
            return text
        match = self.draw.choice(matches)
        return text[: match.start()] + words + text[match.end() :]

    def name_identity(self, text: str) -> str:
        identity = draw_identity(self.draw)
        edits = [(_PERSON, f"{identity.adjective} "), (_PLURAL, identity.many), (_SOMEONE, f"a {identity.one}")]
        return next((self._replace_one(pattern, words, text) for pattern, words in edits if pattern.search(text)), text)

    def remove_identity(self, text: str) -> str:
        return GROUP.sub(self._writer.fill(self.draw.choice(["{thing}", "{trade}", "people", "you", "they"])), text)

    def negate(self, text: str) -> str:
        if _NEGATION.search(text):
            return self._replace_one(_NEGATION, "", text)
        return _AUXILIARY.sub(rf"\g<0> {self.draw.choice(['not', 'not', 'not', 'never'])}", text, count=1)

    def change_predicate(self, text: str) -> str:
        slot = self.draw.choice(["bad", "beasts", "fate", "good", "assets", "kind_fate"])
        return self._replace_one(_PREDICATE, self._writer.fill(f"{{{slot}}}"), text)

    def aim_at_organisation(self, text: str) -> str:
        return self._replace_one(_SUBJECT, self._writer.fill("{outfit} is"), text)

    def crop(self, text: str) -> str:
        words = text.split()
        kept = max(3, round(len(words) * self.draw.uniform(0.3, 0.8)))
        start = self.draw.randint(0, max(len(words) - kept, 0))
        return " ".join(words[start : start + kept])

    def thin(self, text: str) -> str:
        return " ".join(word for word in text.split() if self.draw.random() > 0.2) or text

    def splice(self, text: str, others: Sequence[str]) -> str:
        """Go on with another text, from a word that both have if there is one."""
        first, second = text.split(), self.draw.choice(others).split()
        joints = [(at, second.index(word)) for at, word in enumerate(first) if at and word in second]
        end, start = self.draw.choice(joints) if joints else (len(first) // 2, len(second) // 2)
        return " ".join(first[:end] + second[start:])
