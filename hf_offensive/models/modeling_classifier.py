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
_LAYER_OUTPUTS = ("hidden_states", "attentions")


def masked_binary_loss(logits: Tensor, targets: Tensor, positive_weights: Tensor | None = None) -> Tensor:
    """Return the mean binary cross-entropy over the known targets. A negative or NaN target is unknown."""
    known = targets >= 0
    losses = functional.binary_cross_entropy_with_logits(
        logits.float(), torch.where(known, targets, 0).float(), pos_weight=positive_weights, reduction="none"
    )
    return (losses * known).sum() / known.sum().clamp(min=1)


def requested_outputs(config: Any, **flags: bool | None) -> dict[str, bool]:
    """Return `output_hidden_states` and its like, with the config's value for each that the caller left out."""
    return {name: getattr(config, name) if flag is None else flag for name, flag in flags.items()}


class WindowedClassifier(PreTrainedModel):
    """A classifier that reads a text of any length. A subclass scores texts that fit in one window."""

    classifier: nn.Linear

    def score_window(self, **inputs: Any) -> dict[str, Any]:
        """Return `logits`, the per-token outputs that the runtime uses and, in training, an `auxiliary_loss`.

        If they are asked for, `hidden_states` and `attentions` hold a tensor for each layer.
        """
        raise NotImplementedError

    def window_outputs(self) -> list[str]:
        """Return the names of what `score_window` gives outside training."""
        return ["logits"]

    def save_pretrained(self, save_directory: str | Path, *args: Any, **kwargs: Any) -> None:
        # transformers records only the saved class, so AutoModel would not find the encoder.
        module = type(self).__module__.rpartition(".")[2]
        self.config.auto_map = {"AutoModel": f"{module}.{type(self.base_model).__name__}"}
        super().save_pretrained(save_directory, *args, **kwargs)

    def _label_logits(self, pooled: Tensor) -> Tensor:
        """The head predicts each label given its parent. Return the unconditional logits."""
        conditional = self.classifier(pooled).float()
        parents = self.config.label_parents
        if not parents:
            return conditional
        labels = list(self.config.id2label.values())
        parent_columns = [labels.index(parents.get(label, label)) for label in labels]
        # A label without a parent is treated as the child of something certain.
        certainty = conditional.new_tensor([0 if label in parents else _CERTAIN for label in labels])
        against = own = -conditional[:, None]
        for _ in range(_generations(parents)):
            # σ(-c) = σ(-a)σ(-b) where c = log(e^a + e^b + e^(a+b)).
            parent = against[..., parent_columns] - certainty
            against = torch.cat([own, parent, own + parent], dim=1).logsumexp(dim=1, keepdim=True)
        return -against[:, 0]

    def _classify(
        self, labels: Tensor | None, requested: dict[str, bool], **given: Tensor | None
    ) -> SequenceClassifierOutput:
        inputs = {name: value for name, value in given.items() if value is not None}
        if "inputs_embeds" in inputs:
            raise ValueError("This model reads input_ids, and cannot take inputs_embeds in their place.")
        if labels is not None and self.config.problem_type is None:
            self.config.problem_type = MULTI_LABEL if labels.ndim == 2 else "single_label_classification"
        windowing = Windowing.from_config(vars(self.config) | {"model_type": self.config.model_type})
        fits = inputs["input_ids"].shape[1] <= windowing.size
        scored = self.score_window(**inputs, **requested) if fits else self._score_long(inputs, windowing, requested)
        loss = None if labels is None else self._loss(scored["logits"], labels) + scored.get("auxiliary_loss", 0)
        layers = {name: scored.get(name) for name in _LAYER_OUTPUTS}
        return SequenceClassifierOutput(loss=loss, logits=scored["logits"], **layers)

    def _score_long(
        self, inputs: dict[str, Tensor], windowing: Windowing, requested: dict[str, bool]
    ) -> dict[str, Any]:
        """The logits have a row for each text, and the layers' outputs one for each window."""
        inputs["attention_mask"] = padding_mask(inputs["input_ids"], inputs.get("attention_mask")).long()
        lengths = inputs["attention_mask"].sum(dim=1).tolist()
        counts = [len(windowing.plan(length)[0]) for length in lengths]
        windows = {name: _windows(name, field, lengths, windowing) for name, field in inputs.items()}
        # Training keeps every window's activations anyway, so smaller batches would save nothing.
        at_once = sum(counts) if self.training else _WINDOWS_AT_ONCE
        parts = [
            self.score_window(**{name: field[start : start + at_once] for name, field in windows.items()}, **requested)
            for start in range(0, sum(counts), at_once)
        ]
        logits = _text_logits(torch.cat([part["logits"] for part in parts]), counts, windowing)
        scored: dict[str, Any] = {"logits": logits}
        for name in parts[0].keys() & _LAYER_OUTPUTS:
            scored[name] = tuple(map(torch.cat, zip(*(part[name] for part in parts), strict=True)))
        if "auxiliary_loss" in parts[0]:
            scored["auxiliary_loss"] = torch.stack([part["auxiliary_loss"] for part in parts]).mean()
        return scored

    def _loss(self, logits: Tensor, labels: Tensor) -> Tensor:
        weights = logits.new_tensor(self.config.class_weights) if self.config.class_weights else None
        if self.config.problem_type == MULTI_LABEL:
            return masked_binary_loss(logits, labels, weights)
        return functional.cross_entropy(logits, labels, weight=weights)


def _generations(parents: dict[str, str]) -> int:
    """Return the length of the longest chain of parents."""
    count, pending = 0, set(parents)
    while pending and count < len(parents):
        count, pending = count + 1, {label for label in pending if parents[label] in pending}
    return count


def _windows(name: str, field: Tensor, lengths: list[int], windowing: Windowing) -> Tensor:
    """Cut a padded field, `(texts, tokens)`, into `(windows, width)`."""
    rows = zip(field.cpu().numpy(), lengths, strict=True)
    cut = [torch.from_numpy(window) for row, length in rows for window in windowing.split(name, row[:length])]
    return pad_sequence(cut, batch_first=True).to(field.device)


def _text_logits(window_logits: Tensor, counts: list[int], windowing: Windowing) -> Tensor:
    """Return `(texts, labels)`, each logit from the window that speaks for it."""
    values, edges = window_logits.detach().cpu().numpy(), np.cumsum([0, *counts])
    chosen = np.stack([start + windowing.choose(values[start:end]) for start, end in pairwise(edges)])
    discount = torch.from_numpy(windowing.discount(np.array(counts), values.shape[1]))
    return window_logits.gather(0, torch.from_numpy(chosen).to(window_logits.device)) - discount.to(window_logits)
