"""Indexes each series' results by when they were measured, and series by their work and metric."""

from collections.abc import Iterator
from typing import Any

from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

from benchmark.migrations._columns import add_column
from benchmark.migrations._digests import SHARED, Row, params_as_sent, short_key, work_key

_AT_A_TIME = 5000
_SERIES_FIELDS = (
    *SHARED,
    "digest",
    "identifier",
    "net_name",
    "params",
    "scope",
    "type",
    "op_type",
    "metric",
    "unit",
)
_COPY_FROM_BATCHES = """
    UPDATE benchmark_result
    SET "time" = batch."time", side = batch.side, branch_key = batch.branch_key
    FROM benchmark_batch batch WHERE batch.id = batch_id"""


def _work_key(series: Row) -> int:
    shared = [series[name] for name in SHARED]
    return work_key(series, params_as_sent(shared, series))


def _in_parts(rows: Any) -> Iterator[list[Row]]:
    """With no cursor left open while the caller writes."""
    rows = rows.order_by("pk")
    part = list(rows[:_AT_A_TIME])
    while part:
        yield part
        part = list(rows.filter(pk__gt=part[-1]["id"])[:_AT_A_TIME])


def _fill_keys(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    series = apps.get_model("benchmark", "Series").objects.values("id", *_SERIES_FIELDS)
    batches = apps.get_model("benchmark", "Batch").objects.exclude(branch="").values("id", "branch")
    with editor.connection.cursor() as cursor:
        for part in _in_parts(series):
            keys = [(_work_key(row), row["id"]) for row in part]
            cursor.executemany("UPDATE benchmark_series SET work_key = %s WHERE id = %s", keys)
        for part in _in_parts(batches):
            keys = [(short_key(row["branch"]), row["id"]) for row in part]
            cursor.executemany("UPDATE benchmark_batch SET branch_key = %s WHERE id = %s", keys)


def _add_key(model: str, name: str) -> migrations.SeparateDatabaseAndState:
    field = models.BigIntegerField(db_default=0)
    return add_column(model, name, field, "bigint DEFAULT 0 NOT NULL")


class Migration(migrations.Migration):
    dependencies = [("benchmark", "0007_attempt_progress")]

    operations = [
        migrations.RemoveIndex("series", "series_scope"),
        migrations.RemoveIndex("result", "result_series"),
        _add_key("series", "work_key"),
        _add_key("batch", "branch_key"),
        _add_key("result", "branch_key"),
        add_column(
            "result",
            "side",
            models.CharField(blank=True, db_default="", max_length=10),
            "varchar(10) DEFAULT '' NOT NULL",
        ),
        migrations.AddField("result", "time", models.DateTimeField(null=True)),
        migrations.RunPython(_fill_keys, migrations.RunPython.noop),
        migrations.RunSQL(_COPY_FROM_BATCHES, migrations.RunSQL.noop),
        migrations.AlterField("result", "time", models.DateTimeField()),
        migrations.AddIndex(
            "series", models.Index(fields=["scope", "work_key", "metric"], name="series_work")
        ),
        migrations.AddIndex(
            "series", models.Index(fields=["scope", "metric"], name="series_metric")
        ),
        migrations.AddIndex(
            "batch", models.Index(fields=["branch_key", "time"], name="batch_branch")
        ),
        migrations.AddIndex(
            "result",
            models.Index(
                fields=["series", "time", "id", "side", "branch_key", "p50"], name="result_history"
            ),
        ),
        migrations.AddIndex(
            "result", models.Index(fields=["scope", "time", "id"], name="result_time")
        ),
    ]
