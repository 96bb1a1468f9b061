"""One HTTP request and its reply, over ASGI."""

import asyncio
import hmac
from collections.abc import AsyncIterator, Awaitable
from contextlib import suppress
from urllib.parse import parse_qsl

from starlette.types import Receive, Scope, Send

from hf_offensive.serving.replies import RefusalError, Reply

BODY_SECONDS = 30
# Most requests are answered before it is worth watching whether their client has left.
_WATCH_AFTER_SECONDS = 0.05
_HEADERS = {401: [(b"www-authenticate", b'Bearer realm="hf-offensive"')], 503: [(b"retry-after", b"1")]}


def _client_left() -> RefusalError:
    return RefusalError(499, "The client closed the connection.")


def cannot_reconnect(scope: Scope) -> bool:
    """Google's Python client fails on a connection that was closed while idle, but not on one that it saw close."""
    return any(
        name == b"x-goog-api-client" or (name == b"user-agent" and b"httplib2" in value)
        for name, value in scope["headers"]
    )


class Exchange:
    def __init__(self, scope: Scope, receive: Receive, send: Send) -> None:
        self._scope, self._receive, self._send = scope, receive, send
        self.path: str = scope["path"]
        self.headers: dict[bytes, bytes] = dict(scope["headers"])
        query = scope["query_string"]
        self.query = dict(parse_qsl(query.decode("latin-1"), keep_blank_values=True)) if query else {}
        self._query_key = self.query.pop("key", "")
        self._more_body = True

    def has_key(self, key: bytes) -> bool:
        scheme, _, token = self.headers.get(b"authorization", b"").partition(b" ")
        bearer = token if scheme.lower() == b"bearer" else b""
        offered = (bearer, self.headers.get(b"x-goog-api-key", b""), self._query_key.encode())
        return any(hmac.compare_digest(one.strip(), key) for one in offered)

    async def chunks(self) -> AsyncIterator[bytes]:
        """Yield what has not yet been read of the body."""
        deadline = asyncio.get_running_loop().time() + BODY_SECONDS
        while self._more_body:
            try:
                async with asyncio.timeout_at(deadline):
                    message = await self._receive()
            except TimeoutError:
                self._more_body = False
                raise RefusalError(408, f"The request's body did not arrive within {BODY_SECONDS} seconds.") from None
            self._more_body = message.get("more_body", False)
            if message["type"] == "http.disconnect":
                raise _client_left()
            yield message.get("body", b"")

    async def while_connected(self, work: Awaitable[Reply]) -> Reply:
        """Wait for `work`, and cancel it if the client leaves. The body must have been read."""
        watchers: list[asyncio.Task[None]] = []

        async def watch() -> None:
            await self._receive()
            limit.reschedule(0)

        loop = asyncio.get_running_loop()
        timer = loop.call_later(_WATCH_AFTER_SECONDS, lambda: watchers.append(loop.create_task(watch())))
        try:
            async with asyncio.timeout(None) as limit:
                return await work
        except TimeoutError:
            raise _client_left() from None
        finally:
            timer.cancel()
            for watcher in watchers:
                watcher.cancel()

    async def reply(self, reply: Reply) -> None:
        headers = [(b"content-type", reply.content_type.encode()), (b"content-length", b"%d" % len(reply.body))]
        headers += _HEADERS.get(reply.status, ())
        if reply.status == 408 or cannot_reconnect(self._scope):
            headers.append((b"connection", b"close"))
            # A client that is still sending would see the connection break, and not the reply.
            with suppress(RefusalError):
                async for _ in self.chunks():
                    pass
        await self._send({"type": "http.response.start", "status": reply.status, "headers": headers})
        await self._send({"type": "http.response.body", "body": reply.body})
