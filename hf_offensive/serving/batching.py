"""Scoring concurrent requests together, in lanes that each have a thread and a bounded queue."""

import asyncio
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import Literal, NamedTuple

from hf_offensive.inference.detector import MAX_CHARACTERS, Detector
from hf_offensive.inference.ignoring import without
from hf_offensive.serving.plans import Options, Order, Verdict
from hf_offensive.serving.replies import overloaded

# Sizes are in UTF-8 bytes, which follow the cost of cleaning better than characters do.
_SIZE_OF_ANY_TEXT = 20
_SHORT, _LONG, _BATCH = 2000, 100_000, 20_000
# With every waiting request in one batch, nothing would be read or written while the model runs.
_FAST_BATCH = 5000
_MOST_WAITING = 4_000_000
_TRANSFORMER_WEIGHT = 5
"""The sizes of requests and batches are this much smaller for a VGCN-BERT."""


class LaneName(NamedTuple):
    """Requests wait only for those of their own model and weight."""

    model: int
    weight: Literal["short", "long", "heavy"]
    detailed: bool
    """Whether it asks for more than scores and a decision."""


FAST_LANE = LaneName(0, "short", False)


def _size(order: Order) -> int:
    return _SIZE_OF_ANY_TEXT + len(order.text if order.text.isascii() else order.text.encode(errors="replace"))


def judge(detector: Detector, orders: Sequence[Order]) -> list[Verdict]:
    rows_by_options: dict[Options, list[int]] = defaultdict(list)
    for row, order in enumerate(orders):
        rows_by_options[order.options].append(row)
    verdicts = {}
    for (policy, language, explain, mask, tree), rows in rows_by_options.items():
        texts = [orders[row].text for row in rows]
        predictions = detector.predict(texts, explain=explain, language=language, policy=policy)
        for row, text, prediction in zip(rows, texts, predictions, strict=True):
            readable = len(text) <= MAX_CHARACTERS
            masked = detector.mask(text, language=language, policy=policy) if mask and readable else None
            has_tree = tree and prediction.status == "ok"
            verdicts[row] = Verdict(prediction, masked, detector.tree(text) if has_tree else [])
    return [verdicts[row] for row in range(len(orders))]


class _Slice(NamedTuple):
    """A request, or a batch's worth of a larger one."""

    orders: Sequence[Order]
    size: int
    verdicts: asyncio.Future[list[Verdict]]


class Lane:
    """Whatever arrives during a batch forms the next, so an idle server adds no wait."""

    def __init__(self, detector: Detector, *, room: int, batch_size: int) -> None:
        self._detector, self._room, self._batch_size = detector, room, batch_size
        self._thread = ThreadPoolExecutor(1)
        self._task: asyncio.Task[None] | None = None
        self._waiting: deque[_Slice] = deque()
        self._requests = self._size = 0

    @property
    def full(self) -> bool:
        return self._requests >= self._room or self._size >= _MOST_WAITING

    async def judge(self, orders: Sequence[Order]) -> list[Verdict]:
        """If the caller is cancelled, the texts that have not been started are never scored."""
        if self.full:
            raise overloaded()
        slices = list(self._sliced(orders))
        size = sum(one.size for one in slices)
        self._waiting += slices
        self._requests, self._size = self._requests + 1, self._size + size
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._drain())
        try:
            return [verdict for one in slices for verdict in await one.verdicts]
        finally:
            self._requests, self._size = self._requests - 1, self._size - size
            for one in slices:
                one.verdicts.cancel()
            if slices and slices[-1].verdicts.cancelled():
                self._waiting = deque(one for one in self._waiting if not one.verdicts.cancelled())

    def _sliced(self, orders: Sequence[Order]) -> Iterator[_Slice]:
        start = size = 0
        for end, order in enumerate(orders, 1):
            size += _size(order)
            if size >= self._batch_size or end == len(orders):
                yield _Slice(orders[start:end], size, asyncio.get_running_loop().create_future())
                start, size = end, 0

    def _next_batch(self) -> list[_Slice]:
        batch, size = [], 0
        while self._waiting and size < self._batch_size:
            if not (one := self._waiting.popleft()).verdicts.cancelled():
                batch.append(one)
                size += one.size
        return batch

    async def _drain(self) -> None:
        while batch := self._next_batch():
            orders = [order for one in batch for order in one.orders]
            scoring = asyncio.get_running_loop().run_in_executor(self._thread, judge, self._detector, orders)
            await asyncio.wait([scoring])
            error = scoring.exception()
            verdicts: Iterator[Verdict] = iter(() if error else scoring.result())
            for one in batch:
                own = list(islice(verdicts, len(one.orders)))
                if one.verdicts.cancelled():
                    continue
                if error:
                    one.verdicts.set_exception(error)
                else:
                    one.verdicts.set_result(own)


class Lanes:
    def __init__(self, detector: Detector, max_queue: int) -> None:
        self._detector, self._max_queue = detector, max_queue
        self._weights = [
            1 if checkpoint.description.model_type == "sylstm" else _TRANSFORMER_WEIGHT
            for checkpoint in detector.checkpoints
        ]
        self._lanes: dict[LaneName, Lane] = {}

    def __getitem__(self, name: LaneName) -> Lane:
        if name not in self._lanes:
            room, size = (self._max_queue, _FAST_BATCH) if name == FAST_LANE else (-(-self._max_queue // 2), _BATCH)
            self._lanes[name] = Lane(self._detector, room=room, batch_size=size // self._weights[name.model])
        return self._lanes[name]

    def is_short(self, orders: Sequence[Order]) -> bool:
        """Whether choosing a lane is itself quick."""
        return sum(map(_size, orders)) <= _SHORT

    def choose(self, orders: Sequence[Order]) -> LaneName:
        """A request that needs several models goes with the slowest."""
        needed = {model for order in orders for model in self._readers(order)} if len(self._weights) > 1 else ()
        model = max(needed, key=lambda model: (self._weights[model], model), default=0)
        size = sum(map(_size, orders)) * self._weights[model]
        detailed = any(options.explain or options.mask or options.tree for _, options, _ in orders)
        return LaneName(model, "short" if size <= _SHORT else "long" if size <= _LONG else "heavy", detailed)

    def _readers(self, order: Order) -> list[int]:
        ignored = order.options.policy.ignore
        route = self._detector.route(without(order.text, ignored) if ignored else order.text, order.options.language)
        return [model for model, _ in route.readers]
