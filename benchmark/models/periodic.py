"""When each periodic task is next due."""

from django.db import models


class PeriodicTask(models.Model):
    name = models.CharField(max_length=100, primary_key=True)
    due_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.name
