"""A checkpoint's tokenizer, without transformers."""

from collections.abc import Sequence

from tokenizers import Encoding, Tokenizer

from hf_offensive.errors import CheckpointError
from hf_offensive.inference.checkpoint import Checkpoint
from hf_offensive.models.normalization_files import NORMALIZER_FILE, load_normalizer
from hf_offensive.models.parsing import EXTERNAL_PARSERS, align_heads, load_spacy, parse

_FEWEST_WORTH_THREADS = 4


class TextEncoder:
    """Turns cleaned text into the model's inputs, as the checkpoint's transformers tokenizer does."""

    def __init__(self, checkpoint: Checkpoint, *, threads: int) -> None:
        try:
            self.normalizer = load_normalizer(checkpoint.folder / NORMALIZER_FILE)
            self._tokenizer = Tokenizer.from_file(str(checkpoint.folder / "tokenizer.json"))
        except Exception as error:  # tokenizers raises a bare Exception.
            raise CheckpointError(f"The tokenizer in {checkpoint.folder} is truncated or damaged ({error}).") from error
        # A tokenizer is saved with the settings of its last call.
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        self._tokenizer.encode_special_tokens = True
        self._threads = threads
        self._parser = checkpoint.config.get("parser")
        self._spacy_model = checkpoint.read_json("tokenizer_config.json").get("spacy_model", "")
        if self._parser == "spacy":
            load_spacy(self._spacy_model)

    def tokenize(self, cleaned: Sequence[str], *, offsets: bool = False) -> list[Encoding]:
        if self._threads == 1 or len(cleaned) < _FEWEST_WORTH_THREADS:
            return list(map(self._tokenizer.encode, cleaned))
        with_offsets = offsets or self._parser in EXTERNAL_PARSERS
        return (self._tokenizer.encode_batch if with_offsets else self._tokenizer.encode_batch_fast)(cleaned)

    def inputs(self, cleaned: Sequence[str], encodings: Sequence[Encoding]) -> dict[str, list[list[int]]]:
        """Return `input_ids` and, if the model does not parse for itself, `head_ids`, unpadded."""
        fields = {"input_ids": [encoding.ids for encoding in encodings]}
        if self._parser in EXTERNAL_PARSERS:
            trees = parse(cleaned, parser=self._parser, spacy_model=self._spacy_model)
            fields["head_ids"] = [align_heads(tree, one.offsets) for tree, one in zip(trees, encodings, strict=True)]
        return fields
