"""Naming a text's language, and picking the models that read it."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from hf_offensive.errors import InputError
from hf_offensive.inference.checkpoint import PRETRAINED
from hf_offensive.inference.description import Description
from hf_offensive.inference.ignoring import overwritten
from hf_offensive.models.language import LANGUAGES_FILE, LanguageIdentifier
from hf_offensive.models.language_weighing import ENGLISH, Languages
from hf_offensive.models.language_words import UNKNOWN
from hf_offensive.models.normalization import pieces

_ROUTES_REMEMBERED = 1024
_LANGUAGE_TAG = re.compile(r"([a-z]{2,3})(?:[-_][a-z0-9]{1,8})*")


@cache
def language_identifier() -> LanguageIdentifier:
    return LanguageIdentifier(PRETRAINED / LANGUAGES_FILE)


def language_code(tag: str) -> str:
    """Return the language of a tag such as "de" or "pt-BR"."""
    if not isinstance(tag, str) or not (match := _LANGUAGE_TAG.fullmatch(tag.strip().lower())):
        raise InputError(f'The language must be an ISO 639-1 code such as "de", not {tag!r:.40}.')
    return match[1]


class Route(NamedTuple):
    """Where a text goes.

    Attributes:
        language: Its main language, or None if that is unknown or was not looked for.
        readers: The index of each model that reads it, with the language that it reads. Empty if none reads the main.
        unread: A language in the text that no model reads.
    """

    language: str | None
    readers: tuple[tuple[int, str | None], ...]
    unread: str | None = None


class Router:
    """Each language in a text goes to the first model that reads it."""

    def __init__(self, descriptions: Sequence[Description]) -> None:
        self._descriptions = descriptions
        self._planned = lru_cache(_ROUTES_REMEMBERED)(self._plan)
        # A first model that takes any text leaves nothing to choose.
        self._identifier = None if descriptions[0].languages is None else language_identifier()
        self._reads_english = any(description.reads("en") for description in descriptions)

    def route(self, text: str, stated: str | None = None) -> Route:
        if stated:
            languages = Languages(stated)
        elif self._identifier is None:
            return _ANY_LANGUAGE
        else:
            languages = self._identifier.identify(text)
            if not self._reads_english and languages == ENGLISH and not self._identifier.shows_english(text):
                return _ANY_LANGUAGE
        return self._planned(languages)

    def share(self, text: str, route: Route, model: int) -> str:
        """Return a mixed text with spaces in place of what `model`, which is not its main reader, need not read."""
        needless: list[tuple[int, int]] = []
        for start, piece in pieces(text):
            own = route if len(piece) == len(text) else self.route(piece)
            if model not in dict(own.readers):
                needless.append((start, start + len(piece)))
            elif self._identifier and own.language == "en" and own.readers[0][0] != model:
                needless += [(start + first, start + last) for first, last in self._identifier.plain_stretches(piece)]
        return overwritten(text, needless, " ")

    def _reader(self, language: str) -> int | None:
        for index, description in enumerate(self._descriptions):
            if description.reads(language):
                return index
            # A language that the identifier has no words of can only come back as unknown.
            if language == UNKNOWN and not set(description.languages or ()) <= language_identifier().table.codes:
                return index
        return None

    def _plan(self, languages: Languages) -> Route:
        main = None if languages.main == UNKNOWN else languages.main
        first = self._reader(languages.main)
        if first is None:
            return Route(main, (), languages.main)
        readers, unread = {first: main}, None
        for other in languages.others:
            if (reader := self._reader(other)) is not None:
                readers.setdefault(reader, other)
            # English words are everywhere, and their presence does not make a text unreadable.
            elif other != "en":
                unread = other
        return Route(main, tuple(readers.items()), unread)


_ANY_LANGUAGE = Route(None, ((0, None),))
