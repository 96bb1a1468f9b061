"""Starring out swear words, slurs and a policy's blocked terms."""

from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

from hf_offensive.inference.ignoring import Range, overwritten
from hf_offensive.inference.reading import language_identifier
from hf_offensive.inference.terms import Match, Terms
from hf_offensive.models.decoration import undecorated
from hf_offensive.models.words import CHUNK

WORD_LISTS = Path(__file__).parent / "assets/swearing"
_KINDS = {"?": "doubtful", "=": "innocent", "~": "insult"}


def read_word_list(language: str) -> Iterator[tuple[str, str]]:
    """Yield each entry with its kind. The folder's README has the format."""
    path = WORD_LISTS / f"{language}.txt"
    for line in path.read_text("utf-8").splitlines() if path.exists() else ():
        for entry in filter(None, map(str.strip, line.partition("#")[0].split(","))):
            yield (entry[1:], _KINDS[entry[0]]) if entry[0] in _KINDS else (entry, "swearing")


@cache
def swear_words(language: str) -> Terms | None:
    entries = {term: kind for term, kind in read_word_list(language) if kind != "insult"}
    words = [(term, kind) for term, kind in entries.items() if "*" not in term]
    return Terms(words, [term for term in entries if "*" in term], "swearing") if words else None


def mask(text: str, language: str | None, own_terms: Terms | None, is_rude: Callable[[], bool]) -> str:
    """Return `text` with a star for each character of each such word, and nothing else changed.

    Args:
        language: The text's, if the caller knows it. English swearing is looked for in any language.
        is_rude: Whether the model finds the text rude, which settles the words that also have an innocent sense.
    """
    main, others = (language, ()) if language else language_identifier().identify(text)
    found = own_terms.find(text) if own_terms else []
    for code in dict.fromkeys([main, *others, "en"]):
        matches = terms.find(text) if (terms := swear_words(code)) else []
        # An English swear word can be an ordinary word of the text's own language, as "tard" is in French.
        borrowed = code == "en" != main
        found += [one._replace(kind="doubtful") if borrowed and one.kind == "swearing" else one for one in matches]
    kinds = {"swearing", "block"}
    if any(match.kind == "doubtful" for match in found) and is_rude():
        kinds.add("doubtful")
    allowed = {position for match in found if match.kind == "allow" for position in range(match.start, match.end)}
    wanted = (match for match in found if match.kind in kinds and match.start not in allowed)
    starred = (part for match in wanted for part in _letters(text, match))
    return overwritten(text, starred, "*")


def _letters(text: str, match: Match) -> Iterator[Range]:
    """Yield the parts of a match that are neither white space nor decoration."""
    for start, end in undecorated(text, match.start, match.end):
        yield from (chunk.span() for chunk in CHUNK.finditer(text, start, end))
