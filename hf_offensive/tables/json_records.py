"""JSON Lines, and the list of records in a JSON export."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from hf_offensive.errors import InputError
from hf_offensive.tables.formats import ABSENT, Contents, NoTextError, ReadOptions, numbered_lines, open_text
from hf_offensive.tables.headers import name_key
from hf_offensive.tables.paths import follow, items_at, obvious_texts

DEEPEST = 100
LARGEST_DOCUMENT = 500_000_000
"""In characters. A document is held whole, and takes several times its size in memory."""

_WHOLE = "."
# Lists under these names are parts of one message, and are never taken for the records unasked.
_PARTS = {"attachments", "embeds", "files", "blocks", "elements", "fragments", "entities", "textentities", "runs"}
_MOST_LISTED = 20
_SAMPLE_RECORDS = 1000


def _distinct(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        repeated = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise ValueError(f'an object has the key "{repeated}" twice, and one value would be lost')
    return record


_decode = json.JSONDecoder().decode
_decode_strictly = json.JSONDecoder(object_pairs_hook=_distinct).decode


def _too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(DEEPEST):
        children = (
            item.values() if isinstance(item, dict) else item for item in level if isinstance(item, dict | list)
        )
        if not (level := [child for group in children for child in group if isinstance(child, dict | list)]):
            return False
    return True


def _checked(text: str, path: Path, line: int | None = None) -> Any:
    """Parse a line or a whole file, and refuse what the later passes could not handle or would lose."""
    try:
        value = _decode_strictly(text)
        if text.count("[") + text.count("{") <= DEEPEST or not _too_deep(value):
            return value
        cause = None
    except RecursionError:
        cause = None
    except ValueError as error:
        cause = error.msg if line and isinstance(error, json.JSONDecodeError) else str(error)
    place = f"Line {line} of {path}" if line else path
    if cause:
        raise InputError(f"{place} is not JSON that can be read: {cause}.")
    raise InputError(f"{place} is nested deeper than the limit of {DEEPEST} levels.")


def _at(document: Any, path: str) -> list[Any]:
    return items_at(document, [] if path == _WHOLE else path.split("."))


def _objects(path: Path, records: Iterable[Any]) -> Iterator[dict[str, Any]]:
    for number, record in enumerate(records, start=1):
        if isinstance(record, dict):
            yield record
        elif isinstance(record, str):
            yield {"text": record}
        else:
            raise InputError(f"Record {number} of {path} is neither an object nor a string.")


def _table(path: Path, first_pass: Iterable[Any], records: Callable[[], Iterable[Any]]) -> Contents:
    keys: dict[str, Any] = {}
    count = 0
    for record in _objects(path, first_pass):
        keys.update(record)
        count += 1
    if not keys:
        raise NoTextError(f"{path} is empty.")
    columns, absent = list(keys), [ABSENT] * len(keys)
    return Contents(
        columns, lambda: (list(map(record.get, columns, absent)) for record in _objects(path, records())), length=count
    )


def _has_text(records: list[Any], options: ReadOptions) -> bool:
    pairs = [pair for record in records[:_SAMPLE_RECORDS] if isinstance(record, dict) for pair in record.items()]
    if name := options.text_column:
        return bool(follow(records[:_SAMPLE_RECORDS], [name]) or follow(records[:_SAMPLE_RECORDS], name.split(".")))
    return bool(obvious_texts(pair for pair in pairs if not _is_record_list(pair[1])))


def _is_record_list(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(item, dict) for item in value)


def _lists(objects: list[Any], options: ReadOptions, prefix: str = "") -> Iterator[tuple[str, bool]]:
    """Yield the path of each list of objects, and whether they have text. What lies inside those is part of them."""
    children: dict[str, list[Any]] = defaultdict(list)
    for parent in objects:
        for key, value in parent.items() if isinstance(parent, dict) else ():
            if isinstance(value, dict) or _is_record_list(value):
                children[key].append(value)
    for key, values in children.items():
        inner = _at(values, "*")
        is_list = any(isinstance(value, list) for value in values)
        has_text = is_list and _has_text(inner, options)
        if is_list:
            yield f"{prefix}{key}", has_text and name_key(key) not in _PARTS
        if not has_text and name_key(key) not in _PARTS:
            yield from _lists(inner, options, f"{prefix}{key}.")


def _records_path(path: Path, tops: list[Any], options: ReadOptions, *, alone: bool) -> str:
    """Return where the records are. `tops` are the outermost values, and `alone` says that the file is just one."""
    own_text = _has_text(tops, options)
    if own_text and not alone and not options.records:
        return _WHOLE
    lists = dict(_lists(tops, options))
    if options.records:
        if any(_at(top, options.records) for top in tops):
            return options.records
        choices, problem = list(lists), f'nothing at "{options.records}"'
    else:
        choices = [_WHOLE] * own_text + [name for name, has_text in lists.items() if has_text]
        if len(choices) == 1 or not (choices or (lists and alone)):
            return (choices or [_WHOLE])[0]
        problem = "text in several places" if choices else "no list of records with an obvious text"
    shown = [f"{_WHOLE} (the whole file, as one record)" if name == _WHOLE else name for name in choices or lists]
    raise (InputError if choices else NoTextError)(
        f"{path} has {problem}. Pass --records with one of these paths{'' if choices else ', and --text-column'}: "
        f"{', '.join(shown[:_MOST_LISTED]) or _WHOLE}"
    )


def read_json_lines(path: Path, options: ReadOptions) -> Contents:
    def checked() -> Iterator[Any]:
        return (_checked(line, path, number) for number, line in numbered_lines(path, options))

    tops = list(islice(checked(), _SAMPLE_RECORDS))
    where = _records_path(path, tops, options, alone=False)

    def within(values: Iterator[Any]) -> Iterator[Any]:
        return values if where == _WHOLE else (record for value in values for record in _at(value, where))

    return _table(path, within(checked()), lambda: within(_decode(line) for _, line in numbered_lines(path, options)))


def _is_json_lines(path: Path, options: ReadOptions) -> bool:
    """`datasets` and pandas write JSON Lines under the ending .json."""
    with suppress(InputError):
        first, *others = list(islice(numbered_lines(path, options), 2)) or [(1, "")]
        return bool(others) and _checked(first[1], path) is not None
    return False


def read_json(path: Path, options: ReadOptions) -> Contents:
    if _is_json_lines(path, options):
        return read_json_lines(path, options)
    with open_text(path, options) as file:
        text = file.read(LARGEST_DOCUMENT + 1) if path.stat().st_size <= LARGEST_DOCUMENT else None
    if text is None or len(text) > LARGEST_DOCUMENT:
        raise InputError(
            f"{path} is larger than the limit of {LARGEST_DOCUMENT // 10**6} MB for a .json file, which is held in "
            "memory. Convert it to JSON Lines, which may be of any size, as with: jq -c '.messages[]'"
        )
    document = _checked(text, path)
    where = _records_path(path, _at(document, _WHOLE), options, alone=isinstance(document, dict))
    records = _at(document, where)
    return _table(path, records, lambda: records)
