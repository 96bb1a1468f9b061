"""The server's settings and limits."""

from collections.abc import Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class ServerSettings:
    models: Sequence[str] = ()
    device: str = "cpu"
    policy: str | None = None
    policies: str | None = None
    api_key: str | None = field(default=None, repr=False)
    cors_origins: Sequence[str] = ()
    public_url: str | None = None
    workers: int = 1
    max_body_bytes: int = 2**21
    max_texts: int = 1000
    max_queue: int = 256
    shutdown_seconds: int = 8
