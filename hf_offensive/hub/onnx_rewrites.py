"""What makes an exported graph faster than a plain trace: ONNX's own BiLSTM, fewer nodes, and eight-bit products."""

from collections.abc import Iterator

import numpy as np
import onnx
import torch
from onnx.helper import make_node
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from hf_offensive.models.layers_sequence import BiLSTM
from hf_offensive.models.layers_tree import TreeConvolution

# Without VNNI, x86 adds two products in 16 bits. Weights of seven bits keep that sum from overflowing.
_HIGHEST_WEIGHT, _HIGHEST_INPUT = 63, 127
_LSTM_INPUTS = 5
_SMALLEST_STEP = 1e-6
_CONSTANTS = {
    "int8.last_axis": np.array([-1]),
    "int8.step": np.array(1 / _HIGHEST_INPUT, np.float32),
    "int8.zero": np.array(128, np.uint8),
    "int8.least": np.array(1e-12, np.float32),
}


class PackedBiLSTM(nn.Module):
    """A `BiLSTM` in the form that is traced to one node a layer, which takes the texts' lengths in any order."""

    def __init__(self, layers: BiLSTM) -> None:
        super().__init__()
        first = layers.forwards[0]
        self.lstm = nn.LSTM(first.input_size, first.hidden_size, len(layers.forwards), bidirectional=True)
        for suffix, direction in (("", layers.forwards), ("_reverse", layers.backwards)):
            for number, layer in enumerate(direction):
                for name, weights in layer.named_parameters():
                    setattr(self.lstm, f"{name.removesuffix('0')}{number}{suffix}", weights)

    def forward(self, states: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        packed, (final, _) = self.lstm(pack_padded_sequence(states.transpose(0, 1), mask.sum(dim=1)))
        return pad_packed_sequence(packed)[0].transpose(0, 1), final[-2:].transpose(0, 1).flatten(1)


class DenseTreeConvolution(nn.Module):
    """A `TreeConvolution` as one product with the adjacency matrix, which within a window is the faster form."""

    def __init__(self, layer: TreeConvolution) -> None:
        super().__init__()
        self.projection, self.edge_weight = layer.projection, layer.edge_weight

    def forward(self, states: Tensor, heads: Tensor) -> Tensor:
        positions = torch.arange(heads.shape[1])
        arcs, loops = (heads[..., None] == positions).float(), (positions[:, None] == positions).float()
        adjacency = torch.maximum(arcs, arcs.transpose(1, 2)) * ((1 - loops) * self.edge_weight) + loops
        scale = adjacency.sum(dim=2, keepdim=True).sqrt()
        return adjacency @ (self.projection(states) / scale) / scale


def drop_initial_states(graph: onnx.GraphProto) -> None:
    """An LSTM starts from zeros by default, so the nodes that make them can go."""
    needed, kept = {output.name for output in graph.output}, []
    for node in reversed(graph.node):
        if node.op_type == "LSTM":
            del node.input[_LSTM_INPUTS:]
        if needed.intersection(node.output):
            needed.update(node.input)
            kept.append(node)
    graph.ClearField("node")
    graph.node.extend(reversed(kept))


def _encoder_weights(model: nn.Module) -> dict[str, Tensor]:
    """Return the weights of the encoder's linear layers, by their names in the graph."""
    linear = {name: module for name, module in model.named_modules(prefix="model") if isinstance(module, nn.Linear)}
    return {f"{name}.weight": module.weight.detach() for name, module in linear.items() if ".encoder." in name}


def _steps(weights: Tensor) -> Tensor:
    return (weights.abs().amax(dim=1) / _HIGHEST_WEIGHT).clamp(min=_SMALLEST_STEP)


def round_weights(model: nn.Module) -> None:
    """Round the weights now as the graph will, which brings torch's scores nearer to the graph's."""
    for weights in _encoder_weights(model).values():
        steps = _steps(weights)[:, None]
        weights.copy_((weights / steps).round() * steps)


def multiply_in_eight_bits(proto: onnx.ModelProto, model: nn.Module) -> None:
    """Replace the products with the weights of the encoder's linear layers.

    Each token is scaled by its own largest value, so that no score depends on the rest of its batch. The runtime
    rounds the weights as it loads them.
    """
    graph, layers = proto.graph, _encoder_weights(model)
    transposed = {node.output[0]: node.input[0] for node in graph.node if node.op_type == "Transpose"}
    # Weights in half precision are rounded as they are stored. A float32 copy would stay in the process's memory.
    halved = {node.output[0]: node.input[0] for node in graph.node if node.op_type == "Cast"}
    constants, nodes, rounded, replaced = dict(_CONSTANTS), [], set(), set()
    for node in graph.node:
        if node.op_type != "MatMul" or (weights := transposed.get(node.input[1])) not in layers:
            nodes.append(node)
            continue
        if node.input[0] not in rounded:
            rounded.add(node.input[0])
            nodes += _rounded_tokens(node.input[0])
        steps = _steps(layers[weights]).numpy()
        stored = halved.get(weights, weights)
        constants[f"{stored}.rounding"] = steps.astype(np.float16 if weights in halved else np.float32)
        constants[f"{stored}.steps"] = constants[f"{stored}.rounding"].astype(np.float32)
        constants[f"{stored}.zeros"] = np.zeros(len(steps), np.int8)
        nodes += _product(node.input[0], stored, node.output[0])
        replaced |= {weights, node.input[1]}
    graph.initializer.extend(onnx.numpy_helper.from_array(value, name) for name, value in constants.items())
    graph.ClearField("node")
    graph.node.extend(node for node in nodes if node.output[0] not in replaced)
    proto.opset_import.append(onnx.helper.make_opsetid("com.microsoft", 1))


def _rounded_tokens(name: str) -> Iterator[onnx.NodeProto]:
    yield make_node("Abs", [name], [f"{name}.size"])
    yield make_node("ReduceMax", [f"{name}.size", "int8.last_axis"], [f"{name}.largest"])
    yield make_node("Max", [f"{name}.largest", "int8.least"], [f"{name}.scale"])
    yield make_node("Div", [name, f"{name}.scale"], [f"{name}.unit"])
    yield make_node("QuantizeLinear", [f"{name}.unit", "int8.step", "int8.zero"], [f"{name}.int8"])


def _product(tokens: str, weights: str, output: str) -> Iterator[onnx.NodeProto]:
    yield make_node("QuantizeLinear", [weights, f"{weights}.rounding", f"{weights}.zeros"], [f"{weights}.int8"], axis=0)
    yield make_node("Transpose", [f"{weights}.int8"], [f"{weights}.columns"])
    operands = [f"{tokens}.int8", f"{weights}.columns", "int8.step", f"{weights}.steps", "int8.zero"]
    yield make_node("MatMulIntegerToFloat", operands, [f"{output}.unit"], domain="com.microsoft")
    yield make_node("Mul", [f"{output}.unit", f"{tokens}.scale"], [output])
