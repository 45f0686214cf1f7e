"""The shapes that a model was given and gave back, and which of its inputs were made up."""

import re
from collections.abc import Iterator, Sequence

from ailab.summaries.sections import Section, Table
from benchmark.core.results.result import Result
from benchmark.core.verdicts.shapes import tensors
from benchmark.core.verdicts.wording import label

_MOST_OF_A_KIND = 8
_MOST_TESTS = 4


def tensor_sections(results: Sequence[Result]) -> Iterator[Section]:
    """One table for each different set of shapes."""
    tests: dict[tuple[object, ...], list[Result]] = {}
    for result in results:
        if result.scope == "net" and result.conditions.get("inputs"):
            shapes = (result.conditions["inputs"], result.conditions.get("outputs"))
            tests.setdefault(shapes, []).append(result)
    for alike in list(tests.values())[:_MOST_TESTS]:
        caption = "Inputs and outputs"
        if len(tests) > 1:
            caption += f" of {_owner(alike)}"
        yield Table(caption, ["Tensor", "Name", "Shape", "Values"], _rows(alike[0]))
    if len(tests) > _MOST_TESTS:
        yield f"{len(tests) - _MOST_TESTS} more tests have other shapes, which --json gives."


def _owner(results: Sequence[Result]) -> str:
    """The side that these results all belong to, or else the first one's test."""
    first = results[0]
    if first.side and all(result.side == first.side for result in results):
        return f"the {first.side}"
    return label(first)


def _rows(result: Result) -> list[list[str]]:
    rows = []
    for kind in ("input", "output"):
        shapes = list(tensors(result.conditions.get(f"{kind}s")).items())
        for name, sizes in shapes[:_MOST_OF_A_KIND]:
            values = _origin(name, result) if kind == "input" else ""
            rows.append([kind, name[:70], f"[{', '.join(sizes)}]", values])
        if len(shapes) > _MOST_OF_A_KIND:
            rows.append([kind, f"and {len(shapes) - _MOST_OF_A_KIND} more", "", ""])
    return rows


def _origin(name: str, result: Result) -> str:
    if "made_up_inputs" not in result.conditions:
        return ""
    listed = str(result.conditions["made_up_inputs"])
    made_up = re.search(rf"(?:^|, ){re.escape(name)} \((.*?)\)", listed)
    if not made_up:
        return "given"
    return f"made up: {made_up[1]}"
