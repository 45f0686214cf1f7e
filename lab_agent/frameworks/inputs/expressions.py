"""Dimensions that are named by a formula, such as `past_length + 1` or `floor(height/2)`."""

import ast
import math
import operator
from collections.abc import Callable, Collection, Mapping
from typing import Any

_OPERATORS: dict[type[ast.AST], Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.USub: operator.neg,
}
# As SymPy prints them, which PyTorch's exporter and ONNX Runtime's shape inference both use.
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "floor": math.floor,
    "ceiling": math.ceil,
    "Min": min,
    "Max": max,
    "Mod": operator.mod,
}
_LONGEST = 200


def parts_of(name: str, dimensions: Collection[str]) -> list[str]:
    """The dimensions from which this one is computed, or none if its name is no formula."""
    if name.isidentifier() or len(name) > _LONGEST:
        return []
    parts: list[str] = []

    def note(part: str) -> float:
        parts.append(part)
        # Any value will do with which no formula divides by zero.
        return math.pi

    try:
        _value(ast.parse(name.strip(), mode="eval").body, note)
    except (SyntaxError, ValueError, TypeError, ArithmeticError):
        return []
    # "batch-size" is a name, unless the model also has "batch" and "size".
    is_hyphenated = name.replace("-", "_").isidentifier()
    if is_hyphenated and not set(parts) <= set(dimensions):
        return []
    return list(dict.fromkeys(parts))


def compute(formula: str, sizes: Mapping[str, int]) -> int:
    tree = ast.parse(formula.strip(), mode="eval")
    return int(_value(tree.body, sizes.__getitem__) // 1)


def _value(node: ast.expr, size_of: Callable[[str], float]) -> Any:
    match node:
        case ast.Constant(value=int(number)):
            return number
        case ast.Name(id=name):
            return size_of(name)
        case ast.UnaryOp(op=op, operand=operand) if type(op) in _OPERATORS:
            return _OPERATORS[type(op)](_value(operand, size_of))
        case ast.BinOp(left=left, op=op, right=right) if type(op) in _OPERATORS:
            return _OPERATORS[type(op)](_value(left, size_of), _value(right, size_of))
        case ast.Call(func=ast.Name(id=name), args=arguments) if name in _FUNCTIONS:
            values = [_value(argument, size_of) for argument in arguments]
            return _FUNCTIONS[name](*values)
    raise ValueError("it is no arithmetic")
