"""The heaviest requests of each kind that the server's default limits admit."""

import json
import random
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from hf_offensive.serving.perspective import analyze, batch
from hf_offensive.serving.settings import ServerSettings

_ROOM = min(ServerSettings.max_body_bytes, 2_000_000) - 1000
_TEXTS = ServerSettings.max_texts


class Heavy(NamedTuple):
    name: str
    path: str
    body: bytes
    content_type: str = "application/json"


def _json(value: Any) -> bytes:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode()


def _filled(unit: str, size: int = _ROOM) -> str:
    """Repeat `unit` until it takes `size` bytes in JSON."""
    unit = re.sub(r"[\"\\\x00-\x1f]", " ", unit)
    return (unit.encode() * (size // len(unit.encode()) + 1))[:size].decode(errors="ignore")


def _batch(comments: Sequence[dict[str, str]], **more: Any) -> tuple[bytes, str]:
    request = {"requestedAttributes": dict.fromkeys(analyze.ATTRIBUTES), "dropUnsupportedAttributes": True, **more}
    head = f"--part\nContent-ID: <a + 1>\n\nPOST {analyze.PATH} HTTP/1.1\n\n".encode()
    parts = (head + _json(request | {"comment": comment}) + b"\n" for comment in comments)
    return b"".join(parts) + b"--part--", "multipart/mixed; boundary=part"


def heavy_requests(prose: str, foreign: str) -> Iterator[Heavy]:
    def native(name: str, texts: Sequence[Any], **options: bool) -> Heavy:
        return Heavy(name, "/v1/predict", _json({"texts": texts, **options}))

    draw: Callable[..., list[str]] = random.Random(0).choices
    everything = {"explain": True, "mask": True, "tree": True}
    yield native("2 MB of prose", [_filled(prose)])
    yield native("2 MB of insults, explained and masked", [_filled("you fucking idiot. ")], **everything)
    yield native("1,000 texts, explained and masked", [_filled(prose, _ROOM // _TEXTS - 9)] * _TEXTS, **everything)
    yield native("2 MB of U+FDFA", [_filled("\ufdfa")])
    yield native("2 MB of unseen words", ["".join(draw("abcdefghijklmnopqrstuvwxyz0@$     ", k=_ROOM))])
    yield native("2 MB of another language", [_filled(foreign)])
    yield native("A million integers", [1] * (_ROOM // 2))
    yield native("Two thirds of a million lists", [[[]] * (_ROOM // 3)])
    sentences = [{"text": "a. " * (batch.MAX_SENTENCES // 4)}] * 4
    yield Heavy("A batch of 20,000 sentences", batch.PATH, *_batch(sentences, spanAnnotations=True))
    yield Heavy("A batch of broken HTML", batch.PATH, *_batch([{"text": _filled("<a ", 20_000), "type": "HTML"}] * 95))
