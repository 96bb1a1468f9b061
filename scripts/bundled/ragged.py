"""Millions of token sequences in one flat array, and padded batches of them."""

from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray


class Ragged(NamedTuple):
    values: NDArray[Any]
    starts: NDArray[np.int64]
    lengths: NDArray[np.int64]

    @classmethod
    def end_to_end(cls, values: NDArray[Any], lengths: NDArray[np.int64]) -> "Ragged":
        return cls(values, lengths.cumsum() - lengths, lengths)

    def take(self, rows: NDArray[Any]) -> "Ragged":
        return Ragged(self.values, self.starts[rows], self.lengths[rows])

    def mask(self) -> NDArray[np.bool_]:
        return np.arange(self.lengths.max()) < self.lengths[:, None]

    def padded(self) -> torch.Tensor:
        mask = self.mask()
        values = self.values.take(self.starts[:, None] + np.arange(mask.shape[1]), mode="clip")
        return torch.from_numpy(values.astype(np.int64) * mask)

    def inputs(self) -> dict[str, torch.Tensor]:
        return {"input_ids": self.padded(), "attention_mask": torch.from_numpy(self.mask()).long()}
