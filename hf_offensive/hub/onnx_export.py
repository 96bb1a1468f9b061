"""Tracing a torch classifier to ONNX. The graph is checked against torch.

As a program, it takes a checkpoint's folder and the path of the graph to write.
"""

import io
import json
import logging
import sys
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from hf_offensive.files import replacing
from hf_offensive.hub.onnx_rewrites import (
    DenseTreeConvolution,
    PackedBiLSTM,
    drop_initial_states,
    multiply_in_eight_bits,
)
from hf_offensive.inference.checkpoint import FINGERPRINT_KEY, ONNX_FILE, WEIGHTS_FILE, Checkpoint
from hf_offensive.inference.runtimes import OnnxRuntime, current_onnx
from hf_offensive.inference.torch_models import load_model
from hf_offensive.models.layers_vocabulary import VocabularyGraph
from hf_offensive.models.modeling_classifier import WindowedClassifier
from hf_offensive.models.parsing import EXTERNAL_PARSERS

_TOLERANCE = 0.01
"""In logits. Rounding can tip the built-in parser between two equally good heads."""
_EIGHT_BIT_TOLERANCE = 1.0
"""Random tokens move further than real text does, and a wrong graph is further off still."""
_FEWEST_SHARED_VALUES = 4096
_STORED_TYPES = {"F32": onnx.TensorProto.FLOAT, "F16": onnx.TensorProto.FLOAT16, "I8": onnx.TensorProto.INT8}

logger = logging.getLogger(__name__)


class ExportError(RuntimeError):
    """The model cannot be traced, or its trace computes something else."""


class _Window(nn.Module):
    def __init__(self, model: WindowedClassifier, names: list[str]) -> None:
        super().__init__()
        self.model = model
        self.names = names

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        return tuple(self.model.score_window(**dict(zip(self.names, inputs, strict=True))).values())


def add_graph(folder: Path) -> None:
    """Give a checkpoint's folder a graph of its present weights or, if none can be made, take out the old one."""
    checkpoint, path = Checkpoint.open(folder), folder / ONNX_FILE
    try:
        if not current_onnx(path, checkpoint):
            export_onnx(checkpoint, path)
    except ExportError as error:
        path.unlink(missing_ok=True)
        logger.warning("This model will run on torch, which is slower. %s", error)


@torch.no_grad()
def export_onnx(checkpoint: Checkpoint, path: Path) -> None:
    """Write the checkpoint's one-window classifier to `path`, marked with the fingerprint of its weights."""
    model = load_model(checkpoint.folder)
    # Another shape than the traced one, and padded, because tracing can bake a shape or a branch in silently.
    check = _sample(model, [checkpoint.description.windowing.size, 5, 3])
    expected = model.score_window(**check)
    try:
        proto = _trace(model, list(check), list(expected))
        _point_at_weights(proto.graph, checkpoint.folder / WEIGHTS_FILE)
        if checkpoint.description.eight_bit:
            multiply_in_eight_bits(proto, model)
        onnx.helper.set_model_props(proto, {FINGERPRINT_KEY: checkpoint.fingerprint()})
        content = proto.SerializeToString()
        inputs = {name: value.numpy() for name, value in check.items()}
        logits = OnnxRuntime(content, checkpoint, threads=1).run(inputs, ["logits"])["logits"]
    except Exception as error:  # The exporter and the runtime share no exception class.
        raise ExportError(f"The model cannot be exported to ONNX: {error}") from error
    tolerance = _EIGHT_BIT_TOLERANCE if checkpoint.description.eight_bit else _TOLERANCE
    if not np.allclose(logits, expected["logits"].numpy(), atol=tolerance):
        raise ExportError("The model's ONNX graph gives other scores than torch does.")
    with replacing(path) as unfinished:
        unfinished.write_bytes(content)


def _sample(model: WindowedClassifier, lengths: list[int]) -> dict[str, Tensor]:
    generator = torch.Generator().manual_seed(0)
    mask = (torch.arange(max(lengths)) < torch.tensor(lengths)[:, None]).long()
    vocab_size = model.get_input_embeddings().num_embeddings
    inputs = {"input_ids": torch.randint(vocab_size, mask.shape, generator=generator) * mask, "attention_mask": mask}
    if getattr(model.config, "parser", None) in EXTERNAL_PARSERS:
        inputs["head_ids"] = torch.randint(min(lengths) + 1, mask.shape, generator=generator) * mask
    return inputs


def _trace(model: WindowedClassifier, inputs: list[str], outputs: list[str]) -> onnx.ModelProto:
    if model.config.model_type == "sylstm":
        model.sylstm.lstm = PackedBiLSTM(model.sylstm.lstm)
        model.sylstm.convolution = DenseTreeConvolution(model.sylstm.convolution)
    for graph in model.modules():
        if isinstance(graph, VocabularyGraph):
            graph.constant = graph.projection(graph.convolve(torch.arange(len(graph.node_weights))))
    traced = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            _Window(model, inputs).eval(),
            tuple(_sample(model, [7, 4]).values()),
            traced,  # type: ignore[arg-type]
            input_names=inputs,
            output_names=outputs,
            dynamic_axes={name: {0: "batch", 1: "tokens"} for name in [*inputs, *outputs]} | {"logits": {0: "batch"}},
            opset_version=19,
            dynamo=False,
            # Folding would transpose the weights, which then would not be the stored ones. The runtime folds instead.
            do_constant_folding=False,
        )
    proto = onnx.load_from_string(traced.getvalue())
    drop_initial_states(proto.graph)
    # Node documentation is a Python traceback, with this machine's paths.
    onnx.helper.strip_doc_string(proto)
    return proto


def _point_at_weights(graph: onnx.GraphProto, weights: Path) -> None:
    """Replace each large tensor by its place in the safetensors file, so that it is stored once."""
    with open(weights, "rb") as file:
        size = int.from_bytes(file.read(8), "little")
        header: dict[str, Any] = json.loads(file.read(size))
    for tensor in graph.initializer:
        stored = header.get(tensor.name.removeprefix("model."))
        if not stored or stored["dtype"] not in _STORED_TYPES or np.prod(tensor.dims) < _FEWEST_SHARED_VALUES:
            continue
        start, end = stored["data_offsets"]
        onnx.external_data_helper.set_external_data(tensor, WEIGHTS_FILE, 8 + size + start, end - start)
        tensor.ClearField("raw_data")
        if tensor.data_type != _STORED_TYPES[stored["dtype"]]:
            cast = onnx.helper.make_node("Cast", [f"{tensor.name}.stored"], [tensor.name], to=tensor.data_type)
            graph.node.insert(0, cast)
            tensor.name, tensor.data_type = cast.input[0], _STORED_TYPES[stored["dtype"]]


if __name__ == "__main__":
    export_onnx(Checkpoint.open(Path(sys.argv[1])), Path(sys.argv[2]))
