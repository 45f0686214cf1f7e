"""Looks for a change in each whole-model series that has gained a point."""

import logging
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from django.db import transaction
from django.db.models import Exists, Min, OuterRef, Q, QuerySet
from django.db.models.functions import Coalesce
from django.utils import timezone

from benchmark.core.results.keys import branch_key
from benchmark.core.results.measurement import Subject
from benchmark.core.results.metrics import PHASE_DETAILS, WARM_UPS, ask_for_direction
from benchmark.core.status import UNFINISHED
from benchmark.core.units import format_quantity
from benchmark.core.verdicts.change_points import (
    WINDOW,
    ChangePoint,
    find_change_point,
    find_early_jump,
)
from benchmark.core.verdicts.wording import label, percent
from benchmark.db import outages
from benchmark.history import confirmation
from benchmark.models import Alert, Batch, Result, Series
from benchmark.results.query.history import TYPICAL, segment_of

logger = logging.getLogger(__name__)

_BATCHES_AT_ONCE = 500
# find_change_point needs five points before a change.
_FEWEST_POINTS = 6
# An import of old results is not news.
_NEWS = timedelta(days=7)


class Point(NamedTuple):
    id: int
    value: float
    commit_time: datetime | None
    # When its work first ran, which for a rerun is when the original did.
    run_time: datetime
    job: int | None
    commit: str
    conditions: dict[str, object]
    is_news: bool
    # Of the alert that it raised, if any.
    cause: str | None


_RUN_TIME = Coalesce("batch__job__first_run_at", "batch__time")
_POINT_FIELDS = (
    "pk",
    "value",
    "batch__commit_time",
    _RUN_TIME,
    "batch__job",
    "batch__commit",
    "batch__conditions",
    "news",
    "alerts__cause",
)


def scan_new_results() -> None:
    # A job's results are looked at once it has ended, since another attempt may yet replace them.
    waiting = Batch.objects.filter(scanned=False).exclude(job__status__in=UNFINISHED).order_by("pk")
    while batches := list(waiting.values_list("pk", flat=True)[:_BATCHES_AT_ONCE]):
        for series, branch in _grown(batches):
            _scan_to_the_end(series, branch)
        Batch.objects.filter(pk__in=batches).update(scanned=True)


def _scan_to_the_end(series: int, branch: str) -> None:
    try:
        while _scan(series, branch):
            pass
    except Exception as error:
        if outages.is_outage(error):
            raise
        # If it were raised, these batches would come first at every turn, and no later one would
        # ever be looked at.
        logger.exception("Series %d could not be scanned for a change.", series)


def _grown(batches: Sequence[int]) -> set[tuple[int, str]]:
    """The series and branch of each new point, but for series too short to have changed."""
    news = Result.objects.filter(batch__in=batches, batch__side="", hidden=False).filter(_recent())
    # The scope is asked for by excluding the others. Otherwise SQLite would start from all the
    # whole-model series of the archive.
    points = news.exclude(scope__in=("operator", "op_type"))
    # The details would only repeat the alert of the metric that they belong to.
    points = points.exclude(series__metric__in=[*WARM_UPS, *PHASE_DETAILS])
    long_enough = Exists(Result.objects.filter(series=OuterRef("series"))[_FEWEST_POINTS - 1 :])
    return set(points.filter(long_enough).values_list("series", "batch__branch").distinct())


def _recent() -> Q:
    return Q(batch__time__gt=timezone.now() - _NEWS)


def _scan(series: int, branch: str) -> bool:
    """Whether it raised an alert, after which the later points may hold another change."""
    segment = _segment(series, branch)
    start = _last_change(segment)
    points = segment[start:]
    change = _new_change(segment[:start], points)
    if not change:
        return False
    with transaction.atomic():
        locked = Series.objects.select_for_update(no_key=True).get(pk=series)
        if not locked.direction:
            logger.warning(
                "%s has changed, but raises no alert. %s", locked, ask_for_direction(locked.metric)
            )
            return False
        # What comes during a confirmation is scanned again once that has said which level holds.
        confirming = Q(cause=Alert.Cause.CONFIRMING, branch=branch)
        already_raised = Q(result=points[change.index].id)
        if locked.alerts.filter(confirming | already_raised).exists():
            return False
        confirmation.begin(_nominate(locked, branch, points, change))
    return True


