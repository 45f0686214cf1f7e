"""Reads the inputs of a Caffe .prototxt, which OpenCV does not tell."""

import re
from collections import defaultdict
from typing import Any

from .refusal import Refusal
from .runtime import Declared

_TOKEN = re.compile(r"""#[^\n]*|"[^"\n]*"|'[^'\n]*'|[{}\[\]]|[^\s{}\[\]:,;#"']+""")
# The oldest way to declare inputs gives each this many values of `input_dim`.
_OLD_RANK = 4

# Each field's values: text, or further messages.
Message = defaultdict[str, list[Any]]


def net_inputs(prototxt: str) -> list[Declared]:
    """Caffe has had three ways to declare them."""
    net = _parse(prototxt)
    names = list(net["input"])
    shapes = [shape["dim"] for shape in net["input_shape"]]
    for start in range(0, len(net["input_dim"]), _OLD_RANK):
        shapes.append(net["input_dim"][start : start + _OLD_RANK])
    for layer in net["layer"]:
        if layer["type"] == ["Input"]:
            names += layer["top"]
            shapes += _layer_shapes(layer)
    if not names or len(names) != len(shapes):
        raise Refusal(
            "The net declares no input with a shape. "
            "Give its deploy .prototxt, not the one for training."
        )
    inputs = []
    for name, shape in zip(names, shapes, strict=True):
        sizes = [int(size) for size in shape]
        inputs.append(Declared(name=name, type="float32", dims=sizes))
    return inputs


def _layer_shapes(layer: Message) -> list[list[str]]:
    shapes = []
    for parameters in layer["input_param"]:
        shapes += [shape["dim"] for shape in parameters["shape"]]
    # One shape serves all the layer's outputs.
    if len(shapes) == 1:
        return shapes * len(layer["top"])
    return shapes


def _parse(prototxt: str) -> Message:
    # The outermost first.
    open_messages: list[Message] = [defaultdict(list)]
    key = ""
    in_list = False
    for token in _TOKEN.findall(prototxt):
        if token.startswith("#"):
            continue
        if token == "{":
            message: Message = defaultdict(list)
            open_messages[-1][key].append(message)
            open_messages.append(message)
        elif token == "}":
            if len(open_messages) == 1:
                raise ValueError("it has a } too many")
            open_messages.pop()
        elif token in "[]":
            in_list = token == "["
        elif not key:
            key = token
            continue
        else:
            open_messages[-1][key].append(token.strip("\"'"))
        if not in_list:
            key = ""
    return open_messages[0]
