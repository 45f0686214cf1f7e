"""Lets a batch hold the timeline of its last launch."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("benchmark", "0009_prefill_is_not_decoding")]

    operations = [
        migrations.CreateModel(
            "Timeline",
            [
                (
                    "batch",
                    models.OneToOneField(
                        "benchmark.Batch",
                        models.CASCADE,
                        primary_key=True,
                        related_name="timeline",
                        serialize=False,
                    ),
                ),
                ("packed", models.BinaryField(help_text="JSON, compressed by zlib")),
            ],
        ),
    ]
