"""Pretrained vectors for SyLSTM's embedding table."""

import io
import zipfile
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from transformers import AutoModel, AutoTokenizer

from hf_offensive.errors import InputError
from hf_offensive.models.parsing import load_spacy

Vectors = dict[str, NDArray[np.float32]]

_GLOVE_SPELLINGS = {"<user>": "@user", "<url>": "url", "<hashtag>": "#"}


def load_vectors(source: str, tokens: Sequence[str]) -> Vectors:
    """Return a vector for each of `tokens` that `source` knows.

    `source` is "glove-twitter", "spacy:MODEL", "transformer:MODEL", or a file in GloVe's text format.
    """
    kind, _, name = source.partition(":")
    if kind == "spacy":
        vocabulary = load_spacy(name).vocab
        vectors = {token: vocabulary.get_vector(token) for token in tokens if vocabulary.has_vector(token)}
    elif kind == "transformer":
        vectors = _transformer_vectors(name, tokens)
    elif source == "glove-twitter":
        with zipfile.ZipFile(hf_hub_download("stanfordnlp/glove", "glove.twitter.27B.zip")) as archive:
            lines = io.TextIOWrapper(archive.open("glove.twitter.27B.200d.txt"), "utf-8", newline="\n")
            vectors = _read_text_vectors(lines, set(tokens), source)
    elif Path(source).is_file():
        with open(source, encoding="utf-8-sig") as file:
            vectors = _read_text_vectors(file, set(tokens), source)
    else:
        raise InputError(
            f'--embeddings "{source}" is not a file, random, glove-twitter, spacy:MODEL or transformer:MODEL.'
        )
    if not vectors:
        raise InputError(f"{source} has no vector for any word of the vocabulary.")
    return vectors


def _read_text_vectors(lines: Iterable[str], wanted: set[str], source: str) -> Vectors:
    vectors: Vectors = {}
    width, promised, count = None, None, 0
    try:
        for number, line in enumerate(lines, start=1):
            # Only the ASCII space and the tab separate fields: one of GloVe's tokens is U+0085.
            fields = list(filter(None, line.rstrip("\n").replace("\t", " ").split(" ")))
            if not fields:
                continue
            word, numbers = fields[0], fields[1:]
            if width is None and len(numbers) == 1 and word.isdigit() and numbers[0].isdigit():
                promised, width = int(word), int(numbers[0])
                continue
            width, count = width or len(numbers), count + 1
            if len(numbers) != width or not numbers:
                raise ValueError(f"line {number} has {len(numbers)} values, and earlier lines have {width}")
            token = _GLOVE_SPELLINGS.get(word, word)
            if token in wanted and (token not in vectors or token != word):
                vectors[token] = _vector(numbers, number)
    except ValueError as error:
        raise InputError(f"{source} is not UTF-8 lines of a word and its numbers, split by spaces: {error}") from error
    if promised not in (None, count):
        raise InputError(f"The first line of {source} promises {promised:,} vectors, but {count:,} follow.")
    return vectors


def _vector(numbers: list[str], line: int) -> NDArray[np.float32]:
    with suppress(ValueError), np.errstate(over="ignore"):
        if np.isfinite(vector := np.array(numbers, dtype=np.float32)).all():
            return vector
    raise ValueError(f"line {line} has a value that is not a finite number")


def _transformer_vectors(name: str, tokens: Sequence[str]) -> Vectors:
    """A token gets its row of the model's input table or, if the model splits it, the mean of its pieces' rows."""
    tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    model = AutoModel.from_pretrained(name, trust_remote_code=False, use_safetensors=True)
    table = model.get_input_embeddings().weight.detach().float().numpy()
    own = tokenizer.get_vocab()
    pieces = tokenizer([f" {token}" for token in tokens], add_special_tokens=False)["input_ids"]
    same_vocabulary = own.keys() >= set(tokens)
    return {
        token: table[own[token]] if same_vocabulary else table[ids].mean(axis=0)
        for token, ids in zip(tokens, pieces, strict=True)
        if same_vocabulary or ids
    }
