"""Names the points of a chart by no more columns than it takes to tell them apart."""

from collections.abc import Sequence

from benchmark.pages.base.wording import join_names, shorten
from benchmark.pages.visualize.charts.data import Point
from benchmark.results.query.columns import COLUMNS, PARAMETER

# These name a point only if two would otherwise have one name.
_TIE_BREAKERS = ("identifier", "framework", "op_type", "group", "device_hash", "model_hash")


def varying_columns(shown: Sequence[Point], among: Sequence[Point] = ()) -> list[str]:
    """The columns that tell the shown points apart, and from those that they were picked among."""
    # One operator of each benchmark stands for its thousands.
    benchmarks = {}
    for point in among:
        texts = point.texts
        benchmarks[texts.model, texts.device, point.params, texts.side] = point
    compared = [*shown, *benchmarks.values()]

    parameters: set[str] = set()
    for point in shown:
        parameters.update(name for name in point.names if name.startswith(PARAMETER))

    columns = []
    for name in ("type", "model", *sorted(parameters), "device", "side"):
        if _count_distinct(compared, [name]) > 1:
            columns.append(name)
    for name in _TIE_BREAKERS:
        if _count_distinct(shown, [*columns, name]) > _count_distinct(shown, columns):
            columns.append(name)
    return columns


def _values_in(point: Point, columns: Sequence[str]) -> tuple[str | None, ...]:
    return tuple(point.names.get(name) for name in columns)


def _count_distinct(points: Sequence[Point], columns: Sequence[str]) -> int:
    return len({_values_in(point, columns) for point in points})


def label(point: Point, columns: Sequence[str]) -> str:
    """A point's name among others that differ in `columns`."""
    named_by = columns
    if not named_by:
        named_by = ["model", "device"] if point.scope == "net" else ["type"]
    parts = [_label_part(point, name, columns) for name in named_by]
    return shorten(join_names(parts), 120) or "unnamed"


def _label_part(point: Point, name: str, columns: Sequence[str]) -> str:
    text = point.names.get(name, "")
    if name == "model_hash":
        return text[:8]
    if text and name.startswith(PARAMETER):
        text = f"{name.removeprefix(PARAMETER)}={text}"
    if name == "type" and "op_type" not in columns:
        op_type = point.texts.op_type
        if op_type.lower() not in text.lower():
            text = f"{text} ({op_type})"
    return shorten(text, 44)


def statistic_title(points: Sequence[Point]) -> str:
    """What the points' values are. Tools that give no median make them differ."""
    used = {point.statistic for point in points}
    title, *others = [column.title for name, column in COLUMNS.items() if name in used]
    for other in others:
        title += f", or else {other.lower()}"
    return title
