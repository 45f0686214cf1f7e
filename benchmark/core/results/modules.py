"""The tree of a model's modules, whose paths read like `encoder/layer.0/attention`."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from itertools import pairwise

from benchmark.core.results.facts import NO_MODULE

_DEEPEST = 16
_INDEX = re.compile(r"(?<![^./])\d+(?![^./])")


def folded(module: str) -> str:
    """The same module of every repeated block, such as `encoder/layer.*/attention`."""
    return _INDEX.sub("*", module)


def has_modules(modules: Collection[str]) -> bool:
    return any(module not in NO_MODULE for module in modules)


def enclosing(modules: Collection[str]) -> dict[str, list[str]]:
    """For each of these modules, those that its time counts towards, the outermost first.

    One that holds nothing but a single other is left out, since it would repeat that one's figures.
    """
    paths = {module: _paths_to(module) for module in modules}
    children = defaultdict(set)
    for steps in paths.values():
        for parent, child in pairwise(steps):
            children[parent].add(child)

    kept = {steps[-1] for steps in paths.values()}
    kept.update(parent for parent in children if len(children[parent]) > 1)
    lineages = {}
    for module, steps in paths.items():
        lineages[module] = [step for step in steps if step in kept]
    return lineages


def in_tree_order(weights: Mapping[str, float]) -> list[str]:
    """Each module before those within it, and the heaviest of its siblings first."""

    def place(module: str) -> list[tuple[float, str]]:
        return [(-weights[step], step) for step in _paths_to(module) if step in weights]

    return sorted(weights, key=place)


def is_within(module: str, outer: str) -> bool:
    """`outer` may be folded."""
    return outer in _paths_to(module) or outer in _paths_to(folded(module))


def _paths_to(module: str) -> list[str]:
    parts = module.split("/")[:_DEEPEST]
    return ["/".join(parts[: depth + 1]) for depth in range(len(parts))]
