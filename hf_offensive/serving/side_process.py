"""The side process. It reads calls from its input until that ends, and writes each reply when it is ready."""

import asyncio
import json
import os
import signal
import sys
from pathlib import Path
from threading import Thread
from typing import Any, BinaryIO

from hf_offensive.errors import USER_ERRORS, CheckpointError
from hf_offensive.inference.detector import Detector
from hf_offensive.inference.policy import Policy
from hf_offensive.serving.frames import LENGTHS, frame_head
from hf_offensive.serving.plans import Call, Site
from hf_offensive.serving.policies import Policies
from hf_offensive.serving.protocols import error_reply
from hf_offensive.serving.service import Service, quieten_collector
from hf_offensive.serving.side import fingerprints

_NICENESS = 5
# A short request waits this long for the lock each time that it needs it back from a heavy one.
_SWITCH_SECONDS = 0.0005


def _read_frame() -> tuple[Any, bytes]:
    def exactly(size: int) -> bytes:
        if len(data := sys.stdin.buffer.read(size)) < size:
            # The worker has gone, and a normal exit would wait for the lanes.
            os._exit(0)
        return data

    head_size, body_size = LENGTHS.unpack(exactly(LENGTHS.size))
    return json.loads(exactly(head_size)), exactly(body_size)


def _open_service(setup: dict[str, Any]) -> Service:
    detector = Detector.load(list(map(Path, setup["models"])), device=setup["device"], threads=setup["threads"])
    if fingerprints(detector) != setup["fingerprints"]:
        raise CheckpointError("A model's files have changed since the server started. Restart it.")
    policies = Policies(Policy(**values) for values in setup["policies"])
    return Service(Site(detector, policies, setup["max_texts"]), setup["max_queue"])


async def _serve(service: Service, replies: BinaryIO) -> None:
    loop = asyncio.get_running_loop()
    tasks: dict[int, asyncio.Task[None]] = {}

    async def answer(number: int, call: Call) -> None:
        try:
            reply = await service.answer(call)
        except Exception as error:
            reply = error_reply(call.path, error)
        head = [number, reply.status, reply.content_type, reply.tallies]
        replies.writelines([frame_head(head, reply.body), reply.body])
        replies.flush()

    def receive(head: list[Any], body: bytes) -> None:
        """A number alone withdraws that call."""
        number, *request = head
        if request:
            path, query, content_type = request
            tasks[number] = loop.create_task(answer(number, Call(path, query, content_type, body)))
            tasks[number].add_done_callback(lambda _: tasks.pop(number))
        elif number in tasks:
            tasks[number].cancel()

    def listen() -> None:
        while True:
            loop.call_soon_threadsafe(receive, *_read_frame())

    Thread(target=listen, daemon=True).start()
    await loop.create_future()


def main() -> None:
    # A signal to the whole group must leave the worker time to finish its requests.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    # Whatever a library prints must not end up among the replies.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    try:
        service = _open_service(_read_frame()[0])
    except USER_ERRORS as error:
        sys.exit(f"Error: {error}")
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    sys.setswitchinterval(_SWITCH_SECONDS)
    quieten_collector()
    asyncio.run(_serve(service, replies))


if __name__ == "__main__":
    main()
