"""Reads the inputs of a Caffe .prototxt, which OpenCV does not tell."""

import re
from collections import defaultdict
from typing import Any

from .refusal import Refusal
from .signature import Input

_TOKEN = re.compile(r"""#[^\n]*|"[^"\n]*"|'[^'\n]*'|[{}\[\]]|[^\s{}\[\]:,;#"']+""")

# Each field's values: text, or further messages.
Message = defaultdict[str, list[Any]]


def net_inputs(prototxt: str) -> list[Input]:
    """Caffe has had three ways to declare them."""
    net = _parse(prototxt)
    names = list(net["input"])
    shapes = [shape["dim"] for shape in net["input_shape"]]
    shapes += [net["input_dim"][start : start + 4] for start in range(0, len(net["input_dim"]), 4)]
    for layer in (layer for layer in net["layer"] if layer["type"] == ["Input"]):
        given = [shape["dim"] for param in layer["input_param"] for shape in param["shape"]]
        names += layer["top"]
        shapes += given * len(layer["top"]) if len(given) == 1 else given
    if not names or len(names) != len(shapes):
        raise Refusal(
            "The net declares no input with a shape. Give its deploy .prototxt, not the one for training."
        )
    return [
        Input(name, "float32", [int(size) for size in shape], resizable=True)
        for name, shape in zip(names, shapes, strict=True)
    ]


def _parse(prototxt: str) -> Message:
    messages: list[Message] = [defaultdict(list)]
    key, in_list = "", False
    for token in (token for token in _TOKEN.findall(prototxt) if not token.startswith("#")):
        if token == "{":
            messages.append(defaultdict(list))
            messages[-2][key].append(messages[-1])
        elif token == "}":
            if len(messages) == 1:
                raise ValueError("it has a } too many")
            messages.pop()
        elif token in "[]":
            in_list = token == "["
        elif not key:
            key = token
            continue
        else:
            messages[-1][key].append(token.strip("\"'"))
        key = key if in_list else ""
    return messages[0]
