"""Gives llama-bench's rates of prompts their own metrics, and its tests' lengths as params."""

import re
from typing import Any

from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.models import Value
from django.db.models.functions import Replace

from benchmark.migrations._digests import SHARED, Row, digest, params_as_sent, work_key

_DECODING = "tokens_per_second"
_METRICS = (_DECODING, "latency")
_TEST = re.compile(
    r"(?:^|/)(?=pp|tg)(?:pp(\d{1,9}))?\+?(?:tg(\d{1,9}))?"
    r"(?: ?@ ?pp(\d{1,9}))?(?: ?@ ?d(\d{1,9}))?$"
)


def rename_series(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    Job = apps.get_model("benchmark", "Job")
    Series = apps.get_model("benchmark", "Series")
    if editor.connection.vendor == "postgresql":
        editor.execute("SET CONSTRAINTS ALL IMMEDIATE")
    named_so = Series.objects.filter(
        scope="net", metric__in=_METRICS, identifier__regex=r"(^|/)(pp|tg)[0-9]"
    )
    jobs: set[Any] = set()
    for row in list(named_so.order_by("-pk").values()):
        series = Series.objects.get(pk=row["id"])
        # A user's own program may have tests of such names.
        if not series.results.filter(batch__conditions__framework="llama.cpp").exists():
            continue
        jobs.update(series.results.values_list("batch__job", flat=True).distinct())
        _rename(Series, series, dict(row))
    for pk in jobs - {None}:
        _rename_in_outcome(Job.objects.defer("plan").get(pk=pk))


def _renamed(subject: Row) -> Row:
    """A series, a verdict or a budget's check, under its new metric and params."""
    match = _TEST.search(subject.get("identifier", ""))
    if not match or subject["metric"] not in _METRICS:
        return subject
    prompt, generated, untimed_prompt, depth = (int(count) for count in match.groups("0"))
    lengths = {
        "prompt_tokens": prompt,
        "generated_tokens": generated,
        "context_depth": untimed_prompt + depth,
    }
    params = {name: count for name, count in lengths.items() if count}
    metric = subject["metric"]
    if metric == _DECODING and prompt:
        metric = f"combined_{_DECODING}" if generated else f"prefill_{_DECODING}"
    return subject | {"metric": metric, "params": params | subject.get("params", {})}


def _rename(Series: Any, series: Any, row: Row) -> None:
    shared = [row[name] for name in SHARED]
    new = _renamed(row | {"params": params_as_sent(shared, row)})
    if new["metric"] != row["metric"]:
        _rename_in_alerts(series, new["metric"])
    series.metric = new["metric"]
    series.params = new["params"]
    series.digest = digest(shared, new, new["params"])
    series.work_key = work_key(new, new["params"])
    twin = Series.objects.filter(digest=series.digest).exclude(pk=series.pk).first()
    if not twin:
        series.save()
        return
    series.results.update(series=twin)
    series.alerts.update(series=twin)
    series.delete()


def _rename_in_alerts(series: Any, metric: str) -> None:
    names = (Value(_DECODING), Value(metric))
    series.alerts.update(title=Replace("title", *names), detail=Replace("detail", *names))
    # A confirmation that is still to run has to judge the alert's own metric.
    for alert in series.alerts.filter(confirmation__isnull=False):
        job = alert.confirmation
        for cell in job.plan.get("cells", []) + job.plan.get("control", []):
            if cell["test"].get("primary_metric") == _DECODING:
                cell["test"]["primary_metric"] = metric
        job.save(update_fields=["plan"])


def _rename_in_outcome(job: Any) -> None:
    """A verdict finds the results of its sides by their metric and params."""
    if not job.outcome:
        return
    for part in job.outcome.keys() & {"comparisons", "budgets"}:
        job.outcome[part] = [_renamed(subject) for subject in job.outcome[part]]
    job.save(update_fields=["outcome"])


class Migration(migrations.Migration):
    dependencies = [("benchmark", "0008_results_by_time")]

    # The new names fit the old tables too, and a second renaming changes nothing.
    operations = [migrations.RunPython(rename_series, migrations.RunPython.noop)]
