"""VGCN-BERT (Lu and Nie, 2019): an encoder that also attends to embeddings from a vocabulary graph."""

import inspect
from typing import Any

import torch
from torch import Tensor, nn
from transformers import AutoModel, PreTrainedModel
from transformers import initialization as init
from transformers.modeling_outputs import BaseModelOutputWithPooling, SequenceClassifierOutput
from transformers.utils import can_return_tuple

from .configuration_vgcn_bert import VGCNBertConfig
from .layers_embedding import Int8Embedding
from .layers_sequence import gather_tokens, padding_mask
from .layers_vocabulary import VocabularyGraph
from .modeling_classifier import WindowedClassifier, requested_outputs


class VGCNBertPreTrainedModel(PreTrainedModel):
    config_class = VGCNBertConfig
    base_model_prefix = "vgcn_bert"
    supports_gradient_checkpointing = True
    _supports_sdpa = True

    def _init_weights(self, module: nn.Module) -> None:
        super()._init_weights(module)
        if isinstance(module, VocabularyGraph):
            bound = self.config.graph_hidden_size**-0.5
            init.uniform_(module.node_weights, -bound, bound)
            init.copy_(module.row_starts, torch.arange(len(module.row_starts)))
            init.copy_(module.neighbours, torch.arange(len(module.neighbours)))
            init.ones_(module.edge_weights)


class VGCNBertModel(VGCNBertPreTrainedModel):
    """Gives `[CLS] tokens g₁…gₖ [SEP]` to an unmodified encoder. Its graph is the identity until `set_graph`."""

    def __init__(self, config: VGCNBertConfig) -> None:
        super().__init__(config)
        self.encoder = AutoModel.from_config(config.encoder_config, trust_remote_code=False)
        causal = any(getattr(module, "is_causal", False) for module in self.encoder.modules())
        takes_embeddings = "inputs_embeds" in inspect.signature(self.encoder.forward).parameters
        if causal or self.encoder.config.is_encoder_decoder or not takes_embeddings:
            raise ValueError(
                f"A {config.encoder_config.model_type} model cannot be a VGCN-BERT backbone, which must be a "
                "bidirectional text encoder that takes inputs_embeds, such as BERT, RoBERTa or ModernBERT."
            )
        if config.int8_embeddings:
            self.encoder.set_input_embeddings(Int8Embedding(*self.encoder.get_input_embeddings().weight.shape))
        self.graph = None
        if config.num_graph_embeddings:
            self.graph = VocabularyGraph(
                vocab_size=config.encoder_config.vocab_size,
                num_edges=config.num_edges or config.encoder_config.vocab_size,
                hidden_size=config.graph_hidden_size,
                num_embeddings=config.num_graph_embeddings,
                dropout=config.dropout,
            )
        self.post_init()

    def get_input_embeddings(self) -> nn.Module:
        return self.encoder.get_input_embeddings()

    def set_graph(self, adjacency: Any) -> None:
        """Store a normalised adjacency matrix, given as a SciPy CSR array over the encoder's vocabulary."""
        if self.graph is None or adjacency.shape[0] != len(self.graph.node_weights):
            raise ValueError("The graph needs a model with graph embeddings, and a row for each vocabulary entry.")
        self.graph.row_starts = torch.tensor(adjacency.indptr).to(self.graph.row_starts)
        self.graph.neighbours = torch.tensor(adjacency.indices).to(self.graph.neighbours)
        self.graph.edge_weights = torch.tensor(adjacency.data).to(self.graph.edge_weights)
        self.config.num_edges = int(adjacency.nnz)

    def neighbours(self, token_id: int) -> list[tuple[int, float]]:
        """Return a token's neighbours in the graph with their normalised weights, the strongest first."""
        if self.graph is None:
            return []
        edges = slice(*self.graph.row_starts[token_id : token_id + 2].tolist())
        pairs = zip(self.graph.neighbours[edges].tolist(), self.graph.edge_weights[edges].tolist(), strict=True)
        return sorted((pair for pair in pairs if pair[0] != token_id), key=lambda pair: -pair[1])

    @can_return_tuple
    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor | None = None,
        output_attentions: bool | None = None,
        output_hidden_states: bool | None = None,
    ) -> BaseModelOutputWithPooling:
        """Encode one window. The states are `(batch, tokens + k, width)`, with the graph's just before [SEP]."""
        mask = padding_mask(input_ids, attention_mask)
        embeddings = self.get_input_embeddings()(input_ids)
        if self.graph is not None:
            count, tokens = self.config.num_graph_embeddings, input_ids.shape[1]
            separator = mask.sum(dim=1, keepdim=True) - 1
            positions = torch.arange(tokens + count, device=mask.device)
            before = positions < separator
            graph = self.graph(input_ids, embeddings, (before & (positions > 0))[:, :tokens])
            # They go before the padding, not after it, because some encoders attend by distance.
            shifted = torch.where(positions < separator + count, tokens + positions - separator, positions - count)
            joined = torch.cat([embeddings, graph.to(embeddings.dtype)], dim=1)
            embeddings = gather_tokens(joined, torch.where(before, positions, shifted))
            mask = positions <= separator + count
        requested = requested_outputs(
            self.config, output_attentions=output_attentions, output_hidden_states=output_hidden_states
        )
        encoded = self.encoder(inputs_embeds=embeddings, attention_mask=mask.long(), return_dict=True, **requested)
        return BaseModelOutputWithPooling(
            last_hidden_state=encoded.last_hidden_state,
            pooler_output=self._pool(encoded, mask),
            hidden_states=encoded.hidden_states,
            attentions=encoded.attentions,
        )

    def _pool(self, encoded: Any, mask: Tensor) -> Tensor:
        states = encoded.last_hidden_state
        if self.config.pooling == "mean":
            return (states * mask[..., None]).sum(dim=1) / mask.sum(dim=1, keepdim=True)
        pooled = getattr(encoded, "pooler_output", None)
        return states[:, 0] if pooled is None else pooled


