"""The variants on one kind of device, what each costs or scores, and which nothing beats."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from benchmark.core.results.measurement import NET, Subject
from benchmark.core.results.metrics import PHASE_DETAILS, Better
from benchmark.core.results.throughput import batch_size
from benchmark.core.results.tokens import LENGTHS
from benchmark.core.verdicts.builds import Build
from benchmark.core.verdicts.kinds import Kind, kind_of
from benchmark.core.verdicts.shapes import dimension_names
from benchmark.db.distinct import first_of_each
from benchmark.pages.overview.latest import Latest, latest_results
from benchmark.pages.overview.rows import Row

MODEL_SIZE = "model_size"
# Of each kind. A tool may report a hundred sizes.
_MOST_METRICS = 4


class Axis(NamedTuple):
    metric: str
    unit: str
    better: Better


@dataclass(frozen=True)
class Variant:
    row: Row
    x: float
    y: float


def comparable_rows(rows: Sequence[Row]) -> dict[str, list[Row]]:
    """For each kind of device, the rows of its commonest figure, if there are several."""
    groups = defaultdict(list)
    for row in rows:
        latest = row.latest
        if latest.value is not None and latest.direction and latest.type == NET:
            groups[latest.device, axis_of(latest)].append(row)
    by_device: dict[str, list[Row]] = {}
    for (device, _), group in sorted(groups.items(), key=_most_telling):
        if len(group) > 1:
            by_device.setdefault(device, group)
    return by_device


def _most_telling(item: tuple[tuple[str, Axis], list[Row]]) -> tuple[object, ...]:
    (device, axis), group = item
    return _kind(axis.metric, axis.unit) != Kind.SPEED, -len(group), device, axis


def axis_of(latest: Latest) -> Axis:
    assert latest.direction
    return Axis(latest.metric, latest.unit, latest.direction)


@lru_cache(maxsize=1024)
def _kind(metric: str, unit: str) -> Kind:
    return kind_of(Subject.model_construct(metric=metric, unit=unit))


def trade_offs(rows: Sequence[Row], branch: str, wanted: str) -> dict[Axis, list[Variant]]:
    """For each accuracy, memory and size, in that order, the rows that have a figure of it."""
    metrics = _second_metrics(wanted)
    tests = first_of_each("work_key", "net").filter(device__in=(rows[0].latest.device, ""))
    results = []
    if metrics:
        results = latest_results(list(tests.values_list("work_key", flat=True)), metrics, branch)

    candidates: dict[Axis, dict[str, list[Latest]]] = defaultdict(lambda: defaultdict(list))
    for result in sorted(results, key=lambda result: metrics.index(result.metric)):
        if result.direction and result.type == NET:
            candidates[axis_of(result)][result.net_name].append(result)

    found: dict[Axis, list[Variant]] = defaultdict(list)
    for axis, by_model in candidates.items():
        for row in rows:
            _add(found[axis], row, _figure_of(row, by_model[row.latest.net_name]))
    size_axis = Axis(MODEL_SIZE, "B", "lower")
    if size_axis not in found:
        for row in rows:
            _add(found[size_axis], row, _model_size(row))
    found.pop(axis_of(rows[0].latest), None)
    for axis in found:
        # A smaller input may cost accuracy, so there it is a variant like any other.
        if _kind(axis.metric, axis.unit) != Kind.ACCURACY:
            found[axis] = _of_one_size(found[axis])
    return {axis: variants for axis, variants in found.items() if len(variants) > 1}


def _of_one_size(variants: list[Variant]) -> list[Variant]:
    """Less work always takes less time and memory. Each size is the one that most models ran at."""
    sized = [(variant, _sizes(variant.row.latest)) for variant in variants]
    names = set(chain.from_iterable(sizes for _, sizes in sized))
    for name in sorted(names):
        models = defaultdict(set)
        for variant, sizes in sized:
            if name in sizes:
                models[sizes[name]].add(variant.row.latest.net_name)
        common = max(sorted(models), key=lambda size: len(models[size]), default=None)
        sized = [(variant, sizes) for variant, sizes in sized if sizes.get(name) in (None, common)]
    return [variant for variant, _ in sized]


def _sizes(latest: Latest) -> dict[str, int]:
    """The params that say how large its input was."""
    names = dimension_names(latest.conditions).union(LENGTHS)
    sizes = {}
    for name, value in latest.params.items():
        if isinstance(value, int) and (name in names or batch_size({name: value})):
            sizes[name] = value
    return sizes


def _add(variants: list[Variant], row: Row, y: float | None) -> None:
    if row.latest.value is not None and y is not None:
        variants.append(Variant(row, row.latest.value, y))


def _second_metrics(wanted: str) -> list[str]:
    """The lab's accuracies, and its metrics in bytes with the peak of memory first."""
    by_kind = defaultdict(list)
    for metric, unit in first_of_each("metric", "net").values_list("metric", "unit"):
        if metric not in PHASE_DETAILS:
            by_kind[_kind(metric, unit)].append(metric)

    def first_few(metrics: list[str]) -> list[str]:
        metrics.sort(key=lambda metric: (metric != "peak_memory", metric))
        few = metrics[:_MOST_METRICS]
        if wanted in metrics[_MOST_METRICS:]:
            few.append(wanted)
        return few

    return first_few(by_kind[Kind.ACCURACY]) + first_few(by_kind[Kind.SIZE])


def _figure_of(row: Row, results: Sequence[Latest]) -> float | None:
    """The row's own test's, or else that of the one other test which ran the same variant."""
    fitting = [result for result in results if _ran_the_same(row, result)]
    own = [result for result in fitting if result.work_key == row.latest.work_key]
    if own:
        return own[0].value
    if len(fitting) != 1:
        return None
    (other,) = fitting
    # Accuracy is often a test of its own. Memory is another test's only if one launch ran both.
    if _kind(other.metric, other.unit) == Kind.ACCURACY or other.batch == row.latest.batch:
        return other.value
    return None


def _ran_the_same(row: Row, other: Latest) -> bool:
    """A script that evaluates a model often sends no more than its name."""
    return (
        other.model_hash in (row.latest.model_hash, "")
        and other.branch in (row.latest.branch, "")
        and other.framework in (row.latest.framework, "")
        and other.params.items() <= row.latest.params.items()
    )


def _model_size(row: Row) -> float | None:
    model = Build.from_conditions(row.latest.conditions).file("model")
    if not model:
        return None
    return model.size


def unbeaten(variants: Sequence[Variant], x: Axis, y: Axis) -> list[Variant]:
    """Those that no other matches on one axis and betters on the other, the best on x first."""

    def costs(variant: Variant) -> tuple[float, float]:
        return _cost(variant.x, x), _cost(variant.y, y)

    front: list[Variant] = []
    for variant in sorted(variants, key=costs):
        if not front:
            front.append(variant)
            continue
        is_tied = costs(variant) == costs(front[-1])
        if is_tied or _cost(variant.y, y) < _cost(front[-1].y, y):
            front.append(variant)
    return front


def _cost(value: float, axis: Axis) -> float:
    if axis.better == "higher":
        return -value
    return value
