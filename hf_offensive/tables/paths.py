"""Dotted paths into nested records, such as message.body."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from hf_offensive.tables.formats import ABSENT
from hf_offensive.tables.headers import TEXT_NAMES, matching, name_key

Keys = tuple[str, ...]

# Only these are entered unasked. Under another key, such as reply_to or author, a text is someone else's.
_WRAPPERS = TEXT_NAMES | {"data", "attributes", "fields", "payload", "event", "record", "value", "node", "source"}
_WRAPPERS |= {"snippet", "toplevelcomment", "legacy", "commit", "item"}
_DEEPEST_LISTED = 5


def follow(value: Any, keys: Sequence[str]) -> list[Any]:
    """Return every value at `keys`. A list is entered item by item, unless the key is a position. "*" is any key."""
    while keys and type(value) is dict and keys[0] in value:
        value, keys = value[keys[0]], keys[1:]
    if not keys:
        return [] if value is None or value is ABSENT else [value]
    key, rest = keys[0], keys[1:]
    if isinstance(value, list):
        if key.isdecimal():
            return follow(value[int(key)], rest) if int(key) < len(value) else []
        return [found for item in value for found in follow(item, rest if key == "*" else keys)]
    if not isinstance(value, dict):
        return []
    items = list(value.values())
    chosen = items if key == "*" else [items[index] for index in matching(list(value), key)]
    return [found for item in chosen for found in follow(item, rest)]


def items_at(value: Any, keys: Sequence[str]) -> list[Any]:
    """Return the items of every list at `keys`, and any other value there."""
    return [item for found in follow(value, keys) for item in (found if isinstance(found, list) else [found])]


def joined_pieces(cell: Any) -> str | None:
    """Return the text of a message that comes in pieces, as Telegram's do, or None if `cell` is something else."""
    if not isinstance(cell, list) or (len(cell) > 1 and all(isinstance(piece, str) for piece in cell)):
        return None
    pieces: list[Any] = [piece.get("text") if isinstance(piece, dict) and "type" in piece else piece for piece in cell]
    return "".join(pieces) if all(isinstance(piece, str) for piece in pieces) else None


def obvious_texts(pairs: Iterable[tuple[str, Any]]) -> list[Keys]:
    """Return the paths, among records' keys and values, that are named as texts are. The shallowest hide the rest."""
    level: list[tuple[Keys, Any]] = [((key,), value) for key, value in pairs]
    while level:
        named = [(keys, value) for keys, value in level if name_key(keys[-1]) in _WRAPPERS]
        wrappers = {keys for keys, value in named if isinstance(value, dict)}
        found = list(dict.fromkeys(keys for keys, _ in named if name_key(keys[-1]) in TEXT_NAMES))
        if found := [keys for keys in found if keys not in wrappers]:
            return [keys for keys in found if name_key(keys[-1]) == "text"] or found
        objects = [(keys, value) for keys, value in named if isinstance(value, dict)]
        level = [((*keys, key), inner) for keys, value in objects for key, inner in value.items()]
    return []


def leaf_paths(value: Any, path: str, depth: int = 0) -> Iterator[str]:
    """Yield the path of each plain value, for a message that lists the choices."""
    inner = [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, dict) and item]
    if not inner or depth == _DEEPEST_LISTED:
        yield path
        return
    for item in inner:
        for key, child in item.items():
            yield from leaf_paths(child, f"{path}.{key}", depth + 1)
