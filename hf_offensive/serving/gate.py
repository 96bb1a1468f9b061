"""What every request passes: the key, room in the queue, the size of its body, and the metrics."""

import asyncio
import hmac
import time
from collections.abc import Collection

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hf_offensive.serving.batching import FAST_LANE
from hf_offensive.serving.exchange import Exchange, cannot_reconnect
from hf_offensive.serving.metrics import Metrics
from hf_offensive.serving.perspective import batch
from hf_offensive.serving.plans import SMALL_BODY, Call
from hf_offensive.serving.protocols import PROTOCOLS, error_reply
from hf_offensive.serving.replies import RefusalError, Reply, overloaded
from hf_offensive.serving.service import Service
from hf_offensive.serving.settings import ServerSettings
from hf_offensive.serving.side import Side

_LARGEST_BODIES_HELD = 16
_FEWEST_BYTES_HELD = 2**25
_SHED_A_SECOND = 1000
_LONGEST_SHED_SECONDS = 1.5


def _wrong_key() -> RefusalError:
    return RefusalError(401, "The API key is missing or wrong. Send it as a Bearer token, or as ?key=.")


class Gate:
    """ASGI middleware that answers the judging routes itself. A framework would parse a large body in this process."""

    def __init__(
        self,
        app: ASGIApp,
        *,
        settings: ServerSettings,
        service: Service,
        side: Side,
        metrics: Metrics,
        private_paths: Collection[str],
    ) -> None:
        self._app, self._service, self._side, self._metrics, self._private = app, service, side, metrics, private_paths
        self._key = (settings.api_key or "").encode()
        self._body_limit = settings.max_body_bytes
        self._free_bytes = max(_LARGEST_BODIES_HELD * self._body_limit, _FEWEST_BYTES_HELD)
        self._next_shed = 0.0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        exchange = Exchange(scope, receive, send)
        if scope["method"] == "POST" and exchange.path in PROTOCOLS:
            return await self._judge(exchange)
        if exchange.path in self._private and not self._admits(exchange):
            return await exchange.reply(error_reply(exchange.path, _wrong_key()))

        async def send_and_close(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], (b"connection", b"close")]
            await send(message)

        await self._app(scope, receive, send_and_close if cannot_reconnect(scope) else send)

    def _admits(self, exchange: Exchange) -> bool:
        return not self._key or exchange.has_key(self._key)

    async def _judge(self, exchange: Exchange) -> None:
        started = time.perf_counter()
        chunks: list[bytes] = []
        try:
            reply = await self._answer(exchange, chunks)
        except Exception as error:
            reply = error_reply(exchange.path, error)
        except asyncio.CancelledError:
            stopping = RefusalError(503, "The server is stopping. Try again shortly.")
            return await exchange.reply(error_reply(exchange.path, stopping))
        finally:
            self._free_bytes += sum(map(len, chunks))
            chunks.clear()
        if reply.status == 503:
            await self._pace_shedding()
        self._metrics.count(exchange.path, reply, time.perf_counter() - started)
        await exchange.reply(reply)

    async def _answer(self, exchange: Exchange, chunks: list[bytes]) -> Reply:
        admitted = self._admits(exchange)
        if not admitted and exchange.path != batch.PATH:
            raise _wrong_key()
        # Before reading, so that shedding costs far less than serving.
        if self._service.lanes[FAST_LANE].full:
            raise overloaded()
        body = await self._body(exchange, chunks, admitted)
        content_type = exchange.headers.get(b"content-type", b"").decode("latin-1")
        return await exchange.while_connected(self._reply(Call(exchange.path, exchange.query, content_type, body)))

    async def _reply(self, call: Call) -> Reply:
        return await self._service.answer_if_light(call) or await self._side.answer(call)

    async def _body(self, exchange: Exchange, chunks: list[bytes], admitted: bool) -> bytes:
        """Read into `chunks`, which count against the bytes that may be held. A batch's key is near its start."""
        self._check_size(int(exchange.headers.get(b"content-length", 0)))
        size = 0
        async for chunk in exchange.chunks():
            chunks.append(chunk)
            size, self._free_bytes = size + len(chunk), self._free_bytes - len(chunk)
            self._check_size(size)
            if size > SMALL_BODY:
                admitted = admitted or self._check_batch_key(chunks)
                if self._free_bytes < 0:
                    raise overloaded()
        if not admitted:
            self._check_batch_key(chunks)
        chunks[:] = [b"".join(chunks)]
        return chunks[0]

    def _check_size(self, size: int) -> None:
        if size > self._body_limit:
            raise RefusalError(413, f"The request is too large. The limit is {self._body_limit:,} bytes.")

    def _check_batch_key(self, chunks: list[bytes]) -> bool:
        if not hmac.compare_digest(batch.first_key(b"".join(chunks)), self._key):
            raise _wrong_key()
        return True

    async def _pace_shedding(self) -> None:
        """Clients that retry at once would take all the time that there is for serving. A few are refused at once."""
        now = time.monotonic()
        self._next_shed = min(max(self._next_shed + 1 / _SHED_A_SECOND, now), now + _LONGEST_SHED_SECONDS)
        await asyncio.sleep(self._next_shed - now)
