"""A checkpoint's torch model and transformers tokenizer, always through this package's own classes."""

from pathlib import Path

import torch

from hf_offensive.errors import CheckpointError
from hf_offensive.inference.checkpoint import Checkpoint
from hf_offensive.models.modeling_classifier import WindowedClassifier
from hf_offensive.models.modeling_sylstm import SyLSTMForSequenceClassification
from hf_offensive.models.modeling_vgcn_bert import VGCNBertForSequenceClassification
from hf_offensive.models.tokenization_cleaning import CleaningTokenizer
from hf_offensive.models.tokenization_sylstm import SyLSTMTokenizer
from hf_offensive.models.tokenization_vgcn_bert import VGCNBertTokenizer

_CLASSES: dict[str, tuple[type[WindowedClassifier], type[CleaningTokenizer]]] = {
    "sylstm": (SyLSTMForSequenceClassification, SyLSTMTokenizer),
    "vgcn_bert": (VGCNBertForSequenceClassification, VGCNBertTokenizer),
}


def load_model(source: str | Path | None = None) -> WindowedClassifier:
    """Load a classifier in float32. Weights that are missing or misshapen are an error, never random."""
    checkpoint = Checkpoint.open(source)
    model, report = _CLASSES[checkpoint.description.model_type][0].from_pretrained(
        checkpoint.folder, dtype=torch.float32, output_loading_info=True, ignore_mismatched_sizes=True
    )
    if wrong := [*report["missing_keys"], *(key for key, *_ in report["mismatched_keys"])]:
        raise CheckpointError(f"The weights in {checkpoint.folder} do not match its config, starting at {min(wrong)}.")
    return model


def load_tokenizer(source: str | Path | None = None) -> CleaningTokenizer:
    checkpoint = Checkpoint.open(source)
    tokenizer = _CLASSES[checkpoint.description.model_type][1].from_pretrained(checkpoint.folder)
    checkpoint.check_vocabulary(tokenizer.get_vocab())
    return tokenizer
