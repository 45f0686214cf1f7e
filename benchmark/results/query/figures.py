"""The number by which a column of statistics is sorted and charted."""

from collections import defaultdict

from django.db.models import Case, Expression, F, FloatField, Q, Value, When
from django.db.models.functions import Cast, NullIf

from benchmark import models
from benchmark.core.results import throughput
from benchmark.results.query.history import TYPICAL
from benchmark.results.query.parameters import distinct_params, has_params

Figure = F | Expression


def figure(column: str) -> Figure:
    """Where a tool gave no median, the nearest thing to it stands in."""
    if column == "p50":
        return TYPICAL
    if column not in throughput.UNITS:
        return F(column)
    latency = NullIf(TYPICAL, Value(0.0))
    if column == "time_per_item":
        return latency / _batch_size()
    return _batch_size() * Value(throughput.MICROSECONDS) / latency


def _batch_size() -> Expression:
    """NULL for a result that is not the latency of a batch of known size."""
    scope, metric, unit = throughput.OF_A_BATCH
    latencies = models.Series.objects.filter(scope=scope, metric=metric, unit=unit)
    by_size = defaultdict(list)
    for text, params in distinct_params(latencies).items():
        size = throughput.batch_size(params)
        if size:
            by_size[size].append(text)

    is_latency = Q(series__scope=scope, series__metric=metric, series__unit=unit)
    cases = [When(~is_latency, then=None)]
    for size, texts in by_size.items():
        cases.append(When(has_params(texts, "series__params"), then=float(size)))
    # PostgreSQL takes a CASE that has only NULLs for text.
    return Cast(Case(*cases, output_field=FloatField()), FloatField())
