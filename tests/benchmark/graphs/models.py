"""Model files for the graph tests, written by the formats' own libraries."""

import json
from pathlib import Path

import flatbuffers
import numpy as np
import onnx
import onnxruntime
from onnx import TensorProto, helper

from benchmark.graphs.graph import Graph, Node, Tensor
from benchmark.graphs.timing import Timing
from tests.rig.needs import need

LIGHT = Path(onnx.__file__).parent / "backend/test/data/light"


def node(name, op_type, inputs="", outputs=None):
    """Tensors are separated by spaces, and the output is named after the node unless given."""
    tensors = [
        tuple(map(Tensor, names.split()))
        for names in (inputs, name if outputs is None else outputs)
    ]
    return Node(name, op_type, *tensors)


def graph_of(*nodes):
    return Graph((node("x", "Input"), *nodes))


def residual_graph(blocks):
    """An input and blocks of five nodes, each with a shortcut. Every tenth takes a mask."""
    nodes, last = [node("mask", "Input")], "x"
    for n in range(blocks):
        nodes += [
            node(f"block{n}/conv1", "Conv", last),
            node(f"block{n}/left", "Conv", f"block{n}/conv1"),
            node(f"block{n}/right", "MaxPool", f"block{n}/conv1" + ("" if n % 10 else " mask")),
            node(f"block{n}/concat", "Concat", f"block{n}/left block{n}/right"),
            node(f"block{n}/add", "Add", f"block{n}/concat {last}"),
        ]
        last = f"block{n}/add"
    return graph_of(*nodes)


def onnx_model(nodes, weights=()):
    image = helper.make_tensor_value_info("x", TensorProto.FLOAT, ["batch", 3, None])
    result = helper.make_tensor_value_info("y", TensorProto.FLOAT, [1, 10])
    return helper.make_model(helper.make_graph(nodes, "net", [image], [result], list(weights)))


def profile_with_onnxruntime(name, folder, *, unnamed=False):
    """For one of onnx's light models: the graph that ran, its timings and its profile's events."""
    model = onnx.load(LIGHT / f"light_{name}.onnx")
    if unnamed:
        for operator in model.graph.node:
            operator.name = ""
    options = onnxruntime.SessionOptions()
    options.enable_profiling, options.profile_file_prefix = True, str(folder / "profile")
    options.optimized_model_filepath = str(folder / "ran.onnx")
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    session.run(
        None, {given.name: np.zeros(given.shape, np.float32) for given in session.get_inputs()}
    )
    events = json.loads(Path(session.end_profiling()).read_text())
    kernels = [event for event in events if event["name"].endswith("_kernel_time")]
    return folder / "ran.onnx", [
        Timing(name=e["name"], op_type=e["args"]["op_name"], time=e["dur"]) for e in kernels
    ]


def tflite_bytes(names=("image", "filter", "conv", "gelu", "boxes")):
    """A convolution, an operator whose code is past 127, and a custom one."""
    try:
        from ai_edge_litert import schema_py_generated as schema
    except ImportError:
        need(False, "the litert extra is not installed")

    def table(kind, **fields):
        made = getattr(schema, f"{kind}T")()
        vars(made).update(fields)
        return made

    shapes = [[1, 8, 8, 3], [4, 3, 3, 3], [1, 6, 6, 4], [1, 6, 6, 4], [1, 4]]
    operators = [([0, 1, -1], [2]), ([2], [3]), ([2, 3], [4])]
    codes = schema.BuiltinOperator
    graph = table(
        "SubGraph",
        tensors=[
            table("Tensor", name=name, shape=shape)
            for name, shape in zip(names, shapes, strict=True)
        ],
        inputs=[0],
        outputs=[4],
        operators=[
            table("Operator", opcodeIndex=n, inputs=i, outputs=o)
            for n, (i, o) in enumerate(operators)
        ],
    )
    model = table(
        "Model",
        version=3,
        subgraphs=[graph],
        buffers=[table("Buffer")],
        operatorCodes=[
            table("OperatorCode", deprecatedBuiltinCode=codes.CONV_2D),
            table("OperatorCode", deprecatedBuiltinCode=127, builtinCode=codes.GELU),
            table(
                "OperatorCode",
                deprecatedBuiltinCode=codes.CUSTOM,
                builtinCode=codes.CUSTOM,
                customCode="Detect",
            ),
        ],
    )
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    return bytes(builder.Output())


def caffe2_bytes():
    """A NetDef encoded field by field: a convolution with an argument, then a ReLU in place."""

    def field(number, *values):
        return b"".join(bytes([number * 8 + 2, len(value)]) + value for value in values)

    conv = (
        field(1, b"data", b"w") + field(2, b"c") + field(4, b"Conv") + field(5, field(1, b"kernel"))
    )
    relu = field(1, b"c") + field(2, b"c") + field(3, b"act") + field(4, b"Relu")
    return field(1, b"net") + field(2, conv, relu) + field(7, b"data", b"w") + field(8, b"c")
