"""Who labelled, hid or deleted a run."""

from django.db import models
from django.utils import timezone


class Change(models.Model):
    """It outlives its run, so it names the run with no foreign key."""

    class Action(models.TextChoices):
        LABELLED = "labelled"
        HIDDEN = "hidden"
        UNHIDDEN = "unhidden"
        DELETED = "deleted"

    user_identifier = models.CharField(max_length=200, db_index=True)
    job = models.BigIntegerField(null=True, blank=True, db_index=True)
    action = models.CharField(max_length=10, choices=Action)
    detail = models.TextField(blank=True)
    user = models.CharField(max_length=200)
    time = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"{self.action} by {self.user} on {self.time:%F}"
