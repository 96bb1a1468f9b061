"""The vocabulary-graph embedding of VGCN-BERT."""

import torch
from torch import Tensor, nn
from torch.nn import functional


class VocabularyGraph(nn.Module):
    """G = Σ_t e_t ⊗ (ÃW₁)[id_t] · W₂, which equals the paper's dense XÃW without any vocabulary-sized input.

    Ã is stored in compressed sparse rows, as plain buffers, because sparse tensors cannot be saved.
    """

    row_starts: Tensor
    neighbours: Tensor
    edge_weights: Tensor

    def __init__(self, *, vocab_size: int, num_edges: int, hidden_size: int, num_embeddings: int, dropout: float):
        super().__init__()
        self.register_buffer("row_starts", torch.empty(vocab_size + 1, dtype=torch.long))
        self.register_buffer("neighbours", torch.empty(num_edges, dtype=torch.int32))
        self.register_buffer("edge_weights", torch.empty(num_edges))
        self.node_weights = nn.Parameter(torch.empty(vocab_size, hidden_size))
        self.projection = nn.Linear(hidden_size, num_embeddings, bias=False)
        self.dropout = nn.Dropout(dropout)
        self.constant: Tensor | None = None
        """ÃW₁W₂ for the whole vocabulary, which an exporter sets while it traces."""

    def convolve(self, nodes: Tensor) -> Tensor:
        """Return the rows `nodes` of ÃW₁, `(nodes, hidden)`, reading only those nodes' edges."""
        starts = self.row_starts[nodes]
        degrees = self.row_starts[nodes + 1] - starts
        offsets = degrees.cumsum(0) - degrees
        edges = (starts - offsets).repeat_interleave(degrees)
        edges += torch.arange(len(edges), device=edges.device)
        weights = self.edge_weights[edges].to(self.node_weights.dtype)
        return functional.embedding_bag(
            self.neighbours[edges].long(), self.node_weights, offsets, mode="sum", per_sample_weights=weights
        )

    def forward(self, input_ids: Tensor, embeddings: Tensor, mask: Tensor) -> Tensor:
        """Return `(batch, num_embeddings, width)` from the `(batch, tokens, width)` embeddings where `mask` holds."""
        if self.constant is None:
            nodes, index = input_ids.unique(return_inverse=True)
            shares = functional.embedding(index, self.projection(self.dropout(self.convolve(nodes))))
        else:
            shares = functional.embedding(input_ids, self.constant)
        return (shares * mask[..., None]).transpose(1, 2) @ embeddings
