"""The multiply-adds and the bytes of one node, from its tensors. Types in capitals are TFLite's."""

import re
from collections.abc import Callable, Sequence
from math import prod

from benchmark.core.results.facts import TensorType

Shape = list[int]
# From the shapes of the inputs and of the outputs.
Formula = Callable[["_Shapes", "_Shapes"], int]


class _UnknownShape(Exception):
    """A formula needs a shape that is not known."""


class _Shapes:
    def __init__(self, tensors: Sequence[TensorType]) -> None:
        self._tensors = tensors

    def __getitem__(self, position: int) -> Shape:
        shape = self._tensors[position].shape
        if shape is None:
            raise _UnknownShape
        return shape


def _convolution(inputs: _Shapes, outputs: _Shapes) -> int:
    """A filter has a weight for each channel of its group, so groups need no rule of their own."""
    return prod(outputs[0]) * prod(inputs[1][1:])


def _quantized_convolution(inputs: _Shapes, outputs: _Shapes) -> int:
    return prod(outputs[0]) * prod(inputs[3][1:])


def _depthwise_convolution(inputs: _Shapes, outputs: _Shapes) -> int:
    return prod(outputs[0]) * prod(inputs[1][:-1])


def _transposed_convolution(inputs: _Shapes, outputs: _Shapes) -> int:
    return prod(inputs[0]) * prod(inputs[1][1:])


def _tflite_transposed_convolution(inputs: _Shapes, outputs: _Shapes) -> int:
    return prod(inputs[2]) * prod(inputs[1][:-1])


def _matrix_product(inputs: _Shapes, outputs: _Shapes) -> int:
    return prod(outputs[0]) * inputs[0][-1]


def _transposable_product(inputs: _Shapes, outputs: _Shapes) -> int:
    """Of the first matrix's two sizes, the one that the output lacks is summed over."""
    return prod(outputs[0]) * prod(inputs[0][-2:]) // outputs[0][-2]


def _recurrence(inputs: _Shapes, outputs: _Shapes) -> int:
    """Each step of each sequence uses every weight once."""
    return prod(inputs[0][:-1]) * (prod(inputs[1]) + prod(inputs[2]))


_FORMULAS: dict[str, Formula] = {
    **dict.fromkeys(["Conv", "ConvInteger", "FusedConv"], _convolution),
    **dict.fromkeys(["CONV_2D", "FULLY_CONNECTED"], _convolution),
    "QLinearConv": _quantized_convolution,
    "DEPTHWISE_CONV_2D": _depthwise_convolution,
    "ConvTranspose": _transposed_convolution,
    "TRANSPOSE_CONV": _tflite_transposed_convolution,
    **dict.fromkeys(["MatMul", "MatMulInteger", "QLinearMatMul", "MatMulNBits"], _matrix_product),
    **dict.fromkeys(["DynamicQuantizeMatMul", "MatMulIntegerToFloat"], _matrix_product),
    **dict.fromkeys(["Gemm", "QGemm", "FusedGemm", "BATCH_MATMUL"], _transposable_product),
    **dict.fromkeys(["LSTM", "GRU", "RNN"], _recurrence),
}
# Those that hold products or a graph, and that no formula counts.
_UNCOUNTED = re.compile(
    r"conv(?!ert)|matmul|gemm|attention|lstm|rnn|svdf|einsum|[dft]ft|stablehlo"
    r"|^(if|loop|scan|sequencemap|while|call|call_once)$",
    re.IGNORECASE,
)
# Custom operators that are known to hold no product.
_PLAIN_CUSTOM = re.compile("Norm|Gelu|Rotary|QLinear|Quantized|Pool")
# These copy nothing, or read no more than a shape.
_VIEWS = {
    *("Reshape", "Squeeze", "Unsqueeze", "Flatten", "Identity", "Dropout", "Shape", "Size"),
    *("RESHAPE", "SQUEEZE", "EXPAND_DIMS", "SHAPE"),
}
# These read no more of an input than they write.
_LOOKUPS = re.compile("gather|slice|embed", re.IGNORECASE)


def is_product(op_type: str) -> bool:
    return op_type in _FORMULAS or bool(_UNCOUNTED.search(op_type))


def multiply_adds(
    op_type: str, inputs: Sequence[TensorType], outputs: Sequence[TensorType], is_custom: bool
) -> int | None:
    """Those of products alone, as published figures count them: a bias or a Relu has none."""
    if op_type in _FORMULAS:
        try:
            return _FORMULAS[op_type](_Shapes(inputs), _Shapes(outputs))
        except (_UnknownShape, IndexError, ZeroDivisionError):
            return None
    if is_product(op_type) or (is_custom and not _PLAIN_CUSTOM.search(op_type)):
        return None
    return 0


def total_bytes(tensors: Sequence[TensorType]) -> int | None:
    sizes = _sizes(tensors)
    return None if sizes is None else sum(sizes)


def moved_bytes(
    op_type: str, inputs: Sequence[TensorType], outputs: Sequence[TensorType]
) -> int | None:
    """The least that it must read and write. How much of that a cache serves is not known."""
    if op_type in _VIEWS:
        return 0
    written = total_bytes(outputs)
    read = _sizes(inputs)
    if written is None or read is None:
        return None
    if _LOOKUPS.search(op_type):
        read = [min(size, written) for size in read]
    return sum(read) + written


def _sizes(tensors: Sequence[TensorType]) -> list[int] | None:
    sizes = []
    for tensor in tensors:
        size = tensor.size
        if size is None:
            return None
        sizes.append(size)
    return sizes
