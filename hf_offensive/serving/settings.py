"""The server's settings and limits."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class ServerSettings:
    model: str | None = None
    device: str = "cpu"
    api_key: str | None = field(default=None, repr=False)
    workers: int = 1
    max_body_bytes: int = 2**21
    max_texts: int = 1000
    max_queue: int = 256
