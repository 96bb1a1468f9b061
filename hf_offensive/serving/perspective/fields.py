"""Google's partial responses: `fields=languages,attributeScores/*(summaryScore/value)`."""

import re
from collections.abc import Sequence
from typing import Any

from hf_offensive.serving.replies import RefusalError

FieldPath = tuple[str, ...]

_LONGEST = 1000
_TERM = re.compile(r"((?:\w+|\*)(?:[/.](?:\w+|\*))*)(?:(\()|(\)*)(?:,(?!\Z)|\Z))")


def field_paths(fields: str) -> list[FieldPath]:
    """Return the path of each selected field. With no selection, that is the empty path: everything."""
    mistake = RefusalError(400, f"Invalid field selection {fields!r:.100}.")
    selection = "".join(fields.split())
    if len(selection) > _LONGEST:
        raise mistake
    paths: list[FieldPath] = []
    enclosing: list[FieldPath] = [()]
    position = 0
    while position < len(selection):
        if not (term := _TERM.match(selection, position)) or len(term[3] or "") >= len(enclosing):
            raise mistake
        (enclosing if term[2] else paths).append(enclosing[-1] + tuple(re.split("[/.]", term[1])))
        del enclosing[len(enclosing) - len(term[3] or "") :]
        position = term.end()
    if len(enclosing) > 1:
        raise mistake
    return paths or [()]


def selected(value: Any, paths: Sequence[FieldPath]) -> Any:
    if () in paths or not isinstance(value, list | dict):
        return value
    if isinstance(value, list):
        return [selected(entry, paths) for entry in value]
    below = {key: [path[1:] for path in paths if path[0] in (key, "*")] for key in value}
    return {key: selected(value[key], rest) for key, rest in below.items() if rest}
