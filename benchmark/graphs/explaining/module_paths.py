"""The module of each node, such as `encoder/layer.0/attention`, from what its exporter wrote."""

import posixpath
import re
from collections.abc import Mapping

from benchmark.graphs.graph import Graph, Node

_WEIGHT = re.compile(r"(.+)[./](?:weight|bias|kernel)\w*", re.IGNORECASE | re.DOTALL)
# A dot before a number joins a list to its item.
_BETWEEN_MODULES = re.compile(r"\.(?!\d+(?:\.|$))")
# A quantiser names these after the tensor that they read, though they work for what comes next.
_SERVE_THEIR_READERS = ("DynamicQuantizeLinear", "DequantizeLinear")


def module_paths(graph: Graph, scopes: Mapping[str, str]) -> list[str]:
    """Empty for a node in no module. `scopes` has dotted paths, by a node's first output."""
    modules = [_own_module(node, scopes) for node in graph.nodes]
    readers = graph.readers()
    for index in reversed(range(len(modules))):
        node = graph.nodes[index]
        if node.op_type not in _SERVE_THEIR_READERS or not node.outputs:
            continue
        served = [modules[reader] for reader in readers.get(node.outputs[0].name, ())]
        if served:
            modules[index] = posixpath.commonpath(served)
    return modules


def _own_module(node: Node, scopes: Mapping[str, str]) -> str:
    output = node.outputs[0].name if node.outputs else ""
    of_weight = _from_weight(node)
    if output in scopes:
        # The exporter gives a convolution the scope of the normalisation that it folded into it.
        is_renamed = node.op_type == "Conv" and of_weight
        return of_weight if is_renamed else _from_dotted(scopes[output])
    if "/" in node.name:
        return _from_name(node.name)
    return of_weight or _from_name(output)


def _from_weight(node: Node) -> str:
    for tensor in node.inputs:
        weight = _WEIGHT.fullmatch(tensor.name)
        if weight:
            return _from_dotted(weight[1])
    return ""


def _from_dotted(path: str) -> str:
    return _tidied(_BETWEEN_MODULES.sub("/", path))


def _from_name(name: str) -> str:
    # TFLite's converter joins the names of all that it fused.
    first, _, _ = name.partition(";")
    return _tidied(posixpath.dirname(first))


def _tidied(path: str) -> str:
    """PyTorch names a Sequential twice, as in `layer1/layer1.0`."""
    parts: list[str] = []
    for part in path.split("/"):
        if parts and part.rpartition(".")[0] == parts[-1]:
            parts.pop()
        if part not in ("", "."):
            parts.append(part)
    return "/".join(parts)
