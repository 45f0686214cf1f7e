"""The layers that a Caffe prototxt runs for inference, in the current form or the older `layers`."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from benchmark.graphs.graph import Node, Tensor, input_node, shape_text
from benchmark.graphs.readers.schema import declare, parse_text

# The older form gives a layer's type as a bare word.
_OLD_TYPES = """
    NONE ABSVAL ACCURACY ARGMAX BNLL CONCAT CONTRASTIVE_LOSS CONVOLUTION DATA DECONVOLUTION DROPOUT DUMMY_DATA ELTWISE
    EUCLIDEAN_LOSS EXP FLATTEN HDF5_DATA HDF5_OUTPUT HINGE_LOSS IM2COL IMAGE_DATA INFOGAIN_LOSS INNER_PRODUCT LRN
    MEMORY_DATA MULTINOMIAL_LOGISTIC_LOSS MVN POOLING POWER RELU SIGMOID SIGMOID_CROSS_ENTROPY_LOSS SILENCE SLICE
    SOFTMAX SOFTMAX_LOSS SPLIT TANH THRESHOLD WINDOW_DATA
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
    shapes: dict[str, str] = {}

    def node(layer: Any, name: str, op_type: str, given: Sequence[Any] = ()) -> Node:
        inputs = tuple(Tensor(blob, shapes.get(blob, "")) for blob in layer.bottom)
        # One shape serves all the outputs of an Input layer.
        known = [*given] * len(layer.top) if len(given) == 1 else given
        shapes.update(
            (blob, shape_text(shape.dim)) for blob, shape in zip(layer.top, known, strict=False)
        )
        return Node(
            name, op_type, inputs, tuple(Tensor(blob, shapes.get(blob, "")) for blob in layer.top)
        )

    for index, blob in enumerate(net.input):
        has_shape = index < len(net.input_shape)
        shapes[blob] = shape_text(
            net.input_shape[index].dim if has_shape else net.input_dim[4 * index : 4 * index + 4]
        )
        yield input_node(Tensor(blob, shapes[blob]))
    old_types = _OLD_TYPES.split()
    for layer in filter(_runs_in_inference, net.layers):
        yield node(layer, layer.name or layer.layer.name, layer.layer.type or old_types[layer.type])
    for layer in filter(_runs_in_inference, net.layer):
        yield node(layer, layer.name, layer.type, layer.input_param.shape)


def _runs_in_inference(layer: Any) -> bool:
    if layer.include:
        return any(rule.phase == _TEST or not rule.HasField("phase") for rule in layer.include)
    return not any(rule.phase == _TEST for rule in layer.exclude)
