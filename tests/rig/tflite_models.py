"""Small TFLite models, written for the tests. They need the extra litert, for its schema."""

from importlib.util import find_spec

import numpy as np

from tests.rig.needs import need

INT32 = 2
INT8 = 9


def _schema():
    need(find_spec("ai_edge_litert"), "the extra litert is not installed")
    from ai_edge_litert import schema_py_generated

    return schema_py_generated


def _table(kind, **fields):
    table = getattr(_schema(), f"{kind}T")()
    vars(table).update(fields)
    return table


def _tensor(buffers, *, values=None, scale=None, **fields):
    if values is not None:
        fields["buffer"] = len(buffers)
        buffers.append(_table("Buffer", data=list(values.tobytes())))
    if scale:
        fields["quantization"] = _table("QuantizationParameters", scale=[scale], zeroPoint=[-128])
    return _table("Tensor", **fields)


def _code(kind):
    schema = _schema()
    code = getattr(schema.BuiltinOperator, kind, schema.BuiltinOperator.CUSTOM)
    custom = kind if code == schema.BuiltinOperator.CUSTOM else None
    return _table("OperatorCode", builtinCode=code, deprecatedBuiltinCode=code, customCode=custom)


def save_tflite(path, tensors, inputs, operators):
    """An operator is its type, its inputs' indices and its output's. The last tensor is the result.

    A tensor's `values` make it a constant.
    """
    import flatbuffers

    buffers = [_table("Buffer")]
    graph = _table("SubGraph", inputs=inputs, outputs=[len(tensors) - 1], operators=[])
    graph.tensors = [_tensor(buffers, **fields) for fields in tensors]
    for number, (kind, sources, result) in enumerate(operators):
        operator = _table("Operator", opcodeIndex=number, inputs=sources, outputs=[result])
        if kind == "GATHER":
            operator.builtinOptionsType = _schema().BuiltinOptions.GatherOptions
            operator.builtinOptions = _table("GatherOptions")
        graph.operators.append(operator)
    codes = [_code(kind) for kind, _, _ in operators]
    model = _table("Model", version=3, operatorCodes=codes, subgraphs=[graph], buffers=buffers)
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    path.write_bytes(builder.Output())
    return path


def relu_tflite(path, kind="RELU", **fields):
    declared = {"shape": [1, 3], "shapeSignature": [-1, 3], **fields}
    tensors = [{"name": "x:0", **declared}, {"name": "y", **declared}]
    return save_tflite(path, tensors, [0], [(kind, [0], 1)])


def branches_tflite(path):
    """Its operators do not run in the order of the file: XNNPACK takes all but the reversal.

    The product `large` is 64 times the work of `small`, and runs first although it comes later.
    """

    def constant(name, *shape):
        return {"name": name, "shape": shape, "values": np.ones(shape, np.float32)}

    tensors = [
        {"name": "x", "shape": [256, 256]},
        {"name": "axis", "shape": [1], "type": INT32, "values": np.zeros(1, np.int32)},
        constant("few", 4, 256),
        constant("many", 256, 256),
        {"name": "first", "shape": [256, 256]},
        {"name": "reversed", "shape": [256, 256]},
        {"name": "small", "shape": [256, 4]},
        {"name": "large", "shape": [256, 256]},
        {"name": "y", "shape": [256, 4]},
    ]
    operators = [
        ("LOGISTIC", [0], 4),
        ("REVERSE_V2", [4, 1], 5),
        ("FULLY_CONNECTED", [5, 2, -1], 6),
        ("FULLY_CONNECTED", [0, 3, -1], 7),
        ("BATCH_MATMUL", [7, 6], 8),
    ]
    return save_tflite(path, tensors, [0], operators)
