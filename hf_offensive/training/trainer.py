"""The one training loop: transformers' `Trainer`, with this package's collator and metric."""

from typing import Any

import numpy as np
import torch
from datasets import Column, Dataset
from torch import nn
from torch.utils.data import SequentialSampler
from transformers import EarlyStoppingCallback, EvalPrediction, PreTrainedModel, Trainer

from hf_offensive.data.collator import GraphDataCollator
from hf_offensive.evaluation.offensive_metric import OffensiveMetric
from hf_offensive.models.layers_sequence import MaskedBatchNorm
from hf_offensive.models.windows import MULTI_LABEL


def use_plain_attention(model: PreTrainedModel) -> None:
    """On a CPU, the fused kernel's backward pass takes nearly half of a step on short texts."""
    if model.config.model_type == "vgcn_bert":
        model.base_model.encoder.set_attn_implementation("eager")


def steady(model: nn.Module) -> None:
    """Make a model train as it scores, without dropout and without a batch's own statistics."""

    def use_running_statistics(norm: nn.Module, _: Any) -> None:
        norm.eval()

    for module in model.modules():
        if isinstance(module, MaskedBatchNorm):
            module.register_forward_pre_hook(use_running_statistics)
        elif isinstance(module, nn.Dropout):
            module.p = 0.0


def _by_length(split: Dataset) -> tuple[Dataset, np.ndarray]:
    order = np.argsort(split["length"][:], kind="stable")
    return split.select(order, keep_in_memory=True), order


class GraphTrainer(Trainer):
    """A `Trainer` for either model. It takes `model` and `processing_class`, and supplies the rest."""

    def __init__(self, *, patience: int | None = None, **kwargs: Any) -> None:
        kwargs.setdefault("data_collator", GraphDataCollator(kwargs["processing_class"]))
        kwargs.setdefault("compute_metrics", self._metrics)
        if "length" in getattr(kwargs.get("eval_dataset"), "column_names", ()):
            kwargs["eval_dataset"] = _by_length(kwargs["eval_dataset"])[0]
        super().__init__(**kwargs)
        # cuDNN plans its attention anew for each shape of batch, which takes longer than many steps.
        torch.backends.cuda.enable_cudnn_sdp(False)
        self._config = kwargs["model"].config
        if self.args.device.type == "cpu":
            use_plain_attention(kwargs["model"])
        if patience:
            self.add_callback(EarlyStoppingCallback(patience))

    def predicted_labels(self, logits: np.ndarray) -> np.ndarray:
        """Return class indices or, with several labels, 0 and 1 for each."""
        return (logits >= 0).astype(np.float32) if self._config.problem_type == MULTI_LABEL else logits.argmax(axis=1)

    def predict_by_length(self, split: Dataset, *, prefix: str) -> tuple[np.ndarray, dict[str, float]]:
        """Return a split's logits in its own order, and its metrics. Like lengths are batched together."""
        ordered, order = _by_length(split)
        predicted = self.predict(ordered, metric_key_prefix=prefix)
        return np.asarray(predicted.predictions)[order.argsort()], predicted.metrics or {}

    def _metrics(self, evaluated: EvalPrediction) -> dict[str, float]:
        multi_label = self._config.problem_type == MULTI_LABEL
        metric = OffensiveMetric(config_name="multilabel" if multi_label else None, keep_in_memory=True)
        return metric.compute(
            predictions=self.predicted_labels(np.asarray(evaluated.predictions)),
            references=evaluated.label_ids,
            labels=list(self._config.id2label.values()),
        )

    def _get_train_sampler(self, train_dataset: Any = None) -> Any:
        sampler = super()._get_train_sampler(train_dataset)
        # Trainer hands over a lazy column, which the sampler would read one row at a time in every epoch.
        if isinstance(getattr(sampler, "lengths", None), Column):
            sampler.lengths = list(sampler.lengths[:])
        return sampler

    def _get_eval_sampler(self, eval_dataset: Any) -> SequentialSampler:
        # Grouping by length would shuffle the predictions.
        return SequentialSampler(eval_dataset)

    def evaluation_loop(self, *args: Any, **kwargs: Any) -> Any:
        # Each rank has its own batch-norm statistics. Evaluate rank 0's, which are the ones that get saved.
        if torch.distributed.is_initialized() and self.model is not None:
            for name, buffer in self.model.named_buffers():
                if ".running_" in name:
                    torch.distributed.broadcast(buffer, src=0)
        return super().evaluation_loop(*args, **kwargs)
