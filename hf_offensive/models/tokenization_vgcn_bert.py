"""VGCN-BERT's tokenizer."""

from collections.abc import Iterator, Sequence
from typing import Any

from transformers import PreTrainedTokenizerFast

from .tokenization_cleaning import CleaningTokenizer

_TEXTS_AT_ONCE = 2000


class VGCNBertTokenizer(CleaningTokenizer):
    """Cleans text, then splits it with the backbone's vocabulary into `[CLS] tokens [SEP]`."""

    @classmethod
    def from_backbone(cls, backbone: PreTrainedTokenizerFast, **kwargs: Any) -> "VGCNBertTokenizer":
        """Wrap a backbone's tokenizer. `kwargs` must hold the `normalizer`."""
        frame = backbone("a", return_special_tokens_mask=True)["special_tokens_mask"]
        if backbone.pad_token is None or sum(frame) != 2 or not frame[0] or not frame[-1]:
            raise ValueError(
                f"{backbone.name_or_path} cannot be a VGCN-BERT backbone: its tokenizer must have a padding token "
                "and frame a text as BERT's [CLS] and [SEP] do. Choose an encoder such as BERT or RoBERTa."
            )
        tokenizer = cls(tokenizer_object=backbone.backend_tokenizer, **backbone.special_tokens_map, **kwargs)
        # Some backbones are saved with truncation switched on, which would cut texts silently.
        for inherited in ("max_length", "stride", "truncation_side", "truncation_strategy"):
            tokenizer.init_kwargs.pop(inherited, None)
        tokenizer.backend_tokenizer.no_truncation()
        tokenizer.backend_tokenizer.no_padding()
        return tokenizer

    def content_ids(self, texts: Sequence[str]) -> Iterator[list[int]]:
        """Yield each text's token ids without any special token, as the vocabulary graph counts them."""
        special = set(self.all_special_ids)
        for start in range(0, len(texts), _TEXTS_AT_ONCE):
            cleaned = [self.normalizer.clean(text) for text in texts[start : start + _TEXTS_AT_ONCE]]
            for encoding in self.backend_tokenizer.encode_batch_fast(cleaned, add_special_tokens=False):
                yield [token for token in encoding.ids if token not in special]


VGCNBertTokenizer.register_for_auto_class()
