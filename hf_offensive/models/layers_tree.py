"""Layers that predict a dependency tree and convolve over it."""

import torch
from torch import Tensor, nn

from .layers_sequence import gather_tokens

try:
    import torch_scatter
except ImportError:
    torch_scatter = None

_FARTHEST = 24
_IMPOSSIBLE = -1e4


def scatter_tokens(values: Tensor, index: Tensor) -> Tensor:
    """Add `values[b, t]` to position `index[b, t]`, for `(batch, tokens, features)`."""
    index = index[..., None].expand_as(values)
    if torch_scatter is not None:
        return torch_scatter.scatter_sum(values, index, dim=1, dim_size=values.shape[1])
    return torch.zeros_like(values).scatter_add(1, index, values)


class TreeConvolution(nn.Module):
    """The paper's equation 3 before its activation: D^-1/2 (αA + I) D^-1/2 H W, with A the undirected tree.

    A token has one head, so this is a gather and a scatter, linear in the length.
    """

    def __init__(self, *, input_size: int, output_size: int, edge_weight: float) -> None:
        super().__init__()
        self.projection = nn.Linear(input_size, output_size, bias=False)
        self.edge_weight = edge_weight

    def forward(self, states: Tensor, heads: Tensor) -> Tensor:
        """Convolve `(batch, tokens, features)`. A token whose entry in `heads` is its own index has no head."""
        projected = self.projection(states)
        positions = torch.arange(heads.shape[1], device=heads.device)
        # Two tokens that choose each other share one edge. That rule also leaves a root without any.
        repeated = (heads.gather(1, heads) == positions) & (heads >= positions)
        edges = (~repeated).to(projected.dtype)[..., None] * self.edge_weight
        scale = (1 + edges + scatter_tokens(edges, heads)).rsqrt()
        scaled = projected * scale
        return (scaled + edges * gather_tokens(scaled, heads) + scatter_tokens(edges * scaled, heads)) * scale


class ArcScorer(nn.Module):
    """The built-in parser: score(i has head j) = q(h_i) · k(h_j) + b[j - i]. A root chooses itself."""

    def __init__(self, *, input_size: int, arc_size: int) -> None:
        super().__init__()
        self.dependent = nn.Linear(input_size, arc_size)
        self.head = nn.Linear(input_size, arc_size, bias=False)
        self.distance = nn.Embedding(2 * _FARTHEST + 1, 1)

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        """Return the scores `(batch, dependents, heads)`."""
        positions = torch.arange(mask.shape[1], device=mask.device)
        distances = (positions - positions[:, None]).clamp(-_FARTHEST, _FARTHEST) + _FARTHEST
        scores = self.dependent(states) @ self.head(states).transpose(1, 2)
        # Scaled up so that these few weights keep pace with the rest under one learning rate.
        scores = scores + (10 * self.distance.weight[:, 0])[distances]
        return scores + torch.where(mask[:, None], 0.0, _IMPOSSIBLE).to(scores.dtype)
