"""spaCy's trees for a sample of the texts, from which the built-in parser learns."""

from pathlib import Path

import pandas as pd
from datasets import Dataset

from hf_offensive.inference.torch_models import load_tokenizer
from hf_offensive.training.features import encode
from scripts.bundled.sources import Sources, at_most, word_counts

_PARSED = {"olid": 11_000, "goemotions": 22_000, "dynahate": 10_000}
_FILE = "trees.parquet"


def parse_sample(sources: Sources, last: Path, output: Path) -> None:
    sets = ((sources.train(name), count) for name, count in _PARSED.items())
    texts = list(
        dict.fromkeys(text for rows, count in sets for text in at_most(rows[word_counts(rows) <= 45], count).text)
    )
    parsed = encode(Dataset.from_dict({"text": texts}), load_tokenizer(last), teach_parser=True)
    pd.DataFrame({"text": texts, "head_ids": parsed["head_ids"][:]}).to_parquet(output / _FILE, compression="zstd")


def read_trees(folder: Path) -> pd.Series:
    """Return each text's `head_ids`, with the texts as the index."""
    return pd.read_parquet(folder / _FILE).set_index("text").head_ids
