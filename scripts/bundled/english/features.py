"""The student's inputs: token ids, spaCy's trees for a sample of the texts, and rationales where spans are marked."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from datasets import Dataset

from hf_offensive.inference.checkpoint import Checkpoint
from hf_offensive.inference.encoding import TextEncoder
from hf_offensive.inference.torch_models import load_tokenizer
from hf_offensive.training.features import encode
from scripts.bundled.labels import targets
from scripts.bundled.sources import Sources, at_most, word_counts

_PARSED = {"olid": 6000, "goemotions": 7000, "dynahate": 4000}
# A longer text would pad its whole batch, and its sentences are in the pool.
_MOST_TOKENS = 172


def parse_sample(sources: Sources, start: Path, output: Path) -> None:
    sets = ((sources.train(name), count) for name, count in _PARSED.items())
    texts = list(
        dict.fromkeys(text for rows, count in sets for text in at_most(rows[word_counts(rows) <= 50], count).text)
    )
    parsed = encode(Dataset.from_dict({"text": texts}), load_tokenizer(start), teach_parser=True)
    pd.DataFrame({"text": texts, "head_ids": parsed["head_ids"][:]}).to_parquet(output / "trees.parquet")


class TrainingSet:
    """Rows for `Trainer`, kept as flat arrays, since there are millions."""

    def __init__(self, rows: pd.DataFrame, start: Path, trees: Path) -> None:
        encoded = TextEncoder(Checkpoint.open(start)).encode(rows.text.tolist())
        self._ids, self._ends, self._lengths = encoded.fields["input_ids"], encoded.lengths.cumsum(), encoded.lengths
        self._rows = np.flatnonzero(encoded.lengths <= _MOST_TOKENS)
        self._texts, self._targets = rows.text.tolist(), targets(rows)
        self._heads = dict(pd.read_parquet(trees / "trees.parquet").itertuples(index=False))
        marked, tokenizer = rows.dropna(subset="spans").drop_duplicates("text"), load_tokenizer(start)
        offsets = tokenizer(marked.text.tolist(), return_offsets_mapping=True)["offset_mapping"]
        self._rationales = dict(zip(marked.text, map(_rationales, map(set, marked.spans), offsets), strict=True))

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, index: int) -> dict[str, Any]:
        row = self._rows[index]
        text, end = self._texts[row], self._ends[row]
        return {
            "input_ids": self._ids[end - self._lengths[row] : end],
            "head_ids": self._heads.get(text, ()),
            "rationales": self._rationales.get(text, ()),
            "labels": self._targets[row],
        }


def _rationales(marked: set[int], offsets: list[tuple[int, int]]) -> list[int]:
    return [int(not marked.isdisjoint(range(*span))) for span in offsets]
