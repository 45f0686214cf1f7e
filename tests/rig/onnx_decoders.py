"""The model of plain_decoder.py with a cache, in each of the forms that exporters write."""

import numpy as np
import onnx
from onnx import helper

from tests.rig.onnx_models import FLOAT, INT64, constant, node, save, tensor
from tests.rig.plain_decoder import LAYERS, VOCABULARY, WIDTH, weights


def decoder(path, *, merged=False, positions=True, cache=FLOAT, ids=INT64, seed=0, wasted=0):
    """`cache` is the type of its logits too. `wasted` products only slow each step."""
    rows = ["batch_size", "sequence_length"]
    inputs = [tensor("input_ids", ids, rows)]
    inputs.append(tensor("attention_mask", INT64, ["batch_size", "past_sequence_length + 1"]))
    if positions:
        inputs.append(tensor("position_ids", INT64, rows))
    outputs = [tensor("logits", cache, [*rows, VOCABULARY])]
    for layer in range(LAYERS):
        for kind in ("key", "value"):
            past = ["batch_size", 1, "past_sequence_length", WIDTH]
            inputs.append(tensor(f"past_key_values.{layer}.{kind}", cache, past))
            outputs.append(tensor(f"present.{layer}.{kind}", cache, [None] * 4))
    # So that nothing can pair a cache with its next state by their order.
    outputs.reverse()

    constants = [constant(name, values) for name, values in weights(seed).items()]
    constants += [constant("sixteen", 16), constant("hidden_score", -1e9), constant("nought", 0)]
    constants += [constant("zero", 0, np.int64), constant("one", 1, np.int64)]
    constants += [constant("axis1", [1], np.int64), constant("ballast", np.eye(400))]
    if not merged:
        nodes = _pass(positions, cache, wasted, uses_cache=True)
        return save(path, nodes, inputs, outputs, constants)

    inputs.append(tensor("use_cache_branch", onnx.TensorProto.BOOL, [1]))
    branches = {}
    for name, uses_cache in (("then_branch", True), ("else_branch", False)):
        nodes = _pass(positions, cache, wasted, uses_cache)
        branches[name] = helper.make_graph(nodes, name, [], outputs)
    names = [output.name for output in outputs]
    nodes = [node("If", ["use_cache_branch"], names, "optimum::if", **branches)]
    return save(path, nodes, inputs, outputs, constants)


def _pass(positions, cache, wasted, uses_cache):
    nodes = []

    def add(op_type, *sources, name=None, **attributes):
        name = name or f"{op_type}{len(nodes)}"
        nodes.append(node(op_type, sources, [name], name, **attributes))
        return name

    total = add("Gather", add("Shape", "attention_mask"), "one")
    past = add("Sub", total, add("Gather", add("Shape", "input_ids"), "one"))
    places = add("Range", past, total, "one")
    is_earlier = add(
        "LessOrEqual", add("Range", "zero", total, "one"), add("Unsqueeze", places, "axis1")
    )
    is_seen = add("And", is_earlier, add("Cast", "attention_mask", to=onnx.TensorProto.BOOL))
    placed = add("Gather", "places", "position_ids" if positions else places)
    hidden = add("Unsqueeze", add("Add", add("Gather", "words", "input_ids"), placed), "axis1")
    for layer in range(LAYERS):
        states = {}
        for kind in ("key", "value"):
            parts = [add("Cast", add("MatMul", hidden, f"{kind}_weights{layer}"), to=cache)]
            if uses_cache:
                parts.insert(0, f"past_key_values.{layer}.{kind}")
            present = add("Concat", *parts, name=f"present.{layer}.{kind}", axis=2)
            states[kind] = add("Cast", present, to=FLOAT)
        query = add("MatMul", hidden, f"query_weights{layer}")
        scores = add("MatMul", query, add("Transpose", states["key"], perm=[0, 1, 3, 2]))
        scores = add("Where", is_seen, add("Div", scores, "sixteen"), "hidden_score")
        shares = add("Softmax", scores, name=f"softmax{layer}")
        hidden = add("Add", hidden, add("MatMul", shares, states["value"]))
    if wasted:
        waste = add("Mul", "ballast", add("ReduceMax", hidden, keepdims=0))
        for number in range(wasted):
            waste = add("MatMul", waste, "ballast", name=f"waste{number}")
        hidden = add("Add", hidden, add("Mul", add("ReduceMin", waste, keepdims=0), "nought"))
    add("Cast", add("MatMul", add("Squeeze", hidden, "axis1"), "head"), name="logits", to=cache)
    return nodes
