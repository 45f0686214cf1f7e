"""Names the points of a chart by no more columns than it takes to tell them apart."""

from collections.abc import Sequence

from benchmark.pages.base.wording import join_names, shorten
from benchmark.pages.visualize.charts.data import Point
from benchmark.results.query.columns import COLUMNS, PARAMETER, find_column

# These name a point only if two would otherwise have one name.
_TIE_BREAKERS = ("identifier", "framework", "op_type", "group", "model_hash")
# These name a point where one model has several tests, or one kind several devices.
_WITHIN = {"identifier": "model", "device_hash": "device"}


def varying_columns(shown: Sequence[Point], among: Sequence[Point] = ()) -> list[str]:
    """The columns that tell the shown points apart, and from those that they were picked among."""
    # One operator of each benchmark stands for its thousands.
    benchmarks = {}
    for point in among:
        benchmarks[point.texts._replace(type="", op_type=""), point.params] = point
    compared = [*shown, *benchmarks.values()]

    parameters: set[str] = set()
    for point in shown:
        parameters.update(name for name in point.names if name.startswith(PARAMETER))

    columns = []
    of_work = ("type", "model", "identifier", *sorted(parameters))
    for name in (*of_work, "device", "device_hash", "branch", "side"):
        within = [_WITHIN[name]] if name in _WITHIN else []
        if _tells_apart(compared, name, within):
            columns.append(name)
    for name in _TIE_BREAKERS:
        if _tells_apart(shown, name, columns):
            columns.append(name)
    return columns


def _tells_apart(points: Sequence[Point], name: str, others: Sequence[str]) -> bool:
    """Whether a column differs between any points that are alike in the others."""
    first_values: dict[tuple[str | None, ...], str | None] = {}
    for point in points:
        alike = tuple(map(point.names.get, others))
        value = point.names.get(name)
        if first_values.setdefault(alike, value) != value:
            return True
    return False


def label(point: Point, columns: Sequence[str]) -> str:
    """A point's name among others that differ in `columns`."""
    named_by = columns
    if not named_by:
        named_by = ["model", "identifier", "device"] if point.scope == "net" else ["type"]
    # A test is often named after its model.
    parts = dict.fromkeys(_label_part(point, name, columns) for name in named_by)
    return shorten(join_names(parts), 120) or _what_it_lacks(columns)


def _what_it_lacks(columns: Sequence[str]) -> str:
    """The name of a point that has none of what names the others."""
    if not columns:
        return "unnamed"
    if "side" in columns:
        return "ordinary run"
    return f"no {shorten(find_column(columns[0]).title.lower(), 44)}"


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
    if points[0].derived == "items_per_second":
        return f"Batch size ÷ {title.lower()} latency"
    if points[0].derived == "time_per_item":
        return f"{title} latency ÷ batch size"
    return title
