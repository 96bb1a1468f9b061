"""The student's inputs: token ids, spaCy's trees for a sample of the texts, and rationales where spans are marked."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from datasets import Dataset
from joblib import Parallel, delayed
from pyarrow import parquet

from hf_offensive.training.features import encode
from scripts.bundled.sources import Sources, targets, word_counts
from scripts.bundled.student import new_student

_PARSED = {"olid": 12_000, "tweets": 25_000, "dynahate": 15_000, "jigsaw": 10_000}
_CHUNK = 100_000
# A longer text would pad its whole batch, and its sentences are in the pool.
_MOST_TOKENS = 512
_SCHEMA = pa.schema(
    {
        "input_ids": pa.list_(pa.int16()),
        "head_ids": pa.list_(pa.int16()),
        "rationales": pa.list_(pa.int8()),
        "labels": pa.list_(pa.float32()),
        "length": pa.int16(),
    }
)


def parse_sample(sources: Sources, vocabulary_file: Path, output: Path) -> None:
    sets = ((sources.train(name), count) for name, count in _PARSED.items())
    texts = list(dict.fromkeys(text for rows, count in sets for text in rows.text[word_counts(rows) <= 70][:count]))
    parsed = encode(Dataset.from_dict({"text": texts}), new_student(vocabulary_file)[1], teach_parser=True)
    pd.DataFrame({"text": texts, "head_ids": parsed["head_ids"][:]}).to_parquet(output, compression="zstd")


def _rationales(text: str, spans: Any, tokenizer: Any) -> list[int]:
    marked, offsets = set(spans), tokenizer(text, return_offsets_mapping=True)["offset_mapping"]
    return [int(not marked.isdisjoint(range(*span))) for span in offsets]


def _encode_chunk(rows: pd.DataFrame, vocabulary_file: Path) -> pa.Table:
    tokenizer = new_student(vocabulary_file)[1]
    encoded = encode(Dataset.from_dict({"text": rows.text.tolist()}), tokenizer).to_dict()
    lengths = encoded["length"]
    encoded["head_ids"] = [
        heads if isinstance(heads, np.ndarray) else [0] * length
        for heads, length in zip(rows.head_ids, lengths, strict=True)
    ]
    encoded["rationales"] = [
        _rationales(text, spans, tokenizer) if isinstance(spans, np.ndarray) else [-1] * length
        for text, spans, length in zip(rows.text, rows.spans, lengths, strict=True)
    ]
    table = pa.table(encoded | {"labels": list(targets(rows))}, _SCHEMA)
    return table.filter(np.array(lengths) <= _MOST_TOKENS)


def encode_training_set(training_file: Path, trees_file: Path, vocabulary_file: Path, output: Path) -> None:
    rows = pd.read_parquet(training_file).merge(pd.read_parquet(trees_file), "left", "text")
    chunks = (delayed(_encode_chunk)(rows[at : at + _CHUNK], vocabulary_file) for at in range(0, len(rows), _CHUNK))
    parquet.write_table(pa.concat_tables(Parallel(-1)(chunks)), output, compression="zstd")
