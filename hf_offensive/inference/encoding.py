"""From text to a model's inputs, without transformers."""

import sys
from array import array
from collections.abc import Iterable, Sequence
from itertools import accumulate, chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer, models, pre_tokenizers

from hf_offensive.errors import CheckpointError
from hf_offensive.inference.checkpoint import Checkpoint
from hf_offensive.models.normalization import NOTHING, PIECE, Memo, pieces
from hf_offensive.models.normalization_files import NORMALIZER_FILE, load_normalizer
from hf_offensive.models.parsing import EXTERNAL_PARSERS, load_spacy, token_heads

_ID_BYTES = np.dtype(np.int32).itemsize

Offsets = list[tuple[int, int]]


class Encoded(NamedTuple):
    """Some texts' `input_ids` and, if the model does not parse for itself, `head_ids`, each end to end."""

    fields: dict[str, NDArray[np.int32]]
    lengths: NDArray[np.int64]


def _packed(values: Iterable[int]) -> bytes:
    return array("i", values).tobytes()


def _joined(rows: dict[str, list[bytes]]) -> Encoded:
    lengths = np.fromiter(map(len, rows["input_ids"]), np.int64) // _ID_BYTES
    return Encoded({name: np.frombuffer(b"".join(values), np.int32) for name, values in rows.items()}, lengths)


class TextEncoder:
    """Gives the ids that the checkpoint's transformers tokenizer gives, from the same cleaning and vocabulary."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        try:
            self.normalizer = load_normalizer(checkpoint.folder / NORMALIZER_FILE)
            self._tokenizer = Tokenizer.from_file(str(checkpoint.folder / "tokenizer.json"))
        except Exception as error:  # tokenizers raises a bare Exception.
            raise CheckpointError(f"The tokenizer in {checkpoint.folder} is truncated or damaged ({error}).") from error
        checkpoint.check_vocabulary(self._tokenizer.get_vocab())
        # A tokenizer is saved with the settings of its last call.
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        self._tokenizer.encode_special_tokens = True
        frame = self._tokenizer.encode("").ids
        self._opening, self._closing = _packed(frame[:1]), _packed(frame[1:])
        # Where no token can cross a space, each word's ids need to be found only once.
        by_word = isinstance(self._tokenizer.pre_tokenizer, pre_tokenizers.WhitespaceSplit)
        by_word &= isinstance(self._tokenizer.model, models.WordPiece | models.WordLevel)
        self._words = Memo(self._word_ids) if by_word and self._tokenizer.normalizer is None else None
        self._vocabulary = self._tokenizer.model
        self._parser = checkpoint.description.parser
        self._spacy_model = checkpoint.read_json("tokenizer_config.json").get("spacy_model", "")
        if self._parser == "spacy":
            load_spacy(self._spacy_model)

    def encode(self, texts: Sequence[str]) -> Encoded:
        """Clean and encode texts. A long one is read piece by piece, and only its ids are ever held whole."""
        if max(map(len, texts)) <= PIECE:
            return self.encode_cleaned(list(map(self.normalizer.clean, texts)))
        rows = [self._read_in_pieces(text) for text in texts]
        return _joined({name: [row[name] for row in rows] for name in rows[0]})

    def encode_cleaned(self, cleaned: Sequence[str]) -> Encoded:
        rows = {"input_ids": [self._opening + ids + self._closing for ids in map(self._ids, cleaned)]}
        if self._parser in EXTERNAL_PARSERS:
            rows["head_ids"] = list(map(_packed, self._heads(cleaned)))
        return _joined(rows)

    def offsets(self, cleaned: str) -> Offsets:
        """Return each token's span in a cleaned text."""
        return self._tokenizer.encode(cleaned).offsets

    def word_ends(self, words: Sequence[str]) -> list[int]:
        """Return how many tokens some cleaned words have, up to the end of each."""
        ids = map(self._ids if self._words is None else self._words.__getitem__, words)
        return [size // _ID_BYTES for size in accumulate(map(len, ids))]

    def _word_ids(self, word: str) -> bytes:
        if (whole := self._vocabulary.token_to_id(word)) is not None:
            return whole.to_bytes(_ID_BYTES, sys.byteorder)
        return _packed([token.id for token in self._vocabulary.tokenize(word)])

    def _ids(self, cleaned: str) -> bytes:
        if self._words is None:
            return _packed(self._tokenizer.encode(cleaned, add_special_tokens=False).ids)
        return b"".join(map(self._words.__getitem__, cleaned.split()))

    def _heads(self, cleaned: Sequence[str]) -> list[list[int]]:
        offsets = map(self.offsets, cleaned)
        return token_heads(cleaned, offsets, parser=str(self._parser), spacy_model=self._spacy_model)

    def _read_in_pieces(self, text: str) -> dict[str, bytes]:
        ids, heads = bytearray(self._opening), array("i")
        parts = filter(None, (self.normalizer.clean_piece(piece) for _, piece in pieces(text)))
        for cleaned in chain([next(parts, NOTHING)], parts):
            ids += self._ids(f" {cleaned}" if len(ids) > len(self._opening) else cleaned)
            if self._parser in EXTERNAL_PARSERS:
                before = len(heads)
                heads.extend(head and head + before for head in self._heads([cleaned])[0])
        ids += self._closing
        return {"input_ids": bytes(ids)} | ({"head_ids": heads.tobytes()} if heads else {})
