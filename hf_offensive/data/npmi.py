"""The vocabulary graph of VGCN-BERT."""

from collections.abc import Collection, Iterable, Sequence
from itertools import chain, islice

import numpy as np
from scipy import sparse

_TEXTS_AT_ONCE = 20_000


def npmi_matrix(
    texts: Iterable[Sequence[int]], *, vocab_size: int, window: int = 20, threshold: float = 0.2
) -> sparse.csr_array:
    """Return NPMI(i, j) = log(p(i, j) / p(i)p(j)) / -log p(i, j) for the distinct tokens where it exceeds `threshold`.

    p is the share of stride-1 windows that hold a token. A text shorter than `window` is one window.
    """
    together = sparse.csr_array((vocab_size, vocab_size), dtype=np.int64)
    total = 0
    remaining = filter(len, texts)
    while batch := list(islice(remaining, _TEXTS_AT_ONCE)):
        incidence = _incidence(batch, vocab_size, window)
        together += incidence.T.tocsr() @ incidence
        total += incidence.shape[0]
    alone = together.diagonal() / max(total, 1)
    pairs = together.tocoo()
    joint = pairs.data / max(total, 1)
    # Two tokens that are in every window always occur together, where the formula gives 0/0.
    npmi = np.divide(
        np.log(joint / (alone[pairs.row] * alone[pairs.col])), -np.log(joint), out=np.ones_like(joint), where=joint < 1
    )
    kept = (npmi > threshold) & (pairs.row != pairs.col)
    return sparse.csr_array((npmi[kept], (pairs.row[kept], pairs.col[kept])), shape=together.shape)


def normalize_adjacency(edges: sparse.csr_array, *, left_out: Collection[int] = ()) -> sparse.csr_array:
    """Return D^-1/2 (A + I) D^-1/2. The tokens `left_out` have no edges, not even to themselves."""
    present = np.ones(edges.shape[0])
    present[list(left_out)] = 0
    mask = sparse.diags_array(present)
    adjacency = mask @ edges @ mask + mask
    scale = sparse.diags_array(np.maximum(adjacency.sum(axis=1), 1) ** -0.5)
    normalized = sparse.csr_array(scale @ adjacency @ scale, dtype=np.float32)
    normalized.eliminate_zeros()
    return normalized


def _incidence(texts: list[Sequence[int]], vocab_size: int, window: int) -> sparse.csr_array:
    """Return the 0/1 matrix `(windows, vocabulary)` of which tokens each window holds."""
    tokens = np.fromiter(chain.from_iterable(texts), dtype=np.int32)
    lengths = np.array([len(text) for text in texts])
    counts = np.maximum(lengths - window + 1, 1)
    starts = _ranges(lengths.cumsum() - lengths, counts)
    widths = np.minimum(lengths, window).repeat(counts)
    columns = tokens[_ranges(starts, widths)]
    matrix = sparse.csr_array(
        (np.ones(len(columns), dtype=np.int32), columns, np.append(0, widths.cumsum())), (len(starts), vocab_size)
    )
    matrix.sum_duplicates()
    matrix.data[:] = 1
    return matrix


def _ranges(starts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Concatenate `range(start, start + size)` for each pair."""
    return (starts - (sizes.cumsum() - sizes)).repeat(sizes) + np.arange(sizes.sum())
