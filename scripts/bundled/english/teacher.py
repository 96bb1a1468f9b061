"""The teacher: a pretrained encoder that learns the labelled text, and knows more of the world than the student."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from transformers import AutoModelForSequenceClassification, AutoTokenizer, set_seed

from hf_offensive.models.modeling_classifier import masked_binary_loss
from scripts.backbones import Backbone
from scripts.bundled.english.material import read_material
from scripts.bundled.english.mixture import mixed
from scripts.bundled.fitting import fit_batches, for_inference
from scripts.bundled.labels import LABELS, targets
from scripts.bundled.ragged import Ragged, token_ids

_TRAINING = {"learning_rate": 3e-5, "warmup_steps": 0.06, "weight_decay": 0.01, "adam_beta2": 0.98}
_BATCH, _SCORED_AT_ONCE = 256, 2048
_MOST_TOKENS = 96


def _loss(outputs: Any, labels: torch.Tensor, **_: Any) -> torch.Tensor:
    return masked_binary_loss(outputs.logits, labels)


def train_teacher(material: Path, backbone: Backbone, output: Path, scratch: Path) -> None:
    set_seed(0)
    rows, tokenizer = mixed(read_material(material), "teacher"), AutoTokenizer.from_pretrained(backbone.folder())
    model = AutoModelForSequenceClassification.from_pretrained(
        backbone.folder(), num_labels=len(LABELS), dtype=torch.float32, ignore_mismatched_sizes=True
    )
    tokens = Ragged.of(token_ids(tokenizer.backend_tokenizer, rows.text.tolist(), most=_MOST_TOKENS))
    labels = torch.tensor(targets(rows))
    batches = [
        tokens.take(batch).inputs(tokenizer.pad_token_id) | {"labels": labels[batch]}
        for batch in tokens.by_length(size=_BATCH)
    ]
    fit_batches(model, batches, scratch, loss=_loss, half=True, **_TRAINING)
    for part in (model, tokenizer):
        part.save_pretrained(output)


class Teacher:
    def __init__(self, folder: Path) -> None:
        self._tokenizer = AutoTokenizer.from_pretrained(folder)
        self._model = for_inference(AutoModelForSequenceClassification.from_pretrained(folder))

    def encode(self, texts: Sequence[str]) -> Ragged:
        return Ragged.of(token_ids(self._tokenizer.backend_tokenizer, texts, most=_MOST_TOKENS))

    @torch.inference_mode()
    def probabilities(self, tokens: Ragged) -> NDArray[np.float32]:
        """Return `(texts, labels)`."""
        batches, logits = tokens.by_length(size=_SCORED_AT_ONCE), []
        for batch in batches:
            inputs = tokens.take(batch).inputs(self._tokenizer.pad_token_id)
            logits.append(self._model(**{name: one.to(self._model.device) for name, one in inputs.items()}).logits)
        return torch.cat(logits).float().sigmoid().cpu().numpy()[np.concatenate(batches).argsort()]
