"""Replies, and refusals that each protocol puts in its own shape."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple


class Tally(NamedTuple):
    """How many texts got one decision. `label` is the one that decided, and `flagged` has them all."""

    policy: str
    language: str
    decision: str
    label: str
    flagged: Sequence[str]
    texts: int


class Reply(NamedTuple):
    body: bytes
    status: int = 200
    content_type: str = "application/json"
    tallies: Sequence[Tally] = ()


class RefusalError(Exception):
    """A request that will not be served. `details` adds protocol-specific fields."""

    def __init__(self, status: int, message: str, **details: Any) -> None:
        super().__init__(message)
        self.status, self.message, self.details = status, message, details


def overloaded() -> RefusalError:
    return RefusalError(503, "The server is overloaded. Try again shortly.")


_ENCODER = json.JSONEncoder(separators=(",", ":"))


def json_reply(content: Any, status: int = 200, *, large: bool = False) -> Reply:
    """Reply in ASCII JSON, which can hold even a lone surrogate from the request.

    Args:
        large: Write it piece by piece, so that other threads can run meanwhile.
    """
    return Reply(("".join(_ENCODER.iterencode(content)) if large else _ENCODER.encode(content)).encode(), status)
