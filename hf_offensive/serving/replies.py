"""Replies, and refusals that each protocol puts in its own shape."""

import json
from typing import Any

from starlette.responses import Response


class RefusalError(Exception):
    """A request that will not be served. `details` adds protocol-specific fields."""

    def __init__(self, status: int, message: str, **details: Any) -> None:
        super().__init__(message)
        self.status, self.message, self.details = status, message, details


def json_reply(content: Any, status: int = 200) -> Response:
    """Reply in ASCII JSON, which can hold even a lone surrogate from the request."""
    headers = {503: {"Retry-After": "1"}, 401: {"WWW-Authenticate": "Bearer"}}.get(status)
    return Response(json.dumps(content, separators=(",", ":")), status, headers, "application/json")
