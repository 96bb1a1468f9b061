"""A fast tokenizer that cleans its text first. Both models' tokenizers build on it."""

from pathlib import Path
from typing import Any, ClassVar

from transformers import BatchEncoding, PreTrainedTokenizerFast

from .normalization import Normalizer
from .normalization_files import NORMALIZER_FILE, load_normalizer, save_normalizer
from .words import original_offsets


class CleaningTokenizer(PreTrainedTokenizerFast):
    """Runs a `Normalizer`, then any `tokenizers` vocabulary. `offset_mapping` points into the text as given."""

    vocab_files_names: ClassVar = {"tokenizer_file": "tokenizer.json", "normalizer_file": NORMALIZER_FILE}
    model_input_names = ["input_ids", "attention_mask"]  # noqa: RUF012

    def __init__(self, *, normalizer: Normalizer | None = None, normalizer_file: str | None = None, **kwargs: Any):
        if normalizer is None:
            if normalizer_file is None:
                raise ValueError(f"The tokenizer needs a normalizer, or the checkpoint's {NORMALIZER_FILE}.")
            normalizer = load_normalizer(normalizer_file)
        self.normalizer = normalizer
        # A comment that spells out "[SEP]" is text like any other.
        super().__init__(**kwargs | {"split_special_tokens": True, "padding_side": "right"})

    @classmethod
    def convert_to_native_format(cls, trust_remote_code: bool = False, **kwargs: Any) -> dict[str, Any]:
        """Load `tokenizer.json` as it is, where transformers would rebuild it from its vocabulary."""
        return kwargs

    def _save_pretrained(
        self,
        save_directory: Any,
        file_names: tuple[str, ...],
        legacy_format: bool | None = None,
        filename_prefix: str | None = None,
    ) -> tuple[str, ...]:
        path = Path(save_directory, f"{filename_prefix}-{NORMALIZER_FILE}" if filename_prefix else NORMALIZER_FILE)
        save_normalizer(self.normalizer, path)
        return super()._save_pretrained(save_directory, (*file_names, str(path)), legacy_format, filename_prefix)

    def _add_fields(self, encoded: BatchEncoding, cleaned: list[str]) -> None:
        """Add the model's further inputs to a batch."""

    def _encode_plus(self, text: Any, text_pair: Any = None, **kwargs: Any) -> BatchEncoding:
        texts = [text] if isinstance(text, str) else text
        if text_pair is not None or kwargs.get("is_split_into_words") or not all(isinstance(t, str) for t in texts):
            raise ValueError("This tokenizer takes a string or a list of strings: no pairs, and no split words.")
        tensor_type = kwargs.pop("return_tensors", None)
        cleaned = [self.normalizer.clean(one) for one in texts]
        # Not verbose: the model scores a long text in windows, so the warning about its length would be false.
        encoded = super()._encode_plus(cleaned, **kwargs | {"verbose": False})
        sources = encoded.get("overflow_to_sample_mapping", range(len(texts)))
        self._add_fields(encoded, [cleaned[source] for source in sources])
        if "offset_mapping" in encoded:
            words = [self.normalizer.words(one) for one in texts]
            rows = zip(sources, encoded["offset_mapping"], strict=True)
            encoded["offset_mapping"] = [original_offsets(words[source], offsets) for source, offsets in rows]
        if isinstance(text, str) and tensor_type is None and not kwargs.get("return_overflowing_tokens"):
            return BatchEncoding({name: rows[0] for name, rows in encoded.items()}, encoded.encodings)
        return encoded.convert_to_tensors(tensor_type)
