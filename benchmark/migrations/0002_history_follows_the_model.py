"""Joins the series that differed only in their model's hash, which moves to the batch."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.models import Exists, OuterRef, Subquery, Value
from django.db.models.functions import Coalesce

from benchmark.migrations._digests import SHARED, Row, digest, params_as_sent

_AT_ONCE = 5000


def move_hashes(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    """All results of a batch had one hash."""
    Batch = apps.get_model("benchmark", "Batch")
    Result = apps.get_model("benchmark", "Result")
    own = Result.objects.filter(batch=OuterRef("pk")).values("series__model_hash")[:1]
    Batch.objects.update(
        model_hash=Coalesce(Subquery(own), Value(""), output_field=models.TextField())
    )


def join_series(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    """The newest of each set is kept, since links that people hold most likely name it."""
    with editor.connection.cursor() as cursor:
        cursor.execute(
            "CREATE TEMPORARY TABLE renamed (id bigint PRIMARY KEY, digest varchar(32) NOT NULL)"
        )
        for rows in _new_digests(apps.get_model("benchmark", "Series")):
            marks = ", ".join(["(%s, %s)"] * len(rows))
            cursor.execute(f"INSERT INTO renamed VALUES {marks}", list(chain(*rows)))
        cursor.execute(
            "CREATE TEMPORARY TABLE joined (id bigint PRIMARY KEY, kept bigint NOT NULL)"
        )
        cursor.execute(
            """INSERT INTO joined
            SELECT id, kept
            FROM (SELECT id, MAX(id) OVER (PARTITION BY digest) AS kept FROM renamed) AS sets
            WHERE id <> kept"""
        )
        if editor.connection.vendor == "postgresql":
            cursor.execute("ANALYZE joined, renamed")
        for table in ("benchmark_result", "benchmark_alert"):
            cursor.execute(
                f"""UPDATE {table}
                SET series_id = (SELECT kept FROM joined WHERE joined.id = series_id)
                WHERE series_id IN (SELECT id FROM joined)"""
            )
        cursor.execute("DELETE FROM benchmark_series WHERE id IN (SELECT id FROM joined)")
        cursor.execute(
            """UPDATE benchmark_series
            SET digest = (SELECT digest FROM renamed WHERE renamed.id = benchmark_series.id)"""
        )
        cursor.execute("DROP TABLE renamed")
        cursor.execute("DROP TABLE joined")


def _new_digests(Series: Any) -> Iterator[list[tuple[int, str]]]:
    """Each series' id and new digest, a few thousand at a time."""
    rows = Series.objects.order_by("pk").values()
    last = 0
    while part := list(rows.filter(pk__gt=last)[:_AT_ONCE]):
        yield [(series["id"], _new_digest(series)) for series in part]
        last = part[-1]["id"]


def _new_digest(series: Row) -> str:
    shared = [series[name] for name in SHARED]
    with_hash = [*shared[:2], series["model_hash"], *shared[2:]]
    return digest(shared, series, params_as_sent(with_hash, series))


def correct_controls(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    """A control was stored under its treatment's commit."""
    Alert = apps.get_model("benchmark", "Alert")
    Batch = apps.get_model("benchmark", "Batch")
    unknown = {"commit": "", "branch": "", "commit_time": None}
    controls = Batch.objects.filter(side="control")
    controls.filter(job__isnull=False).update(**unknown)

    # Imported local runs have no job. Other senders named the control's commit themselves.
    twin = Batch.objects.filter(
        side="treatment", user_identifier=OuterRef("user_identifier"), commit=OuterRef("commit")
    )
    controls.filter(Exists(twin), job=None, conditions__has_keys=["os", "build"]).update(**unknown)

    of_faipep = controls.filter(job__isnull=False, conditions__has_key="control_commit")
    for pk, conditions in list(of_faipep.values_list("pk", "conditions")):
        Batch.objects.filter(pk=pk).update(commit=str(conditions["control_commit"])[:200])

    for alert in Alert.objects.filter(confirmation__isnull=False):
        earlier = alert.earlier_job
        confirmation = alert.confirmation
        if earlier is None or confirmation is None:
            continue
        revision = {name: getattr(earlier, name) for name in unknown}
        controls.filter(job=confirmation).update(**revision)
        # It may still be waiting, or be run again.
        if earlier.commit_time:
            revision["commit_time"] = earlier.commit_time.isoformat()
        confirmation.plan["control_revision"] = revision
        confirmation.save(update_fields=["plan"])


def place_alerts(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    Alert = apps.get_model("benchmark", "Alert")
    Job = apps.get_model("benchmark", "Job")
    Result = apps.get_model("benchmark", "Result")

    def first_of(*columns: Any) -> Coalesce:
        values = [Subquery(column) for column in columns]
        return Coalesce(*values, Value(""), output_field=models.TextField())

    of_result = Result.objects.filter(pk=OuterRef("result")).values("batch__branch")
    of_job = Job.objects.filter(pk=OuterRef("job")).values("branch")
    last_good = Job.objects.filter(pk=OuterRef("earlier_job")).values("commit")
    Alert.objects.update(branch=first_of(of_result, of_job), last_good_commit=first_of(last_good))


def mark_watched_jobs(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    """Jobs did not say whether they were watched. Those since a watch's last good one count."""
    Job = apps.get_model("benchmark", "Job")
    Watch = apps.get_model("benchmark", "Watch")
    for watch in Watch.objects.all():
        recent = Job.objects.filter(pk__gte=watch.last_done_id or 0)
        recent.filter(name=watch.name, kind=watch.kind, branch=watch.branch).update(
            expect_every=watch.seconds
        )


def change_rows(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    if editor.connection.vendor == "postgresql":
        # A table cannot be altered while checks of its foreign keys are put off.
        editor.execute("SET CONSTRAINTS ALL IMMEDIATE")
    for step in (move_hashes, join_series, correct_controls, place_alerts, mark_watched_jobs):
        step(apps, editor)


class Migration(migrations.Migration):
    dependencies = [("benchmark", "0001_initial")]

    operations = [
        migrations.AddField("batch", "model_hash", models.TextField(blank=True)),
        migrations.AddField("alert", "branch", models.TextField(blank=True)),
        migrations.AddField("alert", "last_good_commit", models.TextField(blank=True)),
        migrations.AddField("job", "first_run_at", models.DateTimeField(blank=True, null=True)),
        migrations.AddField(
            "job",
            "expect_every",
            models.FloatField(blank=True, help_text="Seconds, if it is watched", null=True),
        ),
        migrations.RunPython(change_rows),
        migrations.RemoveField("series", "model_hash"),
    ]
