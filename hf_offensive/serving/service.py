"""From a call to its reply: read it, choose a lane, judge its texts there, and write."""

import asyncio
import gc
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from hf_offensive.inference.prediction import Prediction
from hf_offensive.serving.batching import FAST_LANE, LaneName, Lanes
from hf_offensive.serving.plans import (
    LARGE_BODY,
    SMALL_BODY,
    Call,
    Plan,
    Site,
    TooSlowToReadError,
    Verdict,
    held_by_term,
)
from hf_offensive.serving.protocols import PROTOCOLS
from hf_offensive.serving.replies import Reply, Tally

_OBJECTS_BETWEEN_COLLECTIONS = 50_000

Result = TypeVar("Result")


def quieten_collector() -> None:
    """What exists now lives for good, and requests make many objects but few cycles. A collection stalls them all."""
    gc.freeze()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)


class Service:
    def __init__(self, site: Site, max_queue: int) -> None:
        self._site = site
        self.lanes = Lanes(site.detector, max_queue)
        # A caller may state any language, and each value of a metric's label is kept for good.
        self._counted_languages = {
            code for one in site.detector.checkpoints for code in one.description.languages or ()
        }
        self._readers = [ThreadPoolExecutor(1) for _ in ("small", "middling", "large")]

    async def answer_if_light(self, call: Call) -> Reply | None:
        """Answer a call only if no part of that can hold the interpreter's lock for more than a few milliseconds."""
        if len(call.body) > SMALL_BODY:
            return None
        try:
            plan = PROTOCOLS[call.path].read(call._replace(hurried=True), self._site)
        except TooSlowToReadError:
            return None
        if not self.lanes.is_short(plan.orders) or self.lanes.choose(plan.orders) != FAST_LANE:
            return None
        return self._write(plan, await self.lanes[FAST_LANE].judge(plan.orders))

    async def answer(self, call: Call) -> Reply:
        """Answer any call. It is read and written in a thread, which it shares only with calls of its own size."""
        reader = self._readers[(len(call.body) > SMALL_BODY) + (len(call.body) > LARGE_BODY)]

        def in_thread(work: Callable[..., Result], *arguments: Any) -> asyncio.Future[Result]:
            return asyncio.get_running_loop().run_in_executor(reader, work, *arguments)

        plan, lane = await in_thread(self._read, call)
        return await in_thread(self._write, plan, await self.lanes[lane].judge(plan.orders))

    def _read(self, call: Call) -> tuple[Plan, LaneName]:
        plan = PROTOCOLS[call.path].read(call, self._site)
        return plan, self.lanes.choose(plan.orders)

    def _write(self, plan: Plan, verdicts: Sequence[Verdict]) -> Reply:
        outcomes = Counter(
            (order.options.policy.name, *self._outcome(verdict.prediction))
            for order, verdict in zip(plan.orders, verdicts, strict=True)
            if order.counted
        )
        return plan.write(verdicts)._replace(tallies=[Tally(*outcome, texts) for outcome, texts in outcomes.items()])

    def _outcome(self, prediction: Prediction) -> tuple[str, str, str, tuple[str, ...]]:
        language = prediction.language
        language = "unknown" if language is None else language if language in self._counted_languages else "other"
        label = "policy_term" if held_by_term(prediction) else next(iter(prediction.reasons), "none")
        return language, prediction.decision or "none", label, tuple(prediction.flagged)
