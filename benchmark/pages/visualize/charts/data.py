"""The latest result of each thing that a query finds, named and grouped for a chart."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from django.db.models import Case, F, Func, TextField, Value, When
from django.db.models.functions import Cast

from benchmark import models
from benchmark.core.results.statistics import TYPICAL_STATISTICS
from benchmark.core.units import display_unit
from benchmark.pages.base.glossary import MEANINGS
from benchmark.pages.base.links import Link, shorten
from benchmark.pages.plots.figure import Figure
from benchmark.results.query.columns import COLUMNS, PARAMETER
from benchmark.results.query.history import TYPICAL
from benchmark.results.query.ordering import Found
from benchmark.results.query.parameters import as_text

# These name a point only if two would otherwise have one name.
_TELLING_APART = ("identifier", "framework", "op_type", "group", "device_hash", "model_hash")
_TEXTS = ("type", "model", "device", *_TELLING_APART)
# The model and the device among them.
_BENCHMARK = slice(1, 3)
_FIRST_METRICS = (
    "latency",
    "tokens_per_second",
    "time_to_first_token",
    "peak_memory",
    "load_time",
    "energy",
)
_SCOPES = {"net": "", "op_type": " by operator type", "operator": " by operator"}


@dataclass(frozen=True)
class Point:
    id: int
    series: int
    scope: str
    metric: str
    unit: str
    # Which statistic `value` is.
    statistic: str
    value: float
    low: float | None
    high: float | None
    side: str
    # As stored: of thousands of operators, only the few that are shown need to be named.
    params: str
    texts: Sequence[str]

    @property
    def spread(self) -> tuple[float, float] | None:
        """From p10 to p90. One sample has none."""
        return (
            None
            if self.low is None or self.high is None or self.low == self.high
            else (self.low, self.high)
        )

    @property
    def meaning(self) -> str:
        return MEANINGS[self.statistic]

    @cached_property
    def names(self) -> dict[str, str]:
        """By column, matrix parameters included."""
        parameters = {
            PARAMETER + name: as_text(value) for name, value in json.loads(self.params).items()
        }
        return dict(zip(_TEXTS, self.texts, strict=True)) | parameters | {"side": self.side}


@dataclass(frozen=True)
class Chart:
    title: str
    caption: str
    figure: Figure
    is_wide: bool = False
    # In pixels. A narrower screen scrolls.
    least_width: int = 0
    link: Link | None = None


@dataclass(frozen=True)
class Panel:
    """Points that may share an axis, newest first."""

    points: list[Point]

    @property
    def title(self) -> str:
        return self.points[0].metric + _SCOPES[self.points[0].scope]

    @property
    def unit(self) -> str:
        return self.points[0].unit

    def scale(self, largest: float) -> tuple[str, float]:
        """The axis's title, and the factor to divide values by."""
        symbol, factor = display_unit(largest, self.unit)
        return f"{shorten(self.points[0].metric)} ({shorten(symbol, 20) or 'no unit'})", factor


def charted(stat: str) -> F | Func:
    """The chosen statistic, else the median or the nearest thing to it that the tool gave."""
    return F(stat) if stat else TYPICAL


def statistic_title(points: Sequence[Point]) -> str:
    """What the points' values are. Tools that give no median make them differ."""
    used = {point.statistic for point in points}
    first, *others = (column.title for name, column in COLUMNS.items() if name in used)
    return ", or else ".join([first, *map(str.lower, others)])


def latest(found: Sequence[Found], stat: str) -> list[Point]:
    """Of results that come newest first, the first of each series and model file.

    With one side of a comparison comes the other too.
    """
    files = _model_hashes(found)
    ids: dict[tuple[int, str], list[int]] = {}
    for pk, series in found:
        ids.setdefault((series, files.get(pk, "")), []).append(pk)
    rows = models.Result.objects.filter(pk__in=[pk for newest in ids.values() for pk in newest[:2]])
    given = (
        When(**{f"{name}__isnull": False}, then=Value(name))
        for name in ([stat] if stat else TYPICAL_STATISTICS)
    )
    stored_params = Cast("series__params", TextField())
    fields = (
        "id",
        "series_id",
        "scope",
        "series__metric",
        "series__unit",
        Case(*given),
        charted(stat),
        "p10",
        "p90",
    )
    read = rows.values_list(
        *fields, "batch__side", stored_params, *(COLUMNS[name].path for name in _TEXTS)
    )
    points = {
        pk: Point(pk, series, scope, metric, unit, statistic, value, low, high, side, params, texts)
        for pk, series, scope, metric, unit, statistic, value, low, high, side, params, *texts in read
        if value is not None
    }
    kept = []
    for newest in ids.values():
        pair = [points[pk] for pk in newest[:2] if pk in points]
        kept += pair if {point.side for point in pair} == {"control", "treatment"} else pair[:1]
    return kept


def _model_hashes(found: Sequence[Found]) -> dict[int, str]:
    """Of the results that share a series, since only those have to be told apart."""
    counts = Counter(result.series for result in found)
    ids = [result.id for result in found if counts[result.series] > 1]
    return dict(models.Result.objects.filter(pk__in=ids).values_list("id", "batch__model_hash"))


def panels(points: Sequence[Point]) -> list[Panel]:
    """One for each metric and unit, the most wanted first."""
    groups: dict[tuple[int, int, str, str], list[Point]] = {}
    for point in points:
        rank = (
            _FIRST_METRICS.index(point.metric)
            if point.metric in _FIRST_METRICS
            else len(_FIRST_METRICS)
        )
        groups.setdefault(
            (list(_SCOPES).index(point.scope), rank, point.metric, point.unit), []
        ).append(point)
    return [Panel(groups[key]) for key in sorted(groups)]


def varying(shown: Sequence[Point], among: Sequence[Point] = ()) -> list[str]:
    """The columns that tell the shown points apart, and say which they are of those that they were picked from."""
    # One operator of each benchmark stands for its thousands.
    every = [
        *shown,
        *{(*point.texts[_BENCHMARK], point.params, point.side): point for point in among}.values(),
    ]
    parameters = sorted(
        {name for point in shown for name in point.names if name.startswith(PARAMETER)}
    )

    def kinds(columns: Sequence[str], points: Sequence[Point] = shown) -> int:
        return len({tuple(point.names.get(name) for name in columns) for point in points})

    needed = [
        name
        for name in ("type", "model", *parameters, "device", "side")
        if kinds([name], every) > 1
    ]
    for name in _TELLING_APART:
        if kinds([*needed, name]) > kinds(needed):
            needed.append(name)
    return needed


def label(point: Point, columns: Sequence[str]) -> str:
    """A point's name among others that differ in `columns`."""
    parts = []
    for name in columns or (("model", "device") if point.scope == "net" else ("type",)):
        text = point.names.get(name, "")
        if text and name.startswith(PARAMETER):
            text = f"{name.removeprefix(PARAMETER)}={text}"
        if (
            name == "type"
            and point.names["op_type"].lower() not in text.lower()
            and "op_type" not in columns
        ):
            text = f"{text} ({point.names['op_type']})"
        parts.append(text[:8] if name == "model_hash" else shorten(text, 44))
    return shorten(" · ".join(filter(None, parts)), 120) or "unnamed"
