"""Lets a renamed account's batches be known when they are sent again."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("benchmark", "0014_openid_links")]

    operations = [
        migrations.CreateModel(
            "Sender",
            [
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=200, unique=True)),
                (
                    "key_name",
                    models.CharField(
                        help_text="What its batches' keys are made with", max_length=200
                    ),
                ),
            ],
        ),
    ]
