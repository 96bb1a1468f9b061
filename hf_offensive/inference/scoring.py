"""Running a model over texts of any length: windows, batches by length, and the cores."""

from bisect import bisect_right
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Executor, Future
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hf_offensive.inference.encoding import Encoded
from hf_offensive.inference.runtimes import Arrays, Runtime
from hf_offensive.models.windows import Windowing, heads_within

_BATCHES_AHEAD = 64


class _Windows(NamedTuple):
    """Each text's windows, in order: whose each is, where in that text it starts, and its width."""

    texts: NDArray[np.int64]
    starts: NDArray[np.int64]
    widths: NDArray[np.int64]


class Scores:
    """The model's outputs for some texts. With a pool, they are computed in the background from the start."""

    def __init__(
        self,
        encoded: Encoded,
        *,
        runtime: Runtime,
        windowing: Windowing,
        pool: Executor | None = None,
        token_output: str | None = None,
    ) -> None:
        self._encoded, self._runtime, self._windowing = encoded, runtime, windowing
        self._wanted = ["logits", token_output] if token_output else ["logits"]
        self._outputs: list[Arrays] = []
        self._single = len(encoded.lengths) == 1 and encoded.lengths[0] <= windowing.size
        if self._single:
            self._pending: Iterator[Arrays] = map(self._run, [self._whole_inputs()])
            return
        self._text_starts = encoded.lengths.cumsum() - encoded.lengths
        self._windows = _cut(encoded.lengths, windowing)
        self._order = self._windows.widths.argsort(kind="stable")
        batches = [self._order[rows] for rows in _batches(self._windows.widths[self._order].tolist(), runtime)]
        self._pending = self._results(map(self._inputs, batches), pool if len(batches) > 1 else None)

    def _results(self, batches: Iterator[Arrays], pool: Executor | None) -> Iterator[Arrays]:
        """This thread makes the inputs, since a worker would wait for the interpreter's lock after each array."""
        if pool is None:
            return map(self._run, batches)
        submitted = (pool.submit(self._run, inputs) for inputs in batches)
        return _in_order(deque(islice(submitted, _BATCHES_AHEAD)), submitted)

    def _run(self, inputs: Arrays) -> Arrays:
        return self._runtime.run(inputs, self._wanted)

    def _whole_inputs(self) -> Arrays:
        """One text in one window needs no plan, which would take a fifth of its time."""
        inputs = {name: values.astype(np.int64)[None] for name, values in self._encoded.fields.items()}
        return inputs | {"attention_mask": np.ones_like(inputs["input_ids"])}

    def _inputs(self, rows: NDArray[np.int64]) -> Arrays:
        texts, starts, widths = (column[rows] for column in self._windows)
        mask = np.arange(widths[-1]) < widths[:, None]
        positions = self._windowing.positions(starts, widths, self._encoded.lengths[texts])
        positions += self._text_starts[texts, None]
        inputs = {name: (values[positions] * mask).astype(np.int64) for name, values in self._encoded.fields.items()}
        if "head_ids" in inputs:
            inputs["head_ids"] = heads_within(inputs["head_ids"], starts, widths)
        return inputs | {"attention_mask": mask.astype(np.int64)}

    def _finished(self) -> list[Arrays]:
        self._outputs += self._pending
        return self._outputs

    def logits(self) -> NDArray[np.float32]:
        """Return `(texts, labels)`."""
        if self._single:
            return self._finished()[0]["logits"]
        by_width = np.concatenate([output["logits"] for output in self._finished()])
        windows = np.empty_like(by_width)
        windows[self._order] = by_width
        counts = np.bincount(self._windows.texts)
        firsts = counts.cumsum() - counts
        logits = windows[firsts]
        for text in np.flatnonzero(counts > 1):
            own = windows[firsts[text] : firsts[text] + counts[text]]
            logits[text] = np.take_along_axis(own, self._windowing.choose(own)[None], axis=0)[0]
        return logits - self._windowing.discount(counts, logits.shape[1])

    def per_token(self, texts: Iterable[int]) -> list[NDArray[Any]]:
        """Return the token output for each of some texts, the highest where windows overlap."""
        rows = [row for output in self._finished() for row in output[self._wanted[1]]]
        if self._single:
            return rows
        places, starts, widths = (
            column.tolist() for column in (self._order.argsort(), self._windows.starts, self._windows.widths)
        )
        edges = np.searchsorted(self._windows.texts, np.arange(len(self._encoded.lengths) + 1)).tolist()

        def joined(text: int) -> NDArray[Any]:
            own = range(edges[text], edges[text + 1])
            if len(own) == 1:
                return rows[places[own[0]]][: widths[own[0]]]
            values = np.full(self._encoded.lengths[text], -np.inf)
            for window in own:
                covered = values[starts[window] : starts[window] + widths[window]]
                np.maximum(covered, rows[places[window]][: widths[window]], out=covered)
            return values

        return list(map(joined, texts))


def _in_order(started: deque[Future[Arrays]], later: Iterator[Future[Arrays]]) -> Iterator[Arrays]:
    while started:
        yield started.popleft().result()
        started.extend(islice(later, 1))


def _cut(lengths: NDArray[np.int64], windowing: Windowing) -> _Windows:
    plans = {text: windowing.plan(int(lengths[text])) for text in np.flatnonzero(lengths > windowing.size)}
    counts = np.ones_like(lengths)
    counts[list(plans)] = [len(starts) for starts, _ in plans.values()]
    windows = _Windows(np.arange(len(lengths)).repeat(counts), np.zeros(counts.sum(), np.int64), lengths.repeat(counts))
    ends = counts.cumsum()
    for text, (starts, width) in plans.items():
        own = slice(ends[text] - len(starts), ends[text])
        windows.starts[own], windows.widths[own] = starts, width
    return windows


def _batches(widths: list[int], runtime: Runtime) -> Iterator[slice]:
    """Divide windows, whose `widths` ascend, into batches."""
    start = 0
    while start < len(widths):
        end = bisect_right(widths, widths[start], start)
        # Take in longer rows while their padding costs less than another run would.
        while end < len(widths) and (widths[end] - widths[end - 1]) * (end - start) <= runtime.run_cost:
            end = bisect_right(widths, widths[end], end)
        end = min(end, start + max(runtime.batch_tokens // widths[end - 1], 1))
        yield slice(start, end)
        start = end
