"""Gives a token a prefix, the time of its last use and an expiry."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("benchmark", "0011_operator_facts")]

    operations = [
        migrations.AddField(
            "token",
            "prefix",
            models.CharField(blank=True, db_default="", editable=False, max_length=20),
        ),
        migrations.AddField(
            "token", "used_at", models.DateTimeField(blank=True, editable=False, null=True)
        ),
        migrations.AddField("token", "expires_at", models.DateTimeField(blank=True, null=True)),
    ]
