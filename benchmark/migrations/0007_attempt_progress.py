"""Lets an attempt hold its latest progress event."""

from django.db import migrations

from benchmark.models.fields import VerbatimJSONField


class Migration(migrations.Migration):
    dependencies = [("benchmark", "0006_sessions_name_the_moved_backend")]

    operations = [
        migrations.AddField(
            "attempt",
            "progress",
            VerbatimJSONField(blank=True, help_text="Its latest event", null=True),
        ),
    ]
