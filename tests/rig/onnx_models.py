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


def blocks(path, count=2, rows=16, size=64, quantized=False, batch="batch"):
    """Blocks of two dense layers and a shortcut, named as PyTorch's exporter names them.

    `quantized` gives each `mlp` the nodes that ONNX Runtime's dynamic quantiser writes.
    """
    random = np.random.default_rng(0)
    nodes, weights = [], []

    def add(module, op_type, inputs, outputs=1, suffix="", **attributes):
        name = f"{module}/{op_type}{suffix}"
        names = [f"{name}_output_{number}" for number in range(outputs)]
        nodes.append(node(op_type, inputs, names, name, **attributes))
        return names if outputs > 1 else names[0]

    def weight(values, dtype=np.float32):
        weights.append(constant(f"onnx::{len(weights)}", values, dtype))
        return weights[-1].name

    def dense(module, source, is_quantized):
        values = random.integers(-60, 60, (size, size))
        if is_quantized:
            small, scale, zero = add(module, "DynamicQuantizeLinear", [source], outputs=3)
            operands = [small, weight(values, np.int8), zero, weight(0, np.int8)]
            product = add(module, "Cast", [add(module, "MatMulInteger", operands)], to=FLOAT)
            scales = add(module, "Mul", [scale, weight(0.001)], suffix="_scales")
            product = add(module, "Mul", [product, scales])
        else:
            product = add(module, "MatMul", [source, weight(values * 0.001)])
        return add(module, "Add", [product, weight(random.normal(size=size))])

    last = "x"
    for number in range(count):
        block = f"/layers.{number}"
        mixed = dense(f"{block}/attention", last, False)
        mixed = add(f"{block}/attention", "Softmax", [mixed])
        hidden = add(f"{block}/mlp", "Tanh", [dense(f"{block}/mlp", mixed, quantized)])
        last = add(block, "Add", [hidden, last])
    nodes[-1].output[0] = "y"
    ends = [[tensor(name, FLOAT, [batch, rows, size])] for name in ("x", "y")]
    return save(path, nodes, *ends, weights)
