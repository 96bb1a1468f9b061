"""Tracing a torch classifier to ONNX. The graph is never written by hand, and is checked against torch."""

import io
import os
import warnings
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import torch
from torch import Tensor, nn

from hf_offensive.inference.checkpoint import FINGERPRINT_KEY, Checkpoint
from hf_offensive.inference.torch_models import load_model
from hf_offensive.models.layers_vocabulary import VocabularyGraph
from hf_offensive.models.modeling_classifier import WindowedClassifier
from hf_offensive.models.parsing import EXTERNAL_PARSERS
from hf_offensive.models.windows import Windowing

_TOLERANCE = 0.01
"""In logits. Rounding can tip the built-in parser between two equally good heads."""


class ExportError(RuntimeError):
    """The model cannot be traced, or its trace computes something else."""


class _Window(nn.Module):
    def __init__(self, model: WindowedClassifier, names: list[str]) -> None:
        super().__init__()
        self.model = model
        self.names = names

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        return tuple(self.model.score_window(**dict(zip(self.names, inputs, strict=True))).values())


def _sample(model: WindowedClassifier, lengths: list[int]) -> dict[str, Tensor]:
    generator = torch.Generator().manual_seed(0)
    mask = (torch.arange(max(lengths)) < torch.tensor(lengths)[:, None]).long()
    vocab_size = model.get_input_embeddings().num_embeddings
    inputs = {"input_ids": torch.randint(vocab_size, mask.shape, generator=generator) * mask, "attention_mask": mask}
    if getattr(model.config, "parser", None) in EXTERNAL_PARSERS:
        inputs["head_ids"] = torch.randint(min(lengths) + 1, mask.shape, generator=generator) * mask
    return inputs


@torch.no_grad()
def export_onnx(checkpoint: Checkpoint, path: Path) -> None:
    """Write the checkpoint's one-window classifier to `path`, marked with the fingerprint of its weights."""
    model = load_model(checkpoint.folder)
    # Another shape than the traced one, and padded, because tracing can bake a shape or a branch in silently.
    check = _sample(model, [Windowing.from_config(checkpoint.config).size, 5, 3])
    expected = model.score_window(**check)
    for graph in model.modules():
        if isinstance(graph, VocabularyGraph):
            graph.constant = graph.convolve(torch.arange(len(graph.node_weights)))
    axes = {name: {0: "batch", 1: "tokens"} for name in [*check, *expected]} | {"logits": {0: "batch"}}
    traced = io.BytesIO()
    try:
        with warnings.catch_warnings(action="ignore"):
            torch.onnx.export(
                _Window(model, list(check)).eval(),
                tuple(_sample(model, [7, 4]).values()),
                traced,  # type: ignore[arg-type]
                input_names=list(check),
                output_names=list(expected),
                dynamic_axes=axes,
                opset_version=18,
                dynamo=False,
            )
        proto = onnx.load_from_string(traced.getvalue())
        # Node documentation is a Python traceback, with this machine's paths.
        onnx.helper.strip_doc_string(proto)
        onnx.helper.set_model_props(proto, {FINGERPRINT_KEY: checkpoint.fingerprint()})
        content = proto.SerializeToString()
        session = onnxruntime.InferenceSession(content, providers=["CPUExecutionProvider"])
        (logits,) = session.run(["logits"], {name: value.numpy() for name, value in check.items()})
    except Exception as error:  # The exporter and the runtime share no exception class.
        raise ExportError(f"The model cannot be exported to ONNX: {error}") from error
    if not np.allclose(logits, expected["logits"].numpy(), atol=_TOLERANCE):
        raise ExportError("The model's ONNX graph gives other scores than torch does.")
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_suffix(f".{os.getpid()}.partial")
    unfinished.write_bytes(content)
    unfinished.replace(path)
