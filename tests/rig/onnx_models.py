"""Small ONNX models, written for the tests."""

import numpy as np
import onnx
from onnx import helper, numpy_helper

FLOAT, INT64 = onnx.TensorProto.FLOAT, onnx.TensorProto.INT64
tensor, node = helper.make_tensor_value_info, helper.make_node


def constant(name, values, dtype=np.float32):
    return numpy_helper.from_array(np.asarray(values, dtype), name)


def save(path, nodes, inputs, outputs, weights=(), note="", **options):
    """`note` changes the file's bytes, and not its work."""
    graph = helper.make_graph(nodes, "g", inputs, outputs, weights)
    model = helper.make_model(
        graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)], doc_string=note
    )
    onnx.save(model, path, **options)
    return path


def encoder(path, dims=("batch", "sequence_length"), seed=0, rows=50, name="ids", note=""):
    """Looks its input up in a table of random numbers."""
    table = constant("table", np.random.default_rng(seed).normal(size=(rows, 8)))
    nodes = [node("Gather", ["table", name], ["hidden"], "embedding")]
    return save(
        path,
        nodes,
        [tensor(name, INT64, dims)],
        [tensor("hidden", FLOAT, [*dims, 8])],
        [table],
        note,
    )


def echo(path, **inputs):
    """Gives each input, written as (type, dims), back under its name with `_out`."""
    nodes = [node("Identity", [name], [f"{name}_out"]) for name in inputs]
    declared = [tensor(name, *given) for name, given in inputs.items()]
    return save(
        path, nodes, declared, [tensor(f"{name}_out", *given) for name, given in inputs.items()]
    )


def products(path, count, rows=128, size=256, note=""):
    """A chain of equal matrix products, so that its work is in proportion to `count`."""
    nodes = [
        node("MatMul", [f"t{step}", "w"], [f"t{step + 1}"], f"product{step}")
        for step in range(count)
    ]
    nodes[-1].output[0] = "y"
    ends = [[tensor(name, FLOAT, [rows, size])] for name in ("t0", "y")]
    return save(path, nodes, *ends, [constant("w", np.eye(size))], note)
