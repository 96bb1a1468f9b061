"""The student's batches. Most hold texts of like lengths, and some hold windows with a text among harmless ones."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from scripts.bundled.ragged import Ragged

_BANDS = 8
_SHARE_SURROUNDED = 0.3
_CALM_BELOW = 0.2
_SHARE_WITH_STOP = 0.4
_LONGEST_SURROUNDED = 0.7
_MOST_FILLERS = 1_000_000


class Drills:
    """A batch depends on its index alone, so a stopped training goes on with the same ones.

    Args:
        tokens: Texts that fit the window.
        marks: The model's targets for single tokens, by name, each laid out as `tokens.values` is.
        weights: How likely each text is to be drawn.
        is_word: For each token id, whether a sentence that ends in it lacks its punctuation.
    """

    def __init__(
        self,
        tokens: Ragged,
        *,
        targets: NDArray[np.float32],
        marks: Mapping[str, NDArray[Any]],
        weights: NDArray[Any],
        is_word: NDArray[np.bool_],
        stop: int,
        window: int,
        size: int,
        count: int,
    ) -> None:
        order = tokens.lengths.argsort(kind="stable")
        self._tokens, self._targets, self._marks = tokens.take(order), targets[order], marks
        self._is_word, self._stop, self._window, self._size, self._count = is_word, stop, window, size, count
        self._shares = weights[order].cumsum() / weights.sum()
        self._short_share = self._shares[self._tokens.lengths <= _LONGEST_SURROUNDED * window].max()
        draw, worst = np.random.default_rng(0), self._targets.max(axis=1)
        rows = self._draw(draw, 0, self._short_share, min(_MOST_FILLERS, 4 * len(order)))
        self._prose = self._with_stops(draw, rows[worst[rows] <= max(_CALM_BELOW, np.median(worst[rows]))])

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, index: int) -> dict[str, torch.Tensor]:
        draw = np.random.default_rng(index)
        if draw.random() < _SHARE_SURROUNDED:
            rows = self._draw(draw, 0, self._short_share, self._size)
            batch = {"input_ids": self._surrounded(draw, rows)}
        else:
            band = draw.integers(_BANDS)
            rows = self._draw(draw, band / _BANDS, (band + 1) / _BANDS, self._size)
            tokens = self._tokens.take(rows)
            batch = tokens.inputs() | {name: tokens._replace(values=one).padded() for name, one in self._marks.items()}
        return batch | {"labels": torch.from_numpy(self._targets[rows])}

    def _draw(self, draw: np.random.Generator, low: float, high: float, count: int) -> NDArray[np.int64]:
        return self._shares[:-1].searchsorted(draw.uniform(low, high, count))

    def _with_stops(self, draw: np.random.Generator, rows: NDArray[np.int64]) -> Ragged:
        """Return the texts end to end, some of them closed by punctuation."""
        tokens = self._tokens.take(rows)
        values, ends = tokens.padded().numpy()[tokens.mask()], tokens.lengths.cumsum()
        closed = self._is_word[values[ends - 1]] & (draw.random(len(rows)) < _SHARE_WITH_STOP)
        return Ragged.end_to_end(np.insert(values, ends[closed], self._stop), tokens.lengths + closed)

    def _surrounded(self, draw: np.random.Generator, rows: NDArray[np.int64]) -> torch.Tensor:
        """An attack stays one among kind words, and harmless sentences do not add up to one."""
        core = self._with_stops(draw, rows)
        width = max(self._window - int(self._window / 2 * draw.random() ** 2), core.lengths.max())
        room = (width - core.lengths)[:, None]
        # Counted from the core's start. Some cores open their window, and some close it.
        places = np.arange(width) - np.round(draw.uniform(-0.1, 1.1, room.shape).clip(0, 1) * room).astype(int)
        past = places - core.lengths[:, None]
        before, after = draw.choice(self._prose.starts, (2, len(rows), 1))
        filler = self._prose.values.take(np.where(places < 0, before + places, after + past), mode="wrap")
        own = core.values.take(core.starts[:, None] + places, mode="clip")
        return torch.from_numpy(np.where((places >= 0) & (past < 0), own, filler))
