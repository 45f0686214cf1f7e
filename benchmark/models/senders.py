"""What lets the lab know a repeated batch after its sender's account is renamed."""

from django.db import models


class Sender(models.Model):
    """A user's name that was given or given up in a renaming. Any other is its own `key_name`."""

    name = models.CharField(max_length=200, unique=True)
    key_name = models.CharField(max_length=200, help_text="What its batches' keys are made with")

    def __str__(self) -> str:
        return self.name