def _last_change(points: Sequence[Point]) -> int:
    """The index of the last point whose alert stands, or 0."""
    last = 0
    for index, point in enumerate(points):
        if point.cause not in (None, Alert.Cause.DISMISSED):
            last = index
    return last


def _new_change(earlier: Sequence[Point], points: Sequence[Point]) -> ChangePoint | None:
    """Among the points since the last change."""
    values = [point.value for point in points]
    # Points that came together are each judged as the last, or two slow ones would hide each other.
    for end in range(len(points), 0, -1):
        if end < len(points) and not points[end - 1].is_news:
            continue
        change = find_change_point(values[:end]) or _early_jump(earlier, points[:end])
        if change and not points[change.index].cause:
            return change
    return None


def _early_jump(earlier: Sequence[Point], points: Sequence[Point]) -> ChangePoint | None:
    if not earlier:
        return None
    jump = find_early_jump([point.value for point in earlier], [point.value for point in points])
    if not jump or points[0].cause != Alert.Cause.UNCONFIRMED:
        return jump
    # An unconfirmed change may have been a spike, whose end is no news.
    goes_back = (jump.after > jump.before) == (earlier[-1].value > jump.before)
    if goes_back:
        return None
    return jump


def _segment(series: int, branch: str) -> list[Point]:
    """The latest points that can be compared, in commit order."""
    history = Result.objects.filter(
        series=series, branch_key=branch_key(branch), side="", hidden=False
    )
    rows = (
        history.exclude(batch__job__status__in=UNFINISHED)
        .annotate(value=TYPICAL, news=Q(batch__scanned=False) & _recent())
        .filter(value__isnull=False)
        .order_by("-time", "-pk")
        .values_list(*_POINT_FIELDS)
    )
    points = []
    for row in rows[: 4 * WINDOW]:
        point = Point(*row)
        if not point.conditions.get("incomplete"):
            points.append(point)
    if not points:
        return []
    newest_segment = segment_of(points[0].conditions)
    alike = [point for point in points if segment_of(point.conditions) == newest_segment]
    return _in_commit_order(alike, history)


def _in_commit_order(points: Sequence[Point], history: QuerySet[Result]) -> list[Point]:
    """A commit with no time lies where it was first measured, however late it is run again."""
    undated = {point.commit for point in points if point.commit and not point.commit_time}
    runs = history.filter(batch__commit__in=undated).values_list("batch__commit")
    first_seen = dict(runs.annotate(first=Min(Coalesce("batch__commit_time", _RUN_TIME))))

    def place(point: Point) -> tuple[datetime, datetime, int]:
        time = point.commit_time or first_seen.get(point.commit, point.run_time)
        return time, point.run_time, point.id

    return sorted(points, key=place)


def _nominate(series: Series, branch: str, points: Sequence[Point], change: ChangePoint) -> Alert:
    last_good = points[change.index - 1]
    first_changed = points[change.index]
    has_risen = change.after > change.before
    return Alert.objects.create(
        kind=Alert.Kind.CHANGE,
        cause=Alert.Cause.CONFIRMING,
        title=_title(series, change, first_changed.commit),
        series=series,
        result_id=first_changed.id,
        job_id=first_changed.job,
        earlier_job_id=last_good.job,
        branch=branch,
        last_good_commit=last_good.commit,
        before=change.before,
        after=change.after,
        worse=has_risen == (series.direction == "lower"),
    )


def _title(series: Series, change: ChangePoint, commit: str) -> str:
    name = label(Subject.model_validate(series, from_attributes=True))
    if not name.startswith(series.net_name):
        name = f"{series.net_name} {name}"
    device = series.device or "an unnamed device"
    title = f"{name.strip()} on {device}: {series.metric}"
    if change.before > 0:
        title += f" {percent(change.after / change.before - 1)}"
    before = format_quantity(change.before, series.unit)
    after = format_quantity(change.after, series.unit)
    title += f" ({before} → {after})"
    if commit:
        title += f" at {commit[:12]}"
    return title
