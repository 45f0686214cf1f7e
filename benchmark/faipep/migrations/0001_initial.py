"""The tables of FAI-PEP's routes."""

from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True
    dependencies = [("benchmark", "0001_initial")]
    operations = [
        migrations.CreateModel(
            name="Checksum",
            fields=[
                (
                    "file",
                    models.OneToOneField(
                        "benchmark.storedfile",
                        models.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                    ),
                ),
                ("md5", models.CharField(max_length=32)),
            ],
        ),
        migrations.CreateModel(
            name="Ticket",
            fields=[
                (
                    "job",
                    models.OneToOneField(
                        "benchmark.job",
                        models.CASCADE,
                        primary_key=True,
                        related_name="faipep",
                        serialize=False,
                    ),
                ),
                ("suits_its_labs", models.BooleanField(default=True)),
                ("user", models.CharField(blank=True, max_length=200)),
                ("benchmarks", models.TextField(blank=True, help_text="As its client sent it")),
                (
                    "result",
                    models.TextField(
                        blank=True, help_text="As its lab sent it, in the program's own units"
                    ),
                ),
            ],
        ),
    ]
