"""A batch's timeline, which only its result's page and an export read."""

import zlib

from django.db import models

from benchmark.core.results import timeline


class Timeline(models.Model):
    batch = models.OneToOneField("Batch", models.CASCADE, primary_key=True, related_name="timeline")
    packed = models.BinaryField(help_text="JSON, compressed by zlib")

    def __str__(self) -> str:
        return f"Timeline of batch {self.pk}"

    @staticmethod
    def pack(recorded: timeline.Timeline) -> bytes:
        return zlib.compress(recorded.model_dump_json(exclude_defaults=True).encode())

    def unpack(self) -> timeline.Timeline:
        return timeline.Timeline.model_validate_json(zlib.decompress(self.packed))
