"""The numbers of the fields of onnx.proto that the lab reads.

The onnx package knows them too, but it would read a whole 2 GB model into memory.
"""

from benchmark.graphs.readers.wire import Field


def first(message: Field, number: int, *further: int) -> Field | None:
    """The first field of this number that leads on to fields of the further numbers."""
    for field in message.find(number):
        found = first(field, *further) if further else field
        if found:
            return found
    return None


def integer_attribute(node: Field, *names: str) -> int:
    """The first that has one of these names, or else 0."""
    for attribute in node.find(Node.ATTRIBUTE):
        if attribute.text(Attribute.NAME) in names:
            return next(iter(attribute.integers(Attribute.INTEGER)), 0)
    return 0


class Model:
    GRAPH = 7
    FUNCTION = 25


class Function:
    NODE = 7


class Graph:
    NODE = 1
    INITIALIZER = 5
    INPUT = 11
    OUTPUT = 12
    VALUE_INFO = 13
    SPARSE_INITIALIZER = 15


class Node:
    INPUT = 1
    OUTPUT = 2
    NAME = 3
    OP_TYPE = 4
    ATTRIBUTE = 5


class Attribute:
    NAME = 1
    FLOAT = 2
    INTEGER = 3
    TENSOR = 5
    GRAPH = 6
    TENSORS = 10
    GRAPHS = 11
    TYPE = 20


class Tensor:
    DIMS = 1
    DATA_TYPE = 2
    NAME = 8
    EXTERNAL_DATA = 13


class SparseTensor:
    VALUES = 1


class Entry:
    KEY = 1
    VALUE = 2


class ValueInfo:
    NAME = 1
    TYPE = 2


class Type:
    TENSOR = 1


class TensorType:
    ELEMENT_TYPE = 1
    SHAPE = 2


class Shape:
    DIMENSION = 1


class Dimension:
    SIZE = 1
    NAME = 2
