"""SyLSTM's tokenizer."""

from typing import Any

from transformers import BatchEncoding

from .parsing import EXTERNAL_PARSERS, token_heads
from .tokenization_cleaning import CleaningTokenizer


class SyLSTMTokenizer(CleaningTokenizer):
    """Cleans and splits text and, unless the model parses for itself, adds the tree as `head_ids`.

    A head is written as its index + 1, so that 0, the padding value, means none. A root is its own head.
    """

    def __init__(self, *, parser: str = "spacy", spacy_model: str = "en_core_web_sm", **kwargs: Any) -> None:
        self.parser = parser
        self.spacy_model = spacy_model
        defaults: dict[str, Any] = {"pad_token": "[PAD]", "unk_token": "[UNK]"}
        super().__init__(parser=parser, spacy_model=spacy_model, **defaults | kwargs)

    def _add_fields(self, encoded: BatchEncoding, cleaned: list[str]) -> None:
        if self.parser in EXTERNAL_PARSERS:
            offsets = (encoding.offsets for encoding in encoded.encodings or ())
            encoded["head_ids"] = token_heads(cleaned, offsets, parser=self.parser, spacy_model=self.spacy_model)

    def _pad(self, encoded_inputs: Any, *args: Any, **kwargs: Any) -> dict[str, Any]:
        padded = super()._pad(encoded_inputs, *args, **kwargs)
        if "head_ids" in padded:
            padded["head_ids"] = [*padded["head_ids"], *[0] * (len(padded["input_ids"]) - len(padded["head_ids"]))]
        return padded


SyLSTMTokenizer.register_for_auto_class()
