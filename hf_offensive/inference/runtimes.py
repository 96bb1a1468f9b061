"""The engines that run one padded batch of windows: ONNX Runtime on a CPU, and torch elsewhere."""

import logging
from contextlib import nullcontext
from pathlib import Path
from typing import Any, Protocol

import onnxruntime
from numpy.typing import NDArray

from hf_offensive.errors import InputError
from hf_offensive.inference.checkpoint import FINGERPRINT_KEY, ONNX_FILE, Checkpoint

Arrays = dict[str, NDArray[Any]]

logger = logging.getLogger(__name__)


class Runtime(Protocol):
    workers: int
    """How many batches are worth running at once."""
    batch_tokens: int
    run_cost: int
    """Starting a run takes about as long as computing this many tokens."""

    def run(self, inputs: Arrays) -> Arrays: ...


class OnnxRuntime:
    """A small model runs one batch on each core. A large one spreads each batch over the cores."""

    batch_tokens = 2048
    run_cost = 64

    def __init__(self, path: Path, *, threads: int, small: bool) -> None:
        self.workers = threads if small else 1
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1 if small else threads
        options.log_severity_level = 3
        # A memory plan is kept for each input shape, and shapes here rarely repeat.
        options.enable_mem_pattern = False
        self._session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
        self._outputs = [output.name for output in self._session.get_outputs()]
        self.fingerprint = self._session.get_modelmeta().custom_metadata_map.get(FINGERPRINT_KEY)

    def run(self, inputs: Arrays) -> Arrays:
        return dict(zip(self._outputs, self._session.run(self._outputs, inputs), strict=True))


class TorchRuntime:
    workers = 1
    batch_tokens = OnnxRuntime.batch_tokens
    run_cost = OnnxRuntime.run_cost

    def __init__(self, checkpoint: Checkpoint, device: str, *, dtype: str = "float32") -> None:
        import torch

        from hf_offensive.inference.torch_models import load_model

        try:
            self._device = torch.empty(0, device=device).device
        except (AssertionError, ImportError, RuntimeError) as error:
            raise InputError(f'The device "{device}" is not available: {str(error).splitlines()[0]}') from error
        if self._device.type != "cpu":
            self.batch_tokens, self.run_cost = 32_768, 4096
        self._model = load_model(checkpoint.folder).to(self._device, getattr(torch, dtype))

    def run(self, inputs: Arrays) -> Arrays:
        import torch

        from hf_offensive.inference.cuda import steady_kernels

        with torch.inference_mode(), steady_kernels() if self._device.type == "cuda" else nullcontext():
            tensors = {name: torch.from_numpy(value).to(self._device) for name, value in inputs.items()}
            outputs = self._model.score_window(**tensors)
        return {name: (value if name == "heads" else value.float()).cpu().numpy() for name, value in outputs.items()}


def open_runtime(checkpoint: Checkpoint, *, device: str, threads: int) -> Runtime:
    """Return ONNX Runtime for the device "cpu", and torch for any other, such as "cuda" or "cpu:0"."""
    return (current_onnx(checkpoint, threads=threads) if device == "cpu" else None) or TorchRuntime(checkpoint, device)


def current_onnx(checkpoint: Checkpoint, *, threads: int, export_to: Path | None = None) -> OnnxRuntime | None:
    """Open the checkpoint's graph if it was made from these weights. Otherwise export one, by default to the cache."""
    fingerprint = checkpoint.fingerprint()

    def current(path: Path) -> OnnxRuntime | None:
        try:
            runtime = OnnxRuntime(path, threads=threads, small=checkpoint.config["model_type"] == "sylstm")
        except Exception:  # Missing or damaged. ONNX Runtime's errors share no narrower class.
            return None
        return runtime if runtime.fingerprint == fingerprint else None

    if runtime := current(checkpoint.folder / ONNX_FILE):
        return runtime
    from huggingface_hub.constants import HF_ASSETS_CACHE

    path = export_to or Path(HF_ASSETS_CACHE, "hf_offensive", f"{fingerprint}.onnx")
    if runtime := current(path):
        return runtime
    from hf_offensive.inference.onnx_export import ExportError, export_onnx

    try:
        export_onnx(checkpoint, path)
    except (ExportError, OSError) as error:
        logger.warning("This model will run on torch, which is slower. %s", error)
    return current(path)
