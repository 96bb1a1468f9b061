"""What both classifiers share: windows for long texts, the label hierarchy and the loss."""

from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence
from transformers import PreTrainedModel
from transformers.modeling_outputs import SequenceClassifierOutput

from .layers_sequence import padding_mask
from .windows import MULTI_LABEL, Windowing

_WINDOWS_AT_ONCE = 64
_CERTAIN = 1e4


def masked_binary_loss(logits: Tensor, targets: Tensor, positive_weights: Tensor | None = None) -> Tensor:
    """Return the mean binary cross-entropy over the known targets. A negative or NaN target is unknown."""
    known = targets >= 0
    losses = functional.binary_cross_entropy_with_logits(
        logits.float(), torch.where(known, targets, 0).float(), pos_weight=positive_weights, reduction="none"
    )
    return (losses * known).sum() / known.sum().clamp(min=1)


class WindowedClassifier(PreTrainedModel):
    """A classifier that reads a text of any length. A subclass scores texts that fit in one window."""

    classifier: nn.Linear

    def score_window(self, **inputs: Any) -> dict[str, Tensor]:
        """Return `logits`, the per-token outputs that the runtime uses and, in training, an `auxiliary_loss`."""
        raise NotImplementedError

    def save_pretrained(self, save_directory: str | Path, *args: Any, **kwargs: Any) -> None:
        # transformers records only the saved class, so AutoModel would not find the encoder.
        module = type(self).__module__.rpartition(".")[2]
        self.config.auto_map = {"AutoModel": f"{module}.{type(self.base_model).__name__}"}
        super().save_pretrained(save_directory, *args, **kwargs)

    def _label_logits(self, pooled: Tensor) -> Tensor:
        logits = self.classifier(pooled).float()
        if not self.config.label_parents:
            return logits
        labels, parents = list(self.config.id2label.values()), self.config.label_parents
        sources = [labels.index(parents.get(label, label)) for label in labels]
        certain = logits.new_tensor([0 if label in parents else _CERTAIN for label in labels])
        combined, pending = logits, set(parents)
        # Each round settles one more generation: σ(a)σ(b) = σ(-log(e^-a + e^-b + e^-(a+b))).
        for _ in labels:
            inherited = combined[:, sources] + certain
            combined = -torch.stack([-logits, -inherited, -logits - inherited]).logsumexp(dim=0)
            if not (pending := {label for label in pending if parents[label] in pending}):
                break
        return combined

    def _classify(self, labels: Tensor | None, **given: Tensor | None) -> SequenceClassifierOutput:
        inputs = {name: value for name, value in given.items() if value is not None}
        if labels is not None and self.config.problem_type is None:
            self.config.problem_type = MULTI_LABEL if labels.ndim == 2 else "single_label_classification"
        windowing = Windowing.from_config(vars(self.config) | {"model_type": self.config.model_type})
        fits = inputs["input_ids"].shape[1] <= windowing.size
        scored = self.score_window(**inputs) if fits else self._score_long(inputs, windowing)
        loss = None if labels is None else self._loss(scored["logits"], labels) + scored.get("auxiliary_loss", 0)
        return SequenceClassifierOutput(loss=loss, logits=scored["logits"])

    def _score_long(self, inputs: dict[str, Tensor], windowing: Windowing) -> dict[str, Tensor]:
        inputs["attention_mask"] = padding_mask(inputs["input_ids"], inputs.get("attention_mask")).long()
        lengths = inputs["attention_mask"].sum(dim=1).tolist()
        counts = [len(windowing.positions(length)) for length in lengths]
        # Training keeps every window's activations anyway, so smaller batches would save nothing.
        at_once = sum(counts) if self.training else _WINDOWS_AT_ONCE
        windows = {}
        for name, field in inputs.items():
            rows = zip(field.cpu().numpy(), lengths, strict=True)
            cut = [torch.from_numpy(window) for row, length in rows for window in windowing.split(name, row[:length])]
            windows[name] = pad_sequence(cut, batch_first=True).to(field.device).split(at_once)
        batches = (dict(zip(windows, batch, strict=True)) for batch in zip(*windows.values(), strict=True))
        parts = [self.score_window(**batch) for batch in batches]
        logits = torch.cat([part["logits"] for part in parts])
        values, edges = logits.detach().cpu().numpy(), np.cumsum([0, *counts])
        chosen = np.stack([start + windowing.choose(values[start:end]) for start, end in pairwise(edges)])
        scored = {"logits": logits.gather(0, torch.from_numpy(chosen).to(logits.device))}
        if "auxiliary_loss" in parts[0]:
            scored["auxiliary_loss"] = torch.stack([part["auxiliary_loss"] for part in parts]).mean()
        return scored

    def _loss(self, logits: Tensor, labels: Tensor) -> Tensor:
        weights = logits.new_tensor(self.config.class_weights) if self.config.class_weights else None
        if self.config.problem_type == MULTI_LABEL:
            return masked_binary_loss(logits, labels, weights)
        return functional.cross_entropy(logits, labels, weight=weights)
