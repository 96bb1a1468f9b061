"""The engines that run one padded batch of windows: ONNX Runtime on a CPU, and torch elsewhere."""

import logging
import os
import subprocess
import sys
from contextlib import nullcontext, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Protocol

from numpy.typing import NDArray

from hf_offensive.errors import CheckpointError, InputError, needs_extra
from hf_offensive.inference.checkpoint import BUNDLED_MODELS, FINGERPRINT_KEY, ONNX_FILE, WEIGHTS_FILE, Checkpoint
from hf_offensive.inference.description import Description

# ONNX Runtime's builds report to Microsoft, and keep a device id, unless this is set before they are imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

# For a program that imported it first.
onnxruntime.disable_telemetry_events()

Arrays = dict[str, NDArray[Any]]
_WEIGHTS_FOLDER = "session.model_external_initializers_file_folder_path"
# One thread cleans the text, and keeps about this many busy. More would only queue for the interpreter's lock.
_MOST_SYLSTM_WORKERS = 4
# Each keeps the memory of its largest batch.
_MOST_EIGHT_BIT_WORKERS = 2

logger = logging.getLogger(__name__)


class Runtime(Protocol):
    workers: int
    """How many batches are worth running at once."""
    batch_tokens: int
    run_cost: int
    """Starting a run takes about as long as computing this many tokens."""
    outputs: list[str]

    def run(self, inputs: Arrays, outputs: list[str]) -> Arrays: ...


def onnx_workers(description: Description, threads: int) -> int:
    """Return how many batches to run at once. VGCN-BERT spreads them over any cores that are left."""
    if description.model_type == "sylstm":
        return min(threads, _MOST_SYLSTM_WORKERS)
    return min(threads, _MOST_EIGHT_BIT_WORKERS) if description.eight_bit else 1


class OnnxRuntime:
    def __init__(self, graph: Path | bytes, checkpoint: Checkpoint, *, threads: int) -> None:
        self.workers = onnx_workers(checkpoint.description, threads)
        small = checkpoint.description.model_type == "sylstm"
        self.batch_tokens, self.run_cost = (2048, 64) if small else (512, 8)
        if checkpoint.description.eight_bit:
            # Padding changes a sum's last digit, and rounding to eight bits would magnify that.
            self.run_cost = 0
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1 if small else threads - self.workers + 1
        options.log_severity_level = 4
        # A memory plan is kept for each input shape, and shapes here rarely repeat.
        options.enable_mem_pattern = False
        # Idle threads would otherwise spin, on cores that the other model needs.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        content = graph if isinstance(graph, bytes) else graph.read_bytes()
        # The graph points at its weights in the safetensors file, wherever the graph itself is kept.
        if checkpoint.name in BUNDLED_MODELS and not (checkpoint.folder / WEIGHTS_FILE).is_symlink():
            options.add_session_config_entry(_WEIGHTS_FOLDER, str(checkpoint.folder))
        else:
            # Mapping the file saves memory, but a user's may be overwritten while it serves, or be a link in a cache.
            weights = (checkpoint.folder / WEIGHTS_FILE).read_bytes()
            options.add_external_initializers_from_files_in_memory([WEIGHTS_FILE], [weights], [len(weights)])
        self._session = onnxruntime.InferenceSession(content, options, providers=["CPUExecutionProvider"])
        self.outputs = [output.name for output in self._session.get_outputs()]
        self.fingerprint = self._session.get_modelmeta().custom_metadata_map.get(FINGERPRINT_KEY)

    def run(self, inputs: Arrays, outputs: list[str]) -> Arrays:
        return dict(zip(outputs, self._session.run(outputs, inputs), strict=True))


class TorchRuntime:
    workers = 1
    batch_tokens = 2048
    run_cost = 64

    def __init__(self, checkpoint: Checkpoint, device: str, *, dtype: str = "float32") -> None:
        with needs_extra("train"):
            import torch

            from hf_offensive.inference.torch_models import load_model
        try:
            self._device = torch.empty(0, device=device).device
        except (AssertionError, ImportError, RuntimeError) as error:
            raise InputError(f'The device "{device}" is not available: {str(error).splitlines()[0]}') from error
        if self._device.type != "cpu":
            self.batch_tokens, self.run_cost = 32_768, 4096
        self._model = load_model(checkpoint.folder).to(self._device, getattr(torch, dtype))
        self.outputs = self._model.window_outputs()

    def run(self, inputs: Arrays, outputs: list[str]) -> Arrays:
        import torch

        from hf_offensive.inference.cuda import steady_kernels

        with torch.inference_mode(), steady_kernels() if self._device.type == "cuda" else nullcontext():
            tensors = {name: torch.from_numpy(value).to(self._device) for name, value in inputs.items()}
            scored = self._model.score_window(**tensors)
        return {name: (scored[name] if name == "heads" else scored[name].float()).cpu().numpy() for name in outputs}


def open_runtime(checkpoint: Checkpoint, *, device: str, threads: int) -> Runtime:
    """Return ONNX Runtime for the device "cpu", and torch for any other, such as "cuda" or "cpu:0"."""
    if device != "cpu":
        return TorchRuntime(checkpoint, device)
    own = current_onnx(checkpoint.folder / ONNX_FILE, checkpoint, threads=threads)
    return own or _cached_onnx(checkpoint, threads) or TorchRuntime(checkpoint, device)


def current_onnx(graph: Path, checkpoint: Checkpoint, *, threads: int = 1) -> OnnxRuntime | None:
    """Open a graph if it is whole, and was made from these weights."""
    with suppress(Exception):  # ONNX Runtime's errors share no narrower class.
        runtime = OnnxRuntime(graph, checkpoint, threads=threads)
        if runtime.fingerprint == checkpoint.fingerprint():
            return runtime
    return None


def _cached_onnx(checkpoint: Checkpoint, threads: int) -> OnnxRuntime | None:
    from huggingface_hub import cached_assets_path

    try:
        path = cached_assets_path("hf_offensive", "onnx") / f"{checkpoint.fingerprint()}.onnx"
    except OSError as error:
        logger.warning("This model will run on torch, which is slower, because there is no cache: %s", error)
        return None
    if runtime := current_onnx(path, checkpoint, threads=threads):
        return runtime
    if not all(map(find_spec, ("torch", "transformers", "onnx"))):
        raise CheckpointError(
            f'{checkpoint.folder} has no {ONNX_FILE} for its weights. Making one takes the "train" extra: run '
            'pip install ".[train]" in a checkout of hf_offensive, or use a copy written by hf-offensive export.'
        )
    # In a process of its own, so that this one never holds torch.
    command = [sys.executable, "-P", "-m", "hf_offensive.hub.onnx_export", str(checkpoint.folder), str(path)]
    exported = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
    if exported.returncode:
        logger.warning("This model will run on torch, which is slower. %s", exported.stderr.strip().rpartition("\n")[2])
    return current_onnx(path, checkpoint, threads=threads)
