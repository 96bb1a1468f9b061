"""Layers over right-padded sequences, none of which ever sees the padding."""

import torch
from torch import Tensor, nn


def padding_mask(input_ids: Tensor, attention_mask: Tensor | None) -> Tensor:
    """Return True at the real tokens, `(batch, tokens)`."""
    if attention_mask is None:
        return torch.ones_like(input_ids, dtype=torch.bool)
    if not torch.jit.is_tracing() and not attention_mask[:, 0].all():
        raise ValueError("Each text needs at least one token, and padding must be on the right.")
    return attention_mask.bool()


def _rows(states: Tensor, rows: Tensor) -> Tensor:
    """Index `states` by `rows`, of any shape, counting through its first two dimensions as one."""
    return nn.functional.embedding(rows, states.reshape(-1, int(states.shape[-1])))


def gather_tokens(states: Tensor, index: Tensor) -> Tensor:
    """Return `states[b, index[b, t]]`, `(batch, len(index[b]), features)`, by copying whole rows."""
    batch, tokens, _ = states.shape
    return _rows(states, index + tokens * torch.arange(batch, device=index.device)[:, None])


class BiLSTM(nn.Module):
    """A stacked bidirectional LSTM that equals `nn.LSTM` on packed sequences.

    The backward direction reads each text reversed in place, so padding always comes last. Unlike packing,
    that keeps PyTorch's fused CPU kernel, which trains much faster.
    """

    def __init__(self, *, input_size: int, hidden_size: int, num_layers: int, dropout: float) -> None:
        super().__init__()
        sizes = [input_size] + [2 * hidden_size] * (num_layers - 1)
        self.forwards = nn.ModuleList(nn.LSTM(size, hidden_size) for size in sizes)
        self.backwards = nn.ModuleList(nn.LSTM(size, hidden_size) for size in sizes)
        self.dropout = nn.Dropout(dropout)

    def forward(self, states: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """Return the states `(batch, tokens, 2 hidden)`, and both directions' final states `(batch, 2 hidden)`."""
        # Inside, time comes first, as the kernels want it. `rows` index states flattened to (tokens * batch).
        batch, tokens = mask.shape
        texts, positions = torch.arange(batch, device=mask.device), torch.arange(tokens, device=mask.device)[:, None]
        last = mask.sum(dim=1) - 1
        reversed_rows = torch.where(mask.T, last - positions, positions) * batch + texts
        states = states.transpose(0, 1)
        for layer, (forward, backward) in enumerate(zip(self.forwards, self.backwards, strict=True)):
            inputs = self.dropout(states) if layer else states
            ahead = forward(inputs)[0]
            behind = _rows(backward(_rows(inputs, reversed_rows))[0], reversed_rows)
            states = torch.cat([ahead, behind], dim=-1)
        return states.transpose(0, 1), torch.cat([_rows(ahead, last * batch + texts), behind[0]], dim=-1)


class MaskedBatchNorm(nn.BatchNorm1d):
    """Batch normalisation of each feature of `(batch, tokens, features)`, with statistics from real tokens only."""

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:  # type: ignore[override]
        if self.training and mask.sum() > 1:
            rows = mask.flatten().nonzero()[:, 0]
            flat = states.flatten(0, 1)
            normalized = super().forward(flat.index_select(0, rows))
            return normalized.new_zeros(flat.shape).index_copy(0, rows, normalized).view(states.shape)
        assert self.running_mean is not None and self.running_var is not None
        scale = self.weight / (self.running_var + self.eps).sqrt()
        return states * scale + (self.bias - self.running_mean * scale)
