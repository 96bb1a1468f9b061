"""Running a model over texts of any length: windows, batches by length, and the cores."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hf_offensive.inference.runtimes import Arrays, Runtime
from hf_offensive.models.windows import Windowing


class Scores:
    """The model's outputs for some texts. With a pool, they are computed in the background from the start."""

    def __init__(
        self, fields: dict[str, list[Any]], *, runtime: Runtime, windowing: Windowing, pool: Executor | None = None
    ) -> None:
        self._windowing = windowing
        self._lengths = list(map(len, fields["input_ids"]))
        # Row i is text i, or its first window. Further windows follow the texts.
        self._window_rows: dict[int, list[int]] = {}
        rows = {name: list(values) for name, values in fields.items()}
        for text, length in enumerate(self._lengths):
            if length > windowing.size:
                before = len(rows["input_ids"])
                for name, values in rows.items():
                    values[text], *further = windowing.split(name, values[text]).tolist()
                    values += further
                self._window_rows[text] = [text, *range(before, len(rows["input_ids"]))]
        lengths = np.array(list(map(len, rows["input_ids"])))
        self._order = lengths.argsort(kind="stable")
        batches = list(_batches(rows, self._order, lengths[self._order], runtime))
        run: Callable[..., Iterator[Arrays]] = pool.map if pool and len(batches) > 1 else map
        self._pending = run(runtime.run, batches)
        self._outputs: list[Arrays] = []

    def _finished(self) -> list[Arrays]:
        self._outputs += self._pending
        return self._outputs

    def logits(self) -> NDArray[np.float32]:
        """Return `(texts, labels)`."""
        by_length = np.concatenate([output["logits"] for output in self._finished()])
        logits = np.empty_like(by_length)
        logits[self._order] = by_length
        for text, rows in self._window_rows.items():
            logits[text] = np.take_along_axis(logits[rows], self._windowing.choose(logits[rows])[None], axis=0)[0]
        return logits[: len(self._lengths)]

    def per_token(self, name: str) -> list[NDArray[Any]] | None:
        """Return an output for each text's tokens, the highest where windows overlap, or None if there is none."""
        if name not in self._finished()[0]:
            return None
        rows = dict(zip(self._order.tolist(), (row for output in self._outputs for row in output[name]), strict=True))
        values = [rows[text][:length] for text, length in enumerate(self._lengths)]
        for text, own in self._window_rows.items():
            values[text] = np.full(self._lengths[text], -np.inf)
            positions = self._windowing.positions(self._lengths[text])
            np.maximum.at(values[text], positions, [rows[row][: positions.shape[1]] for row in own])
        return values


def _batches(
    rows: dict[str, list[Sequence[int]]], order: NDArray[Any], lengths: NDArray[Any], runtime: Runtime
) -> Iterator[Arrays]:
    """Yield padded batches of the rows in `order`, whose `lengths` ascend."""
    ordered = order.tolist()
    flat = {
        name: np.fromiter(chain.from_iterable(map(values.__getitem__, ordered)), np.int64)
        for name, values in rows.items()
    }
    sizes, done, start = lengths.tolist(), 0, 0
    while start < len(sizes):
        end = bisect_right(sizes, sizes[start], start)
        # Take in longer rows while their padding costs less than another run would.
        while end < len(sizes) and (sizes[end] - sizes[end - 1]) * (end - start) <= runtime.run_cost:
            end = bisect_right(sizes, sizes[end], end)
        end = min(end, start + max(runtime.batch_tokens // sizes[end - 1], 1))
        mask = np.arange(sizes[end - 1]) < lengths[start:end, None]
        count = sum(sizes[start:end])
        batch = {"attention_mask": mask.astype(np.int64)}
        for name, values in flat.items():
            batch[name] = np.zeros(mask.shape, np.int64)
            batch[name][mask] = values[done : done + count]
        yield batch
        done, start = done + count, end
