"""The SyLSTM paper's six preprocessing steps, and the undoing of disguised spelling."""

import re
import unicodedata
from typing import Any

from .decoration import Decoration
from .normalization import ENTITY, ESCAPED, SHORT_LINK, Normalizer, spaced_phrases, unescape
from .spelling import ELONGATION, LONGEST_WORD, Speller
from .words import Word, spread

EMOJI_DECORATION = dict.fromkeys([0xFE0F, *range(0x1F3FB, 0x1F400)])
"""Skin tones and the emoji selector, which are dropped: no score should depend on a skin tone."""

_DECORATED = r"[^\x00-\x7f][\ufe0f\U0001f3fb-\U0001f3ff]?"
_INVISIBLE = {"Mn", "Me", "Cf", "Cc", "Cs"}
_MOUTHS = {
    "smiley face": ")]}",
    "sad face": "([{",
    "laughing face": "D",
    "playful face": "Pp",
    "surprised face": "Oo",
    "unsure face": "/\\|",
    "kissing face": "*",
}
_EMOTICONS = {eyes + nose + mouth: name for name, mouths in _MOUTHS.items() for mouth in mouths
              for eyes in ":;=" for nose in ("", "-", "'")}  # fmt: skip
_EMOTICONS |= {"<3": "heart", "</3": "broken heart", "^_^": "smiley face", "-_-": "annoyed face"}
_TOKEN = re.compile(
    r"""(?P<url>(?i:https?://|www\.)\S+)
    |(?P<mention>(?<![^\W_])@\w+)
    |(?P<hashtag>\#\w+)
    |(?P<word>\$*+[^\W_]++(?:[@$!|']{1,3}[^\W_]++)*+[@$]*+)
    |(?P<emoticon>[:;=][-']?[)\]}(\[{DPpOo/\\|*]|</?3|\^_\^|-_-)(?![\w/])\)*
    |(?P<mark>[^\s_])(?P=mark)*""",
    re.VERBOSE,
)
_MAYBE_DISGUISED = re.compile(r"[\d@$!|]|(.)\1\1")
_INNER = re.compile(r"[^\W_]+(?:'[^\W_]+)?|([^\s_])\1*")
_NAME_PART = re.compile(r"[A-Z]{2,}(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W_]")
_SCRIPT_RUN = re.compile(r"[\x00-\x7f]+|[^\x00-\x7f]+")
_LONGEST_REPEATED = 3
_LETTER = r"[a-z0-9$@]"
_PHRASES = spaced_phrases(_LETTER)


