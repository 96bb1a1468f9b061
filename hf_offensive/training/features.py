"""Turning text into model inputs, in batches and through a cache."""

import copy
from typing import Any

import datasets
from datasets import Dataset
from datasets.fingerprint import Hasher
from huggingface_hub import cached_assets_path

from hf_offensive import __version__
from hf_offensive.models.parsing import load_spacy
from hf_offensive.models.tokenization_cleaning import CleaningTokenizer


def encode(split: Dataset, tokenizer: CleaningTokenizer, *, teach_parser: bool = False) -> Dataset:
    """Replace `text` by `input_ids`, `length` and, where trees are needed, `head_ids`.

    With `teach_parser`, spaCy's trees are added as targets for the built-in parser. Trees are cached on disk.
    """
    if teach_parser:
        tokenizer = copy.copy(tokenizer)
        tokenizer.parser = "spacy"

    def tokenize(texts: list[str]) -> dict[str, Any]:
        encoded = tokenizer(texts, return_attention_mask=False)
        return {**encoded, "length": [len(ids) for ids in encoded["input_ids"]]}

    texts = split["text"][:]
    described = [__version__, texts, tokenizer.backend_tokenizer.to_str(), tokenizer.normalizer.settings]
    parses = getattr(tokenizer, "parser", None) == "spacy"
    if parses:
        described += [tokenizer.spacy_model, load_spacy(tokenizer.spacy_model).meta["version"]]
    key = Hasher.hash(repr(described))
    encoded = Dataset.from_dict({"text": texts}).map(
        tokenize,
        batched=True,
        input_columns="text",
        remove_columns="text",
        cache_file_name=str(cached_assets_path("hf_offensive", "trees") / f"{key}.arrow") if parses else None,
        new_fingerprint=key,
        desc="Parsing" if parses else "Tokenizing",
    )
    if split.num_columns == 1:
        return encoded
    return datasets.concatenate_datasets(
        [encoded, Dataset(split.remove_columns("text").with_format("arrow")[:])], axis=1
    )
