"""The types of an ONNX model's tensors, by ONNX's own shape inference, without its weights."""

import ast
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from onnx import ModelProto, TensorProto, ValueInfoProto, defs, helper, shape_inference

from benchmark.core.results.facts import TensorType
from benchmark.graphs.readers.wire import Field, encode_field, open_message

# Shapes, axes and scales are smaller than this, and inference needs their values.
_LARGEST_KEPT = 1024
_TENSOR_SIGNATURE = (
    TensorProto.DIMS_FIELD_NUMBER,
    TensorProto.DATA_TYPE_FIELD_NUMBER,
    TensorProto.NAME_FIELD_NUMBER,
)
_DTYPES = {number: name.lower() for name, number in TensorProto.DataType.items() if number}
_DTYPES |= {TensorProto.FLOAT: "float32", TensorProto.DOUBLE: "float64"}
_NUMBERS = {name: number for number, name in _DTYPES.items()}
# Where torch.onnx.export records a node's modules, from the whole model down to the node itself.
_SCOPES = "pkg.torch.onnx.name_scopes"


def read_without_weights(path: Path) -> ModelProto:
    with open_message(path) as model:
        return ModelProto.FromString(_without_weights(model, ModelProto.DESCRIPTOR))


def _without_weights(message: Field, descriptor: Any) -> bytes:
    """Weights may also lie in a Constant, or in the body of a Loop."""
    if descriptor is TensorProto.DESCRIPTOR:
        return message.only(_TENSOR_SIGNATURE)
    pieces = []
    for field in message.fields():
        declared = descriptor.fields_by_number.get(field.number)
        if field.size <= _LARGEST_KEPT:
            pieces.append(field.encoded())
        elif declared and declared.message_type:
            content = _without_weights(field, declared.message_type)
            pieces.append(encode_field(field.number, content))
        elif declared and declared.type == declared.TYPE_STRING:
            pieces.append(field.encoded())
    return b"".join(pieces)


def weight_types(model: ModelProto) -> dict[str, TensorType]:
    types = {}
    for weight in model.graph.initializer:
        dtype = _DTYPES.get(weight.data_type, "")
        types[weight.name] = TensorType(dtype=dtype, shape=list(weight.dims))
    return types


def infer_types(model: ModelProto, seen: Mapping[str, TensorType]) -> dict[str, TensorType]:
    """`seen` has the types that a run showed. They bridge what inference cannot follow.

    It changes the model, whose own declarations may be for other sizes than those that ran.
    """
    graph = model.graph
    graph.ClearField("value_info")
    graph.ClearField("output")
    for value in graph.input:
        if value.name in seen:
            value.CopyFrom(_declaration(value.name, seen[value.name]))
    for node in graph.node:
        for name in seen.keys() & node.output:
            graph.value_info.append(_declaration(name, seen[name]))

    types = {}
    with suppress(shape_inference.InferenceError):
        inferred = shape_inference.infer_shapes(model, data_prop=True)
        types = {value.name: _type_of(value) for value in inferred.graph.value_info}
    return types | weight_types(model) | dict(seen)


def _declaration(name: str, tensor: TensorType) -> ValueInfoProto:
    number = _NUMBERS.get(tensor.dtype, TensorProto.UNDEFINED)
    return helper.make_tensor_value_info(name, number, tensor.shape)


def _type_of(value: ValueInfoProto) -> TensorType:
    tensor = value.type.tensor_type
    dtype = _DTYPES.get(tensor.elem_type, "")
    shape = []
    for dimension in tensor.shape.dim:
        if not dimension.HasField("dim_value") or dimension.dim_value < 0:
            return TensorType(dtype=dtype)
        shape.append(dimension.dim_value)
    if not tensor.HasField("shape"):
        return TensorType(dtype=dtype)
    return TensorType(dtype=dtype, shape=shape)


def custom_types(model: ModelProto) -> set[str]:
    return {node.op_type for node in model.graph.node if not defs.has(node.op_type)}


def recorded_scopes(model: ModelProto) -> dict[str, str]:
    """The dotted path of each node's module, by its first output."""
    scopes = {}
    for node in model.graph.node:
        for entry in node.metadata_props:
            if entry.key != _SCOPES or not node.output:
                continue
            with suppress(ValueError, SyntaxError, LookupError, TypeError):
                scopes[node.output[0]] = str(ast.literal_eval(entry.value)[-2])
    return scopes
