"""Batches for both models."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from transformers import PreTrainedTokenizerBase


@dataclass
class GraphDataCollator:
    """Pads token ids together with their trees and rationales, and stacks the labels.

    The graph stays as one head for each token: the model never builds an adjacency matrix.
    """

    tokenizer: PreTrainedTokenizerBase
    pad_to_multiple_of: int | None = None

    def __call__(self, features: Sequence[Mapping[str, Any]]) -> dict[str, torch.Tensor]:
        multiple = self.pad_to_multiple_of or 1
        width = -(-max(len(feature["input_ids"]) for feature in features) // multiple) * multiple
        masks = [feature.get("attention_mask", np.ones(len(feature["input_ids"]))) for feature in features]
        batch = {"attention_mask": _pad(masks, width, 0)}
        for name, filler in (("input_ids", self.tokenizer.pad_token_id), ("head_ids", 0), ("rationales", -1.0)):
            if name in features[0]:
                batch[name] = _pad([feature[name] for feature in features], width, filler)
        for name in {"label", "labels"} & features[0].keys():
            labels = torch.from_numpy(np.array([feature[name] for feature in features]))
            batch["labels"] = labels.float() if labels.ndim == 2 else labels.long()
        return batch


def _pad(rows: Sequence[Any], width: int, filler: float) -> torch.Tensor:
    padded = np.full((len(rows), width), filler, dtype=np.float32 if isinstance(filler, float) else np.int64)
    for target, row in zip(padded, rows, strict=True):
        target[: len(row)] = row
    return torch.from_numpy(padded)
