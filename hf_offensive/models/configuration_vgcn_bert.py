"""VGCN-BERT's configuration."""

from typing import Any, ClassVar

from transformers import AutoConfig, PreTrainedConfig
from transformers.configuration_utils import SubConfigSpec

from .configuration_classifier import ClassifierConfig


class VGCNBertConfig(ClassifierConfig):
    """An encoder whose input also holds vocabulary-graph embeddings. The defaults are the paper's.

    Args:
        encoder_config: The backbone's own config.
        max_seq_length: The positions that the backbone reads at once, the graph embeddings included.
        num_graph_embeddings: How many embeddings the graph adds to a text. Zero gives the plain encoder.
        num_edges: The stored entries of the adjacency matrix. None means the identity graph.
        pooling: What the classifier reads: "cls", or the "mean" of all positions, as sentence encoders do.
        int8_embeddings: Whether the token embeddings are a fixed table of 8-bit rows, a quarter of the size.
            The ONNX graph of such a model also multiplies in eight bits.
    """

    model_type = "vgcn_bert"
    sub_configs_defaults: ClassVar = {"encoder_config": SubConfigSpec(config_class=AutoConfig, model_type="bert")}

    encoder_config: Any = None
    max_seq_length: int = 200
    num_graph_embeddings: int = 16
    graph_hidden_size: int = 128
    num_edges: int | None = None
    dropout: float = 0.2
    pooling: str = "cls"
    int8_embeddings: bool = False

    def __post_init__(self, **kwargs: Any) -> None:
        super().__post_init__(**kwargs)
        if self.pooling not in ("cls", "mean"):
            raise ValueError(f'Unknown pooling "{self.pooling}". Choose cls or mean.')
        encoder: PreTrainedConfig = self.encoder_config
        positions = getattr(encoder, "max_position_embeddings", None) or self.max_seq_length
        if not self.num_graph_embeddings + 8 <= self.max_seq_length <= positions:
            raise ValueError(
                f"max_seq_length is {self.max_seq_length}, but it must leave room for text beside "
                f"{self.num_graph_embeddings} graph embeddings, and fit the encoder's {positions} positions."
            )


VGCNBertConfig.register_for_auto_class()
