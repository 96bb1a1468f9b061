"""Scoring concurrent requests together, behind a bounded queue."""

import asyncio
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

from hf_offensive.inference.detector import Detector
from hf_offensive.inference.prediction import Prediction
from hf_offensive.serving.replies import RefusalError
from hf_offensive.serving.settings import ServerSettings

_LONGEST_SHORT_REQUEST = 2000
_BATCH_CHARACTERS = 50_000
_MOST_WAITING_CHARACTERS = 4_000_000


class _Waiting(NamedTuple):
    texts: Sequence[str]
    characters: int
    result: asyncio.Future[list[Prediction]]


class _Lane:
    """One thread and its queue. Whatever arrives during a batch forms the next, so an idle server adds no wait."""

    def __init__(self, detector: Detector, *, explain: bool) -> None:
        self._predict: Callable[[list[str]], Any] = partial(detector.predict, explain=explain)
        self._thread = ThreadPoolExecutor(1)
        self._task: asyncio.Task[None] | None = None
        self.waiting: deque[_Waiting] = deque()
        self.characters = 0

    def add(self, texts: Sequence[str], characters: int) -> asyncio.Future[list[Prediction]]:
        self.waiting.append(_Waiting(texts, characters, asyncio.get_running_loop().create_future()))
        self.characters += characters
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._drain())
        return self.waiting[-1].result

    async def _drain(self) -> None:
        while self.waiting:
            batch, characters = [], 0
            while self.waiting and characters < _BATCH_CHARACTERS:
                batch.append(self.waiting.popleft())
                characters += batch[-1].characters
            self.characters -= characters
            texts = [text for request in batch for text in request.texts]
            scoring = asyncio.get_running_loop().run_in_executor(self._thread, self._predict, texts)
            await asyncio.wait([scoring])
            error = scoring.exception()
            predictions: Iterator[Prediction] = iter(() if error else scoring.result())
            for request in batch:
                own = list(islice(predictions, len(request.texts)))
                if request.result.cancelled():
                    continue
                if error:
                    request.result.set_exception(error)
                else:
                    request.result.set_result(own)


class Batcher:
    """Short, long and explained requests have separate lanes, so a long text never stalls the short ones."""

    def __init__(self, detector: Detector, settings: ServerSettings) -> None:
        self.detector = detector
        self._settings = settings
        self._lanes = {name: _Lane(detector, explain=name == "explained") for name in ("short", "long", "explained")}

    def check_count(self, texts: Sequence[object]) -> None:
        if len(texts) > self._settings.max_texts:
            raise RefusalError(413, f"A request may hold {self._settings.max_texts} texts, and this has {len(texts)}.")

    def check_room(self, lane: _Lane | None = None) -> None:
        """Refuse a request if the queue is full. A slow lane may fill only half, which keeps room for short ones."""
        lane = lane or self._lanes["short"]
        room = self._settings.max_queue if lane is self._lanes["short"] else -(-self._settings.max_queue // 2)
        if sum(len(one.waiting) for one in self._lanes.values()) >= room or lane.characters >= _MOST_WAITING_CHARACTERS:
            raise RefusalError(503, "The server is overloaded. Try again shortly.")

    async def predict(self, texts: Sequence[str], *, explain: bool = False) -> list[Prediction]:
        characters = sum(map(len, texts)) + len(texts)
        lane = self._lanes["explained" if explain else "long" if characters > _LONGEST_SHORT_REQUEST else "short"]
        self.check_room(lane)
        return await lane.add(texts, characters)
