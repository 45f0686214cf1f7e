"""Lets runs be labelled and hidden, records who did so, and gives each user their own names."""

from django.db import migrations, models
from django.utils import timezone

from benchmark.migrations._columns import add_column
from benchmark.models.fields import VerbatimJSONField

_ACTIONS = [(action, action.title()) for action in ("labelled", "hidden", "unhidden", "deleted")]
_HISTORY = ["series", "time", "id", "side", "branch_key", "hidden", "p50"]


def _id() -> tuple[str, models.BigAutoField]:
    return "id", models.BigAutoField(
        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
    )


def _add_hidden(model: str) -> migrations.SeparateDatabaseAndState:
    field = models.BooleanField(db_default=False)
    return add_column(model, "hidden", field, "boolean DEFAULT FALSE NOT NULL")


def _add_note(model: str) -> migrations.SeparateDatabaseAndState:
    field = models.TextField(blank=True, db_default="")
    return add_column(model, "note", field, "text DEFAULT '' NOT NULL")


class Migration(migrations.Migration):
    dependencies = [("benchmark", "0012_token_details")]

    operations = [
        add_column(
            "submission",
            "name",
            models.CharField(db_default="", max_length=200),
            "varchar(200) DEFAULT '' NOT NULL",
        ),
        migrations.RunSQL(
            "UPDATE benchmark_submission SET name = user_identifier", migrations.RunSQL.noop
        ),
        migrations.AddIndex(
            "submission", models.Index(fields=["user", "name"], name="submission_name")
        ),
        add_column(
            "job",
            "labels",
            VerbatimJSONField(blank=True, default=dict),
            "text DEFAULT '{}' NOT NULL",
        ),
        _add_note("job"),
        _add_note("batch"),
        _add_hidden("job"),
        _add_hidden("batch"),
        _add_hidden("result"),
        migrations.RemoveIndex("result", "result_history"),
        migrations.AddIndex("result", models.Index(fields=_HISTORY, name="result_history")),
        migrations.AddIndex(
            "batch", models.Index(fields=["id"], condition=~models.Q(note=""), name="batch_noted")
        ),
        migrations.CreateModel(
            "BatchLabel",
            [
                _id(),
                (
                    "batch",
                    models.ForeignKey(
                        "benchmark.batch", models.CASCADE, related_name="label_rows", db_index=False
                    ),
                ),
                ("key", models.CharField(max_length=50)),
                ("value", models.CharField(max_length=200)),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("batch", "key"), name="one_value_per_label")
                ],
                "indexes": [models.Index(fields=["value", "key"], name="label_value")],
            },
        ),
        migrations.CreateModel(
            "Change",
            [
                _id(),
                ("user_identifier", models.CharField(db_index=True, max_length=200)),
                ("job", models.BigIntegerField(blank=True, db_index=True, null=True)),
                ("action", models.CharField(choices=_ACTIONS, max_length=10)),
                ("detail", models.TextField(blank=True)),
                ("user", models.CharField(max_length=200)),
                ("time", models.DateTimeField(default=timezone.now)),
            ],
        ),
    ]
