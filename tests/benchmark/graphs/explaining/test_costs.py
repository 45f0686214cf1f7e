"""Each expected figure is worked out by hand, from the operator's definition."""

import pytest

from benchmark.core.results.facts import TensorType
from benchmark.graphs.explaining.costs import moved_bytes, multiply_adds


def floats(*shapes):
    return [TensorType(dtype="float32", shape=shape) for shape in shapes]


@pytest.mark.parametrize(
    ("op_type", "inputs", "output", "expected"),
    [
        # ResNet's stem, which is published as 118 million.
        ("Conv", [[1, 3, 224, 224], [64, 3, 7, 7], [64]], [1, 64, 112, 112], 118_013_952),
        ("Conv", [[1, 8, 5, 5], [8, 1, 3, 3]], [1, 8, 5, 5], 8 * 25 * 9),
        ("QLinearConv", [[1, 2, 4], [], [], [6, 2, 3]], [1, 6, 2], 6 * 2 * 2 * 3),
        ("ConvTranspose", [[1, 4, 5, 5], [4, 3, 2, 2]], [1, 3, 10, 10], 4 * 25 * 3 * 4),
        ("MatMul", [[2, 12, 7, 32], [2, 12, 32, 9]], [2, 12, 7, 9], 2 * 12 * 7 * 32 * 9),
        ("MatMul", [[5], [5]], [], 5),
        ("MatMulNBits", [[1, 3, 64], [10, 2, 16]], [1, 3, 10], 3 * 64 * 10),
        ("Gemm", [[3, 5], [7, 5]], [3, 7], 105),
        ("Gemm", [[5, 3], [5, 7]], [3, 7], 105),
        ("LSTM", [[9, 2, 5], [1, 12, 5], [1, 12, 3]], [9, 1, 2, 3], 9 * 2 * 4 * 3 * (5 + 3)),
        ("CONV_2D", [[1, 6, 6, 3], [8, 3, 3, 3]], [1, 4, 4, 8], 16 * 8 * 27),
        ("DEPTHWISE_CONV_2D", [[1, 6, 6, 3], [1, 3, 3, 6]], [1, 4, 4, 6], 16 * 6 * 9),
        ("TRANSPOSE_CONV", [[4], [3, 2, 2, 4], [1, 5, 5, 4]], [1, 10, 10, 3], 25 * 4 * 3 * 4),
        ("FULLY_CONNECTED", [[2, 4, 5], [7, 20]], [2, 7], 2 * 20 * 7),
        ("BATCH_MATMUL", [[2, 5, 3], [2, 5, 7]], [2, 3, 7], 210),
        ("Relu", [None], None, 0),
        ("Conv", [[1, 3, 8, 8], [4, 3, 1, 1]], None, None),
        ("Gemm", [[0, 5], [7, 5]], [0, 7], None),
        ("Einsum", [[2, 2], [2, 2]], [2, 2], None),
        ("Loop", [[]], [], None),
        ("GroupQueryAttention", [[1, 1, 8]], [1, 1, 8], None),
    ],
)
def test_multiply_adds(op_type, inputs, output, expected):
    assert multiply_adds(op_type, floats(*inputs), floats(output), is_custom=False) == expected


def test_nothing_is_claimed_of_a_custom_operator():
    assert multiply_adds("Abacus", floats([2]), floats([2]), is_custom=True) is None


def test_a_lookup_moves_the_rows_that_it_reads_and_a_view_moves_nothing():
    indices = TensorType(dtype="int64", shape=[4])
    assert moved_bytes("Gather", [*floats([1000, 8]), indices], floats([4, 8])) == 128 + 32 + 128
    assert moved_bytes("Add", floats([4, 8], [8]), floats([4, 8])) == 128 + 32 + 128
    assert moved_bytes("Reshape", floats([4, 8]), floats([32])) == 0
    assert moved_bytes("Add", floats([4, 8], None), floats([4, 8])) is None


@pytest.mark.parametrize(
    ("dtype", "size"),
    [("int4", 2), ("bool", 3), ("bfloat16", 6), ("float8e4m3fn", 3), ("string", None)],
)
def test_the_size_of_three_values(dtype, size):
    assert TensorType(dtype=dtype, shape=[3]).size == size
