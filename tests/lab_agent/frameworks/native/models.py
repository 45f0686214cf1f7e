"""Small models for the native runner's tests, and what the Python packages make of them."""

from importlib.util import find_spec

import numpy as np

from tests.rig.needs import need
from tests.rig.onnx_models import FLOAT, constant, node, save, tensor

IMAGE = np.random.default_rng(0).normal(size=(2, 4, 6, 6)).astype(np.float32)
ROWS = np.array([[-1, 2, 0], [3, -4, 1]], np.float32)
INT32, INT64, STRING, INT8 = 2, 4, 5, 9


def convolution(path):
    """Takes IMAGE."""
    weights = constant("w", np.random.default_rng(1).normal(size=(32, 4, 3, 3)))
    nodes = [node("Conv", ["x", "w"], ["c"], "conv"), node("Erf", ["c"], ["y"], "erf")]
    inputs = [tensor("x", FLOAT, ["batch", 4, 6, 6])]
    return save(path, nodes, inputs, [tensor("y", FLOAT, ["batch", 32, 4, 4])], [weights])


def onnx_answers(model, inputs):
    import onnxruntime

    session = onnxruntime.InferenceSession(model)
    names = [given.name for given in session.get_inputs()]
    return session.run(None, dict(zip(names, inputs, strict=True)))


def _table(kind, **fields):
    table = kind()
    vars(table).update(fields)
    return table


def _tflite_tensor(schema, buffers, fields):
    fields = dict(fields)
    if "data" in fields:
        fields["buffer"] = len(buffers)
        buffers.append(_table(schema.BufferT, data=list(fields.pop("data").tobytes())))
    if "scale" in fields:
        parameters = {"scale": [fields.pop("scale")], "zeroPoint": [-3]}
        fields["quantization"] = _table(schema.QuantizationParametersT, **parameters)
    return _table(schema.TensorT, **fields)


def save_tflite(path, operators, tensors, inputs=(0,), signature=None):
    """An operator is (kind, its inputs, its output). The model's output is the last tensor.

    `signature` gives other names to the inputs, by their indices.
    """
    need(find_spec("ai_edge_litert"), "the extra litert is not installed")
    import flatbuffers
    from ai_edge_litert import schema_py_generated as schema

    last = len(tensors) - 1
    model = _table(schema.ModelT, version=3, operatorCodes=[], buffers=[schema.BufferT()])
    graph = _table(schema.SubGraphT, inputs=list(inputs), outputs=[last], operators=[])
    graph.tensors = [_tflite_tensor(schema, model.buffers, fields) for fields in tensors]
    for index, (kind, reads, writes) in enumerate(operators):
        number = getattr(schema.BuiltinOperator, kind, schema.BuiltinOperator.CUSTOM)
        code = _table(schema.OperatorCodeT, builtinCode=number, customCode=kind)
        code.deprecatedBuiltinCode = min(number, 127)
        model.operatorCodes.append(code)
        operator = _table(schema.OperatorT, opcodeIndex=index, inputs=reads, outputs=[writes])
        graph.operators.append(operator)
    model.subgraphs = [graph]
    if signature:
        named = _table(schema.SignatureDefT, signatureKey="serving_default", inputs=[])
        for index, name in signature.items():
            named.inputs.append(_table(schema.TensorMapT, name=name, tensorIndex=index))
        named.outputs = [_table(schema.TensorMapT, name="result", tensorIndex=last)]
        model.signatureDefs = [named]
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    path.write_bytes(builder.Output())
    return path


def rows(name, **fields):
    return {"name": name, "shape": [1, 3], "shapeSignature": [-1, 3], **fields}


def chain(path, *kinds):
    """Takes ROWS. XNNPACK takes ABS and TANH, and leaves SIGN to the interpreter."""
    operators = [(kind, [step], step + 1) for step, kind in enumerate(kinds)]
    tensors = [rows(f"t{step}") for step in range(len(kinds) + 1)]
    return save_tflite(path, operators, tensors)


def tflite_answer(model, inputs):
    from ai_edge_litert.interpreter import Interpreter

    interpreter = Interpreter(model_path=str(model))
    indices = [given["index"] for given in interpreter.get_input_details()]
    for index, values in zip(indices, inputs, strict=True):
        interpreter.resize_tensor_input(index, values.shape)
    interpreter.allocate_tensors()
    for index, values in zip(indices, inputs, strict=True):
        interpreter.set_tensor(index, values)
    interpreter.invoke()
    return interpreter.get_tensor(interpreter.get_output_details()[0]["index"])
