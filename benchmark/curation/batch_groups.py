"""Parts a run's batches into groups that are quick to change."""

from collections.abc import Iterator

from django.db.models import Count, QuerySet

from benchmark.db.steps import in_groups
from benchmark.models import Batch, Result

_BATCHES = 200
_RESULTS = 1000


def batch_groups(batches: QuerySet[Batch]) -> Iterator[list[int]]:
    """A batch changes whole, so a large one is a group by itself."""
    for ids in in_groups(batches, _BATCHES):
        results = Result.objects.filter(batch__in=ids)
        sizes = dict(results.values_list("batch").annotate(Count("pk")))
        group: list[int] = []
        size = 0
        for batch in ids:
            size += sizes.get(batch, 0)
            if group and size > _RESULTS:
                yield group
                group = []
                size = sizes.get(batch, 0)
            group.append(batch)
        yield group