class VGCNBertForSequenceClassification(VGCNBertPreTrainedModel, WindowedClassifier):
    """VGCN-BERT with a linear classifier, single-label or multi-label."""

    def __init__(self, config: VGCNBertConfig) -> None:
        super().__init__(config)
        self.vgcn_bert = VGCNBertModel(config)
        self.dropout = nn.Dropout(config.dropout)
        self.classifier = nn.Linear(config.encoder_config.hidden_size, config.num_labels)
        self.post_init()

    @can_return_tuple
    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor | None = None,
        labels: Tensor | None = None,
        inputs_embeds: None = None,
        output_attentions: bool | None = None,
        output_hidden_states: bool | None = None,
    ) -> SequenceClassifierOutput:
        """Score texts of any length. With several labels, a negative or NaN target is unknown.

        Args:
            inputs_embeds: Only None, which wrappers pass. The graph needs the ids.
            output_hidden_states: If a text is longer than a window, the states have a row for each window.
        """
        requested = requested_outputs(
            self.config, output_attentions=output_attentions, output_hidden_states=output_hidden_states
        )
        return self._classify(
            labels, requested, input_ids=input_ids, attention_mask=attention_mask, inputs_embeds=inputs_embeds
        )

    def score_window(  # type: ignore[override]
        self,
        *,
        input_ids: Tensor,
        attention_mask: Tensor | None = None,
        output_attentions: bool = False,
        output_hidden_states: bool = False,
    ) -> dict[str, Any]:
        encoded = self.vgcn_bert(input_ids, attention_mask, output_attentions, output_hidden_states, return_dict=True)
        layers = {name: encoded[name] for name in ("hidden_states", "attentions") if encoded.get(name)}
        return {"logits": self._label_logits(self.dropout(encoded.pooler_output)), **layers}


VGCNBertModel.register_for_auto_class("AutoModel")
VGCNBertForSequenceClassification.register_for_auto_class("AutoModelForSequenceClassification")
