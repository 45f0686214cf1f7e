"""Lets a series hold the direction that was declared for its metric."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("benchmark", "0002_history_follows_the_model")]

    operations = [
        migrations.AddField(
            "series",
            "better",
            models.CharField(
                blank=True, db_default="", help_text="As last declared", max_length=10
            ),
        ),
    ]
