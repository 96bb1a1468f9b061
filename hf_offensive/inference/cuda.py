"""The choice of CUDA kernels for scoring."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock
from typing import Any

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

# The settings are the whole process's, so two threads would restore each other's. A GPU takes its work in turn anyway.
_IN_USE = Lock()


@contextmanager
def steady_kernels() -> Iterator[None]:
    """Keep cuDNN from rounding an LSTM to TF32, and from planning attention anew for each shape of batch."""
    recurrent: Any = torch.backends.cudnn.rnn
    with _IN_USE, sdpa_kernel([SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]):
        before, recurrent.fp32_precision = recurrent.fp32_precision, "ieee"
        try:
            yield
        finally:
            recurrent.fp32_precision = before
