"""What every request passes first: the key, room in the queue, the size of its body, and the metrics."""

import hmac
import logging
import time
import traceback
from collections.abc import Callable, Collection

from prometheus_client import CollectorRegistry, Counter, Histogram
from starlette.requests import HTTPConnection
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hf_offensive.serving.replies import RefusalError
from hf_offensive.serving.settings import ServerSettings

logger = logging.getLogger(__name__)


class Gate:
    """Plain ASGI middleware, because Starlette's own base class costs more than scoring a tweet does."""

    def __init__(
        self,
        app: ASGIApp,
        *,
        settings: ServerSettings,
        refuse: Callable[[str, RefusalError], Response],
        check_room: Callable[[], None],
        measured_paths: Collection[str],
        registry: CollectorRegistry,
    ) -> None:
        self._app, self._settings, self._refuse, self._measured = app, settings, refuse, measured_paths
        self._check_room = check_room
        self._requests = Counter("hf_offensive_requests", "Requests.", ["route", "status"], registry=registry)
        self._seconds = Histogram("hf_offensive_request_seconds", "Time to reply.", ["route"], registry=registry)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started, path, posted = time.perf_counter(), scope["path"], scope["method"] == "POST"

        async def measured_send(message: Message) -> None:
            if posted and message["type"] == "http.response.start" and path in self._measured:
                self._requests.labels(path, message["status"]).inc()
                self._seconds.labels(path).observe(time.perf_counter() - started)
            await send(message)

        try:
            if self._settings.api_key and (posted or path == "/metrics"):
                self._check_key(HTTPConnection(scope), self._settings.api_key)
            if posted:
                # Before parsing too, so that shedding costs far less than serving.
                self._check_room()
                receive = await self._json_body(scope, receive)
            await self._app(scope, receive, measured_send)
        except RefusalError as refusal:
            await self._refuse(path, refusal)(scope, receive, measured_send)
        except Exception as error:
            # Not its message, which could quote the text.
            logger.error("%s\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
            await self._refuse(path, RefusalError(500, "The server failed."))(scope, receive, measured_send)

    @staticmethod
    def _check_key(connection: HTTPConnection, key: str) -> None:
        scheme, _, token = connection.headers.get("authorization", "").partition(" ")
        offered = [token.strip() if scheme.lower() == "bearer" else "", connection.headers.get("x-goog-api-key", "")]
        if not any(
            hmac.compare_digest(one.encode(), key.encode())
            for one in [*offered, connection.query_params.get("key", "")]
        ):
            raise RefusalError(401, "The API key is missing or wrong. Send it as a Bearer token, or as ?key=.")

    async def _json_body(self, scope: Scope, receive: Receive) -> Receive:
        """Read the body up to the limit, and label it as JSON, since many clients send no content type."""
        limit = self._settings.max_body_bytes
        headers = dict(scope["headers"]) | {b"content-type": b"application/json"}
        scope["headers"] = list(headers.items())
        body, more = bytearray(), True
        while more and max(len(body), int(headers.get(b"content-length", 0))) <= limit:
            message = await receive()
            body += message.get("body", b"")
            more = message.get("more_body", False)
        if more or len(body) > limit:
            raise RefusalError(413, f"The request is too large. The limit is {limit:,} bytes.")

        async def replay() -> Message:
            return {"type": "http.request", "body": bytes(body)}

        return replay
