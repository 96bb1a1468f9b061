"""SyLSTM's configuration."""

from typing import Any

from .configuration_classifier import ClassifierConfig
from .parsing import PARSERS


class SyLSTMConfig(ClassifierConfig):
    """A BiLSTM with a graph convolution over the dependency tree. The defaults are the paper's.

    Args:
        hidden_size: The LSTM's units in each direction.
        graph_size: The width of the convolution and of the feed-forward layer after it.
        edge_weight: The α of the adjacency αA + I.
        pooling: How the graph branch is pooled over tokens: "mean" or "max".
        parser: Where trees come from. With "spacy" and "random" the tokenizer supplies `head_ids`. "builtin"
            is an arc scorer in the model, for which `head_ids` are training targets. "none" leaves no edges.
        rationale_head: Whether the model also predicts which tokens are the offensive ones.
    """

    model_type = "sylstm"

    vocab_size: int = 30_000
    pad_token_id: int = 0
    embedding_size: int = 200
    embedding_dropout: float = 0.0
    hidden_size: int = 32
    num_hidden_layers: int = 2
    lstm_dropout: float = 0.4
    graph_size: int = 32
    graph_dropout: float = 0.5
    batch_norm_momentum: float = 0.6
    edge_weight: float = 1.0
    pooling: str = "mean"
    parser: str = "spacy"
    arc_size: int = 32
    parser_loss_weight: float = 0.3
    rationale_head: bool = False
    rationale_loss_weight: float = 0.5

    def __post_init__(self, **kwargs: Any) -> None:
        super().__post_init__(**kwargs)
        if self.parser not in PARSERS:
            raise ValueError(f'Unknown parser "{self.parser}". Choose from {", ".join(PARSERS)}.')
        if self.pooling not in ("mean", "max"):
            raise ValueError(f'Unknown pooling "{self.pooling}". Choose mean or max.')


SyLSTMConfig.register_for_auto_class()
