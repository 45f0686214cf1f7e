"""Keeps what each operator stands for in its model, and how much work it does."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("benchmark", "0010_timelines")]

    operations = [
        migrations.CreateModel(
            "OperatorFacts",
            fields=[
                (
                    "result",
                    models.OneToOneField(
                        "benchmark.result",
                        models.CASCADE,
                        primary_key=True,
                        related_name="facts",
                        serialize=False,
                    ),
                ),
                ("content", models.TextField(help_text="JSON, without the defaults")),
            ],
            options={"verbose_name_plural": "operator facts"},
        ),
    ]
