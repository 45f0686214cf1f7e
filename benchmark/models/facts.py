"""What is known of an operator besides its times."""

from django.db import models

from benchmark.models.results import Result


class OperatorFacts(models.Model):
    """Apart from the results, whose rows stay narrow."""

    result = models.OneToOneField(Result, models.CASCADE, primary_key=True, related_name="facts")
    content = models.TextField(help_text="JSON, without the defaults")

    class Meta:
        verbose_name_plural = "operator facts"

    def __str__(self) -> str:
        return f"Facts of result {self.pk}"
