"""Finds stored timelines."""

from benchmark import models
from benchmark.core import limits
from benchmark.core.errors import UserError
from benchmark.core.results.trace_events import NO_TIMELINE, Traced, launch_title
from benchmark.core.spec.cell import cell_label
from benchmark.exceptions import NotFound


def traced_launches(job: int | None, identifier: str | None, result: int | None) -> list[Traced]:
    """Those that match all that is given, in the order in which they were stored."""
    wanted = {"batch__job": job, "batch__user_identifier": identifier, "batch__results": result}
    given = {field: value for field, value in wanted.items() if value is not None}
    matching = models.Timeline.objects.filter(**given).select_related("batch").order_by("pk")
    found = list(matching[: limits.TRACED_LAUNCHES + 1])
    if not found:
        raise NotFound(NO_TIMELINE)
    if len(found) > limits.TRACED_LAUNCHES:
        raise UserError(
            f"A trace holds up to {limits.TRACED_LAUNCHES} tests. Name one job, or one result."
        )
    return [Traced(_title(stored.batch), stored.unpack()) for stored in found]


def _title(batch: models.Batch) -> str:
    first = batch.results.select_related("series").order_by("pk").first()
    if not first:
        return batch.user_identifier
    series = first.series
    return launch_title(cell_label(series.identifier, series.params), series.device, batch.side)
