"""What each row of the table says, and leads to. Only the rows of one page are worded."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from benchmark.core.results.measurement import NET
from benchmark.core.units import format_quantity
from benchmark.pages.base.links import result_url
from benchmark.pages.base.wording import join_names, shorten, shorten_hash
from benchmark.pages.overview import badges
from benchmark.pages.overview.badges import Badge
from benchmark.pages.overview.past import Past, pasts
from benchmark.pages.overview.rows import Row
from benchmark.pages.overview.sparkline import sparkline

_SPARKLINE_RESULTS = 30


@dataclass(frozen=True)
class Line:
    row: Row
    model: str
    test: str
    metric: str
    figure: str
    result_url: str
    history_url: str
    sparkline: str
    # What the change is taken against.
    baseline: str
    caveat: Badge | None
    budget: Badge | None
    alerts: list[Badge]
    commit: str


def make_lines(rows: Sequence[Row], among: Sequence[Row]) -> list[Line]:
    """`among` are the rows of all pages."""
    histories = pasts([row.latest.id for row in rows], _SPARKLINE_RESULTS - 1)
    setups = badges.baseline_setups(rows)
    models = {(row.latest.net_name, row.latest.device) for row in rows}
    namesakes = defaultdict(set)
    for row in among:
        if (row.latest.net_name, row.latest.device) in models:
            namesakes[_names(row)].add(row.latest.work_key)
    lines = []
    for row in rows:
        test = row.test
        if len(namesakes[_names(row)]) > 1:
            test = join_names([test, row.latest.framework, row.latest.group])
        lines.append(_line(row, test, histories[row.latest.id], badges.caveat(row, setups)))
    return lines


def _names(row: Row) -> tuple[str, ...]:
    return row.latest.net_name, row.test, row.latest.device


def _line(row: Row, test: str, past: Past, caveat: Badge | None) -> Line:
    latest = row.latest
    metric = latest.metric
    if latest.type != NET:
        metric = f"{latest.type} {metric}"
    return Line(
        row=row,
        model=shorten(latest.net_name) or "unnamed",
        test=shorten(test, 120),
        metric=shorten(metric),
        figure=format_quantity(latest.value, latest.unit),
        result_url=result_url(latest.id),
        history_url=badges.history_url(latest.series, latest.branch),
        sparkline=sparkline([*past.values, latest.value], latest.unit),
        baseline=_baseline(row),
        caveat=caveat,
        budget=badges.budget_badge(row),
        alerts=badges.alert_badges(row.alerts),
        commit=shorten_hash(latest.commit, 24),
    )


def _baseline(row: Row) -> str:
    count = len(row.baseline.known)
    before = format_quantity(row.before, row.latest.unit)
    if count == 1:
        return f"Against {before}, the result before."
    return f"Against {before}, the median of the {count} results before."
