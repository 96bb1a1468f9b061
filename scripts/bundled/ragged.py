"""Millions of token sequences in one flat array, and padded batches of them."""

from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from tokenizers import Tokenizer


class Ragged(NamedTuple):
    values: NDArray[Any]
    starts: NDArray[np.int64]
    lengths: NDArray[np.int64]

    @classmethod
    def end_to_end(cls, values: NDArray[Any], lengths: NDArray[np.int64]) -> "Ragged":
        return cls(values, lengths.cumsum() - lengths, lengths)

    @classmethod
    def of(cls, rows: Sequence[Sequence[int]]) -> "Ragged":
        return cls.end_to_end(np.fromiter(chain.from_iterable(rows), np.int32), np.fromiter(map(len, rows), np.int64))

    def take(self, rows: NDArray[Any]) -> "Ragged":
        return Ragged(self.values, self.starts[rows], self.lengths[rows])

    def mask(self) -> NDArray[np.bool_]:
        return np.arange(self.lengths.max()) < self.lengths[:, None]

    def padded(self, filler: int = 0) -> torch.Tensor:
        mask = self.mask()
        values = self.values.take(self.starts[:, None] + np.arange(mask.shape[1]), mode="clip")
        return torch.from_numpy(np.where(mask, values.astype(np.int64), filler))

    def inputs(self, padding: int = 0) -> dict[str, torch.Tensor]:
        return {"input_ids": self.padded(padding), "attention_mask": torch.from_numpy(self.mask()).long()}

    def by_length(self, *, size: int) -> list[NDArray[np.int64]]:
        """Return the rows in batches of about `size`, each of like lengths."""
        return np.array_split(self.lengths.argsort(kind="stable"), -(-len(self.lengths) // size))


def token_ids(tokenizer: Tokenizer, texts: Sequence[str], *, most: int) -> list[list[int]]:
    tokenizer.no_padding()
    tokenizer.enable_truncation(most)
    return [encoding.ids for encoding in tokenizer.encode_batch_fast(list(texts))]
