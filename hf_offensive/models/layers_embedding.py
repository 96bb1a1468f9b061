"""A token table at a quarter of its size."""

import torch
from torch import Tensor, nn

_LARGEST = 127


class Int8Embedding(nn.Module):
    """A fixed embedding, stored as row[i] = scale[i] · values[i] with 8-bit values."""

    values: Tensor
    scales: Tensor

    def __init__(self, num_embeddings: int, embedding_dim: int) -> None:
        super().__init__()
        self.num_embeddings = num_embeddings
        self.register_buffer("values", torch.zeros(num_embeddings, embedding_dim, dtype=torch.int8))
        self.register_buffer("scales", torch.zeros(num_embeddings, 1))

    @torch.no_grad()
    def store(self, table: Tensor) -> None:
        """Round `table`, `(num_embeddings, embedding_dim)`, into the buffers."""
        self.scales.copy_(table.abs().amax(dim=1, keepdim=True).clamp(min=1e-4) / _LARGEST)
        self.values.copy_((table / self.scales).round())

    def forward(self, input_ids: Tensor) -> Tensor:
        return self.values[input_ids].to(self.scales.dtype) * self.scales[input_ids]
