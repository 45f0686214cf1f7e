"""What only FAI-PEP's tools need to know of a job or a file."""

from django.db import models


class Ticket(models.Model):
    """Made when FAI-PEP's client submits a job, or one of its labs first looks at a job of ours."""

    job = models.OneToOneField(
        "benchmark.Job", models.CASCADE, primary_key=True, related_name="faipep"
    )
    suits_its_labs = models.BooleanField(default=True)
    user = models.CharField(max_length=200, blank=True)
    benchmarks = models.TextField(blank=True, help_text="As its client sent it")
    result = models.TextField(
        blank=True, help_text="As its lab sent it, in the program's own units"
    )

    def __str__(self) -> str:
        return f"Ticket of job {self.pk}"


class Checksum(models.Model):
    file = models.OneToOneField(
        "benchmark.StoredFile", models.CASCADE, primary_key=True, related_name="+"
    )
    md5 = models.CharField(max_length=32)

    def __str__(self) -> str:
        return self.md5
