"""The layers that a Caffe prototxt runs for inference, as `layer` or the older `layers`."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from benchmark.graphs.graph import Node, Tensor, input_node, shape_text
from benchmark.graphs.readers.schema import declare, parse_text

# The older form gives a layer's type as a bare word.
_OLD_TYPES = """
    NONE ABSVAL ACCURACY ARGMAX BNLL CONCAT CONTRASTIVE_LOSS CONVOLUTION DATA DECONVOLUTION DROPOUT
    DUMMY_DATA ELTWISE EUCLIDEAN_LOSS EXP FLATTEN HDF5_DATA HDF5_OUTPUT HINGE_LOSS IM2COL IMAGE_DATA
    INFOGAIN_LOSS INNER_PRODUCT LRN MEMORY_DATA MULTINOMIAL_LOGISTIC_LOSS MVN POOLING POWER RELU
    SIGMOID SIGMOID_CROSS_ENTROPY_LOSS SILENCE SLICE SOFTMAX SOFTMAX_LOSS SPLIT TANH THRESHOLD
    WINDOW_DATA
"""
_PHASES = ("TRAIN", "TEST")
_TEST = _PHASES.index("TEST")
_LAYER = (
    "string name",
    "repeated string bottom",
    "repeated string top",
    "repeated Rule include",
    "repeated Rule exclude",
)
_Net = declare(
    {
        "Net": (
            "repeated Layer layer",
            "repeated OldLayer layers",
            "repeated string input",
            "repeated Shape input_shape",
            "repeated int64 input_dim",
        ),
        "Layer": (*_LAYER, "string type", "Shapes input_param"),
        # The oldest form of all nests the name and the type one level down.
        "OldLayer": (*_LAYER, "OldType type", "Layer layer"),
        "Rule": ("Phase phase",),
        "Shapes": ("repeated Shape shape",),
        "Shape": ("repeated int64 dim",),
    },
    {"OldType": _OLD_TYPES.split(), "Phase": _PHASES},
)


def read_nodes(path: Path) -> Iterator[Node]:
    net: Any = _Net()
    parse_text(path, net)
    # Of each blob whose shape the file gives.
    shapes: dict[str, str] = {}
    for index, blob in enumerate(net.input):
        shapes[blob] = _input_shape(net, index)
        yield input_node(Tensor(blob, shapes[blob]))

    old_types = _OLD_TYPES.split()
    for layer in net.layers:
        if _runs_in_inference(layer):
            name = layer.name or layer.layer.name
            op_type = layer.layer.type or old_types[layer.type]
            yield Node(name, op_type, _tensors(layer.bottom, shapes), _tensors(layer.top, shapes))

    for layer in net.layer:
        if _runs_in_inference(layer):
            inputs = _tensors(layer.bottom, shapes)
            shapes.update(_declared_shapes(layer))
            yield Node(layer.name, layer.type, inputs, _tensors(layer.top, shapes))


def _input_shape(net: Any, index: int) -> str:
    if index < len(net.input_shape):
        return shape_text(net.input_shape[index].dim)
    # The older form lists four dimensions for each input.
    return shape_text(net.input_dim[4 * index : 4 * index + 4])


def _declared_shapes(layer: Any) -> dict[str, str]:
    """Of the outputs of an Input layer. A single shape serves them all."""
    declared = [shape_text(shape.dim) for shape in layer.input_param.shape]
    if len(declared) == 1:
        return dict.fromkeys(layer.top, declared[0])
    return dict(zip(layer.top, declared, strict=False))


def _tensors(blobs: Sequence[str], shapes: Mapping[str, str]) -> tuple[Tensor, ...]:
    return tuple(Tensor(blob, shapes.get(blob, "")) for blob in blobs)


def _runs_in_inference(layer: Any) -> bool:
    if layer.include:
        return any(rule.phase == _TEST or not rule.HasField("phase") for rule in layer.include)
    return not any(rule.phase == _TEST for rule in layer.exclude)
