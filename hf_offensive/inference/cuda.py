"""The choice of CUDA kernels for scoring."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel


@contextmanager
def steady_kernels() -> Iterator[None]:
    """Keep cuDNN from rounding an LSTM to TF32, and from planning attention anew for each shape of batch."""
    recurrent: Any = torch.backends.cudnn.rnn
    before, recurrent.fp32_precision = recurrent.fp32_precision, "ieee"
    try:
        with sdpa_kernel([SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]):
            yield
    finally:
        recurrent.fp32_precision = before
