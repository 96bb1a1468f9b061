"""The messages between a worker and its side process: two lengths, a JSON head, and a body that is never parsed."""

import json
from struct import Struct
from typing import Any

LENGTHS = Struct("!IQ")


def frame_head(head: Any, body: bytes) -> bytes:
    """Return all that precedes `body`."""
    encoded = json.dumps(head).encode()
    return LENGTHS.pack(len(encoded), len(body)) + encoded
