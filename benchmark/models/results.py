"""Results, as narrow rows of statistics.

Their names are in Series, their context in Batch and their raw values in Samples.
"""

import struct
from collections.abc import Sequence
from functools import cached_property
from typing import cast

from django.db import models

from benchmark.core.results.metrics import MaybeBetter, direction


class Series(models.Model):
    """One metric of one thing, for one test, model name, set of parameters and physical device."""

    digest = models.CharField(max_length=32, unique=True)
    net_name = models.TextField()
    identifier = models.TextField()
    params = models.JSONField(default=dict)
    scope = models.CharField(max_length=10)
    type = models.TextField()
    op_type = models.TextField(blank=True)
    metric = models.TextField()
    unit = models.TextField(blank=True)
    better = models.CharField(
        max_length=10, blank=True, db_default="", help_text="As last declared"
    )
    framework = models.TextField(blank=True)
    group = models.TextField(blank=True)
    device = models.TextField(blank=True)
    device_hash = models.TextField(blank=True)
    # Equal for every metric, operator and device of one test on one kind of device.
    work_key = models.BigIntegerField(db_default=0)

    class Meta:
        verbose_name_plural = "series"
        indexes = [
            models.Index(fields=["scope", "work_key", "metric"], name="series_work"),
            models.Index(fields=["scope", "metric"], name="series_metric"),
        ]

    def __str__(self) -> str:
        return f"{self.net_name} {self.type} {self.metric} on {self.device}"

    @property
    def direction(self) -> MaybeBetter:
        return direction(self.metric, self.unit, cast(MaybeBetter, self.better))


class Batch(models.Model):
    """Results that were measured together and stored together."""

    key = models.CharField(max_length=64, unique=True)
    job = models.ForeignKey("Job", models.CASCADE, null=True, blank=True, related_name="batches")
    attempt = models.ForeignKey(
        "Attempt", models.CASCADE, null=True, blank=True, related_name="batches"
    )
    user_identifier = models.CharField(max_length=200, db_index=True)
    user = models.CharField(max_length=200)
    commit = models.TextField(blank=True)
    branch = models.TextField(blank=True)
    # A hash of the branch, whose name may be too long for an index.
    branch_key = models.BigIntegerField(db_default=0)
    commit_time = models.DateTimeField(null=True, blank=True)
    time = models.DateTimeField(db_index=True)
    side = models.CharField(max_length=10, blank=True)
    model_hash = models.TextField(blank=True)
    command = models.TextField(blank=True)
    conditions = models.JSONField(default=dict, blank=True)
    graph = models.ForeignKey(
        "StoredFile", models.SET_NULL, null=True, blank=True, related_name="drawn_by"
    )
    graph_format = models.TextField(blank=True)
    scanned = models.BooleanField(db_default=False, help_text="Whether history has looked at it")
    note = models.TextField(blank=True, db_default="")
    hidden = models.BooleanField(db_default=False)

    class Meta:
        verbose_name_plural = "batches"
        indexes = [
            models.Index(fields=["id"], condition=models.Q(scanned=False), name="batch_unscanned"),
            models.Index(fields=["commit"], name="batch_commit"),
            models.Index(fields=["user"], name="batch_user"),
            models.Index(fields=["branch_key", "time"], name="batch_branch"),
            models.Index(fields=["id"], condition=~models.Q(note=""), name="batch_noted"),
        ]

    def __str__(self) -> str:
        return f"Batch {self.pk} of {self.user_identifier}"

    @cached_property
    def labels(self) -> dict[str, str]:
        return dict(self.label_rows.order_by("key").values_list("key", "value"))


class BatchLabel(models.Model):
    batch = models.ForeignKey(Batch, models.CASCADE, related_name="label_rows", db_index=False)
    key = models.CharField(max_length=50)
    value = models.CharField(max_length=200)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["batch", "key"], name="one_value_per_label")]
        # A search knows only the value.
        indexes = [models.Index(fields=["value", "key"], name="label_value")]

    def __str__(self) -> str:
        return f"{self.key}={self.value}"


class Result(models.Model):
    batch = models.ForeignKey(Batch, models.CASCADE, related_name="results")
    series = models.ForeignKey(Series, models.PROTECT, related_name="results", db_index=False)
    # A copy of the series' scope. Whole-model rows may be one in hundreds, and must be found
    # without a join.
    scope = models.CharField(max_length=10)
    # Copies of the batch's, so that a history is read from one index, in the order measured.
    time = models.DateTimeField()
    side = models.CharField(max_length=10, blank=True, db_default="")
    branch_key = models.BigIntegerField(db_default=0)
    hidden = models.BooleanField(db_default=False)
    num_runs = models.BigIntegerField(null=True)
    mean = models.FloatField(null=True)
    trimmed_mean = models.FloatField(null=True)
    stdev = models.FloatField(null=True)
    MAD = models.FloatField(null=True, db_column="mad")
    cv = models.FloatField(null=True)
    p0 = models.FloatField(null=True)
    p10 = models.FloatField(null=True)
    p50 = models.FloatField(null=True)
    p90 = models.FloatField(null=True)
    p95 = models.FloatField(null=True)
    p99 = models.FloatField(null=True)
    p100 = models.FloatField(null=True)
    calls = models.BigIntegerField(null=True)
    info_string = models.TextField(blank=True)

    class Meta:
        indexes = [
            models.Index(fields=["scope", "id"], name="result_scope"),
            models.Index(fields=["scope", "time", "id"], name="result_time"),
            models.Index(
                fields=["series", "time", "id", "side", "branch_key", "hidden", "p50"],
                name="result_history",
            ),
        ]

    def __str__(self) -> str:
        return f"Result {self.pk}"


class Samples(models.Model):
    result = models.OneToOneField(Result, models.CASCADE, primary_key=True, related_name="samples")
    packed = models.BinaryField(help_text="Little-endian 64-bit floats, in the order measured")
    launches = models.JSONField(
        null=True, help_text="How many of the values each launch gave, if there were several"
    )

    class Meta:
        verbose_name_plural = "samples"

    def __str__(self) -> str:
        return f"Samples of result {self.pk}"

    @staticmethod
    def pack(values: Sequence[float]) -> bytes:
        return struct.pack(f"<{len(values)}d", *values)

    @property
    def values(self) -> list[float]:
        return list(struct.unpack(f"<{len(self.packed) // 8}d", self.packed))
