"""A worker's handle on its side process, which answers every call that is not light.

Cleaning a long text, parsing a large body and loading a model all hold the interpreter's lock. In a thread they would
delay each step of every other request, so they get an interpreter of their own.
"""

import asyncio
import json
import sys
from asyncio.subprocess import PIPE, Process
from contextlib import suppress
from itertools import count
from typing import Any

from hf_offensive.inference.checkpoint import BUNDLED_MODELS
from hf_offensive.inference.detector import Detector
from hf_offensive.serving.frames import LENGTHS, frame_head
from hf_offensive.serving.plans import LARGE_BODY, Call, Site
from hf_offensive.serving.replies import RefusalError, Reply, Tally

_COMMAND = (sys.executable, "-P", "-m", "hf_offensive.serving.side_process")
_READ_AHEAD = 2**20


def fingerprints(detector: Detector) -> list[str]:
    """Of the user's own models, whose folders could be trained into while the server runs."""
    return [checkpoint.fingerprint() for checkpoint in detector.checkpoints if checkpoint.name not in BUNDLED_MODELS]


class _Connection:
    """One side process, and the calls that it owes a reply."""

    def __init__(self, process: Process) -> None:
        assert process.stdin and process.stdout
        self._process, self._requests, self._replies = process, process.stdin, process.stdout
        self.open = True
        self.owed: dict[int, asyncio.Future[Reply]] = {}
        self.ended = asyncio.create_task(self._read_replies())

    def send(self, head: Any, body: bytes = b"") -> None:
        if not self._requests.is_closing():
            self._requests.writelines([frame_head(head, body), body])

    def kill(self) -> None:
        self.open = False
        with suppress(ProcessLookupError):
            self._process.kill()

    async def _read_replies(self) -> None:
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            while True:
                head_size, body_size = LENGTHS.unpack(await self._replies.readexactly(LENGTHS.size))
                number, status, content_type, tallies = json.loads(await self._replies.readexactly(head_size))
                body = await self._replies.readexactly(body_size)
                if (waiting := self.owed.get(number)) and not waiting.done():
                    waiting.set_result(Reply(body, status, content_type, [Tally(*tally) for tally in tallies]))
        self.open = False
        for waiting in self.owed.values():
            if not waiting.done():
                waiting.set_exception(RefusalError(503, "The process that judges such requests ended. Try again."))
        await self._process.wait()


class Side:
    """If the process ends, the next call starts another."""

    def __init__(self, site: Site, *, device: str, threads: int, max_queue: int) -> None:
        self._setup = {
            "models": [str(checkpoint.folder) for checkpoint in site.detector.checkpoints],
            "fingerprints": fingerprints(site.detector),
            "policies": site.policies.to_dicts(),
            "device": device,
            "threads": threads,
            "max_texts": site.max_texts,
            "max_queue": max_queue,
        }
        self._connection: _Connection | None = None
        self._starting = asyncio.Lock()
        self._numbers = count()

    async def start(self) -> _Connection:
        async with self._starting:
            if not (self._connection and self._connection.open):
                process = await asyncio.create_subprocess_exec(*_COMMAND, stdin=PIPE, stdout=PIPE, limit=_READ_AHEAD)
                self._connection = _Connection(process)
                self._connection.send(self._setup)
            return self._connection

    async def stop(self) -> None:
        if self._connection:
            self._connection.kill()
            await self._connection.ended

    async def answer(self, call: Call) -> Reply:
        connection, number = await self.start(), next(self._numbers)
        connection.owed[number] = asyncio.get_running_loop().create_future()
        connection.send([number, call.path, call.query, call.content_type], call.body)
        try:
            return await connection.owed[number]
        except asyncio.CancelledError:
            # One text can take minutes, and nothing stops it part-way but the end of its process.
            if len(call.body) > LARGE_BODY and len(connection.owed) == 1:
                connection.kill()
            else:
                connection.send([number])
            raise
        finally:
            del connection.owed[number]