class SyLSTMNormalizer(Normalizer):
    """Replaces mentions and links, splits hashtags and compounds, names emoji, and shortens elongation.

    Look-alike, styled and accented letters become ASCII, and invisible characters go. With `undo_disguises`,
    leetspeak, spaced letters and decoration are read too, and the words inside a mention or a link are kept.
    """

    _odd = re.compile(
        rf"{ENTITY}|{ESCAPED}|[\x00-\x1f\x7f]|[\U0001f1e6-\U0001f1ff]+|({_DECORATED}(?:\u200d{_DECORATED}){{,3}})\1*"
    )

    def __init__(self, settings: dict[str, Any]) -> None:
        self.speller = Speller({word: zipf for zipf, words in settings["words"] for word in words.split()})
        super().__init__(settings, self.speller.frequencies)
        self._emoji: dict[str, str] = settings["emoji"]
        self._lookalikes: dict[str, str] = settings["lookalikes"]
        self._undo_disguises: bool = settings["undo_disguises"]
        self._phrases = _PHRASES if self._undo_disguises else None
        self.decoration = Decoration(self.speller.frequencies.get) if self._undo_disguises else None

    def _rewrite_odd(self, match: re.Match[str]) -> str:
        if match[0][0] in "&%":
            return "".join(map(self._fold, unescape(match[0])))
        once = (match[1] or match[0]).translate(EMOJI_DECORATION)
        if once in self._emoji:
            return f" {self._emoji[once]} "
        flags = [self._emoji.get(once[index : index + 2], "") for index in range(0, len(once), 2)]
        if not match[1] and all(flags):
            return f" {' '.join(dict.fromkeys(flags))} "
        folded = "".join(map(self._fold, once))
        # One character can stand for a whole phrase, and saying it again adds nothing.
        return folded if len(folded) > _LONGEST_REPEATED else folded * (match[0].count(match[1]) if match[1] else 1)

    def _fold(self, character: str) -> str:
        if character in self._emoji:
            return f" {self._emoji[character]} "
        if character in self._lookalikes:
            return self._lookalikes[character]
        parts = unicodedata.normalize("NFKD", character)
        visible = (part for part in parts if unicodedata.category(part) not in _INVISIBLE)
        return "".join(self._lookalikes.get(part, part) for part in visible)

    def _split(self, chunk: str) -> list[Word]:
        return [word for match in _TOKEN.finditer(chunk) for word in spread(self._token(match), *match.span())]

    def _cleaned_part(self, part: str) -> str:
        words: list[str] = []
        for match in _TOKEN.finditer(part):
            words += self._token(match)
        return " ".join(words)

    def _token(self, match: re.Match[str]) -> list[str]:
        text = match[0]
        match match.lastgroup:
            case "word":
                return self._word(text)
            case "mark":
                return [text[:2]]
            case "hashtag":
                return ["#", *self._name(text[1:])]
            case "mention":
                return self._mention(text[1:])
            case "url":
                return self._link(text)
        return _EMOTICONS[match["emoticon"]].split()

    def _word(self, word: str) -> list[str]:
        lower = word.lower()
        if lower in self.speller.frequencies:
            return [lower]
        if not word.isascii() and len(runs := _SCRIPT_RUN.findall(word)) > 1:
            return self._mixed_word(runs)
        if self._undo_disguises and _MAYBE_DISGUISED.search(lower) and (reading := self.speller.read_disguised(word)):
            return reading
        if not word.isalnum() and len(inner := [match[0] for match in _INNER.finditer(word)]) > 1:
            return [part for text in inner for part in (self._word(text) if text[0].isalnum() else [text[:2]])]
        short = ELONGATION.sub(r"\1\1", lower)
        if len(short) > LONGEST_WORD:
            return self.speller.segment(short)
        return [short] if short in self.speller.frequencies else self.speller.read(short) or [short]

    def _mixed_word(self, runs: list[str]) -> list[str]:
        """Set other scripts' letters apart, because one unknown letter would make the whole word unknown."""
        latin = [run for run in runs if run.isascii()]
        if self.speller.is_common(whole := "".join(latin).lower()):
            return [whole, *(run for run in runs if not run.isascii())]
        return [word for run in runs for word in self._word(run)]

    def _name(self, name: str) -> list[str]:
        """Split a hashtag or a handle at underscores, capitals and digits, unless those are part of a disguise."""
        words: list[str] = []
        for piece in filter(None, name.split("_")):
            if piece.lower() in self.speller.frequencies:
                words.append(piece.lower())
            elif self._undo_disguises and not piece.isalpha() and (reading := self.speller.read_disguised(piece)):
                words += reading
            else:
                parts = _NAME_PART.findall(piece)
                # Alternating capitals mark no word boundaries.
                parts = [piece] if piece.isalpha() and len(piece) < 2.5 * len(parts) else parts
                words += [word for part in parts for word in self._word(part)]
        return words

    def _mention(self, handle: str) -> list[str]:
        lower = handle.lower()
        if not self._undo_disguises or lower == "user":
            return ["@user"]
        if lower not in self.speller.frequencies or len(lower) < 3:
            # Many handles split into words once an "a" is put before them, but hardly any starts with a double letter.
            reading = self.speller.read_disguised(f"@{handle}", compound=lower[0] == lower[1:2])
            if reading and reading[0] != "a":
                return reading
        return ["@user", *self._name(handle)]

    def _link(self, link: str) -> list[str]:
        if not self._undo_disguises or SHORT_LINK.fullmatch(link):
            return ["url"]
        pieces = re.findall(r"[^\W_]+", re.sub(r"(?i)^(?:https?://)?(?:www\.)?", " ", unescape(link)))
        return ["url", *(word for piece in pieces for word in self._name(piece) if len(word) > 1 and word.isalpha())]

    def _rewrite_phrase(self, match: re.Match[str]) -> str:
        if match[0].startswith(" @user"):
            return " @user"
        letters = "".join(re.findall(_LETTER, match[0]))
        if len(letters) > LONGEST_WORD and letters.isalpha():
            reading: list[str] | None = self.speller.segment(letters)
        elif len(letters) > 3 and letters in self.speller.frequencies and not self.speller.is_common(letters[1:]):
            reading = [letters]
        else:
            reading = self.speller.read_disguised(letters) if len(letters) > 2 else None
        # "a" and "I" are words, so a run of letters may have swallowed one.
        if not reading and len(letters) > 3 and letters[0] in "ai" and letters[1:] in self.speller.frequencies:
            reading = [letters[0], letters[1:]]
        return " " + " ".join(reading) if reading else match[0]
