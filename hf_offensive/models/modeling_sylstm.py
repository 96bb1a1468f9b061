"""SyLSTM (Goel and Sharma, 2022): a BiLSTM with a graph convolution over the dependency tree."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import PreTrainedModel
from transformers import initialization as init
from transformers.modeling_outputs import SequenceClassifierOutput
from transformers.utils import ModelOutput, can_return_tuple

from .configuration_sylstm import SyLSTMConfig
from .layers_sequence import BiLSTM, MaskedBatchNorm, padding_mask
from .layers_tree import ArcScorer, TreeConvolution
from .modeling_classifier import WindowedClassifier, masked_binary_loss, requested_outputs


@dataclass
class SyLSTMOutput(ModelOutput):
    """The encoder's output.

    Args:
        last_hidden_state: The BiLSTM's states beside the graph branch's, `(batch, tokens, features)`.
        pooler_output: The BiLSTM's final states beside the pooled graph branch, `(batch, features)`.
        heads: The index of each token's head in the tree that was used, `(batch, tokens)`. A root has its own.
        arc_logits: The built-in parser's scores, `(batch, dependents, heads)`.
        hidden_states: If asked for, the embeddings, the BiLSTM's states and `last_hidden_state`.
    """

    last_hidden_state: Tensor | None = None
    pooler_output: Tensor | None = None
    heads: Tensor | None = None
    arc_logits: Tensor | None = None
    hidden_states: tuple[Tensor, ...] | None = None
    attentions: None = None


class SyLSTMPreTrainedModel(PreTrainedModel):
    config_class = SyLSTMConfig
    base_model_prefix = "sylstm"

    def _init_weights(self, module: nn.Module) -> None:
        super()._init_weights(module)
        if isinstance(module, nn.Linear):
            init.xavier_uniform_(module.weight)


class SyLSTMModel(SyLSTMPreTrainedModel):
    """The semantic and syntactic encoders, without a classifier."""

    def __init__(self, config: SyLSTMConfig) -> None:
        super().__init__(config)
        width = 2 * config.hidden_size
        self.embed_tokens = nn.Embedding(config.vocab_size, config.embedding_size, config.pad_token_id)
        self.embedding_dropout = nn.Dropout(config.embedding_dropout)
        self.lstm = BiLSTM(
            input_size=config.embedding_size,
            hidden_size=config.hidden_size,
            num_layers=config.num_hidden_layers,
            dropout=config.lstm_dropout,
        )
        self.lstm_norm = MaskedBatchNorm(width, momentum=config.batch_norm_momentum)
        self.parser = ArcScorer(input_size=width, arc_size=config.arc_size) if config.parser == "builtin" else None
        self.convolution = TreeConvolution(
            input_size=width, output_size=config.graph_size, edge_weight=config.edge_weight
        )
        self.graph_norm = MaskedBatchNorm(config.graph_size, momentum=config.batch_norm_momentum)
        self.graph_dropout = nn.Dropout(config.graph_dropout)
        self.feed_forward = nn.Linear(config.graph_size, config.graph_size)
        self.post_init()

    @can_return_tuple
    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor | None = None,
        head_ids: Tensor | None = None,
        output_attentions: bool | None = None,
        output_hidden_states: bool | None = None,
    ) -> SyLSTMOutput:
        """Encode one window. The model has no attention, so `attentions` is always None."""
        mask = padding_mask(input_ids, attention_mask)
        embeddings = self.embedding_dropout(self.embed_tokens(input_ids))
        states, final = self.lstm(embeddings, mask)
        states = self.lstm_norm(states, mask)
        arc_logits = None if self.parser is None else self.parser(states, mask)
        heads = self._heads(mask, head_ids, arc_logits)
        graph = self.graph_norm(self.convolution(states, heads).relu(), mask)
        graph = self.feed_forward(self.graph_dropout(graph)).relu() * mask[..., None].to(graph.dtype)
        # After the ReLU nothing is negative, so the zeros at the padding cannot win a maximum.
        pooled = graph.amax(dim=1) if self.config.pooling == "max" else graph.sum(dim=1) / mask.sum(1, keepdim=True)
        last = torch.cat([states, graph], dim=-1)
        requested = requested_outputs(self.config, output_hidden_states=output_hidden_states)
        return SyLSTMOutput(
            last_hidden_state=last,
            pooler_output=torch.cat([final, pooled], dim=-1),
            heads=heads,
            arc_logits=arc_logits,
            hidden_states=(embeddings, states, last) if requested["output_hidden_states"] else None,
        )

    def _heads(self, mask: Tensor, head_ids: Tensor | None, arc_logits: Tensor | None) -> Tensor:
        positions = torch.arange(mask.shape[1], device=mask.device).expand_as(mask)
        if arc_logits is not None:
            return torch.where(mask, arc_logits.argmax(dim=-1), positions)
        if self.config.parser == "none":
            return positions
        if head_ids is None:
            raise ValueError(f'With parser="{self.config.parser}" the model needs the tokenizer\'s head_ids.')
        return torch.where(mask & (head_ids > 0), head_ids - 1, positions)


class SyLSTMForSequenceClassification(SyLSTMPreTrainedModel, WindowedClassifier):
    """SyLSTM with a linear classifier, single-label or multi-label."""

    def __init__(self, config: SyLSTMConfig) -> None:
        super().__init__(config)
        features = 2 * config.hidden_size + config.graph_size
        self.sylstm = SyLSTMModel(config)
        self.classifier = nn.Linear(features, config.num_labels)
        self.rationale = nn.Linear(features, 1) if config.rationale_head else None
        self.post_init()

    @can_return_tuple
    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor | None = None,
        head_ids: Tensor | None = None,
        rationales: Tensor | None = None,
        labels: Tensor | None = None,
        inputs_embeds: None = None,
        output_attentions: bool | None = None,
        output_hidden_states: bool | None = None,
    ) -> SequenceClassifierOutput:
        """Score texts of any length.

        Args:
            head_ids: Each token's head as index + 1, or 0 for none.
            rationales: Targets of the rationale head for each token, negative where unknown.
            labels: Class indices or class probabilities. With several labels, a negative or NaN target is unknown.
            inputs_embeds: Only None, which wrappers pass.
            output_hidden_states: If a text is longer than a window, the states have a row for each window.
        """
        return self._classify(
            labels,
            requested_outputs(self.config, output_hidden_states=output_hidden_states),
            input_ids=input_ids,
            attention_mask=attention_mask,
            head_ids=head_ids,
            rationales=rationales,
            inputs_embeds=inputs_embeds,
        )

    def window_outputs(self) -> list[str]:
        return ["logits", "heads", *(["token_logits"] if self.rationale else [])]

    def score_window(  # type: ignore[override]
        self,
        *,
        input_ids: Tensor,
        attention_mask: Tensor | None = None,
        head_ids: Tensor | None = None,
        rationales: Tensor | None = None,
        output_hidden_states: bool = False,
    ) -> dict[str, Any]:
        encoded = self.sylstm(
            input_ids, attention_mask, head_ids, output_hidden_states=output_hidden_states, return_dict=True
        )
        scored = {"logits": self._label_logits(encoded.pooler_output), "heads": encoded.heads}
        if output_hidden_states:
            scored["hidden_states"] = encoded.hidden_states
        losses = []
        if encoded.arc_logits is not None and head_ids is not None:
            targets = head_ids.flatten() - 1
            total = functional.cross_entropy(
                encoded.arc_logits.flatten(0, 1), targets, ignore_index=-1, reduction="sum"
            )
            losses.append(self.config.parser_loss_weight * total / (targets >= 0).sum().clamp(min=1))
        if self.rationale is not None:
            scored["token_logits"] = self.rationale(encoded.last_hidden_state)[..., 0]
            if rationales is not None:
                targets = rationales.masked_fill(~padding_mask(input_ids, attention_mask), -1)
                losses.append(self.config.rationale_loss_weight * masked_binary_loss(scored["token_logits"], targets))
        if losses:
            scored["auxiliary_loss"] = torch.stack(losses).sum()
        return scored


SyLSTMModel.register_for_auto_class("AutoModel")
SyLSTMForSequenceClassification.register_for_auto_class("AutoModelForSequenceClassification")
