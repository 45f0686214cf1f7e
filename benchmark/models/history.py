"""Alerts, the tests that are watched for silence, and each device's noise reports."""

from django.db import models
from django.db.models import Q
from django.utils import timezone

from benchmark.models.jobs import Job


class Alert(models.Model):
    class Kind(models.TextChoices):
        CHANGE = "change"
        FAILING = "failing"
        SILENT = "silent"

    class Cause(models.TextChoices):
        """Of a change. One that is being confirmed, or was dismissed, is told to nobody."""

        CONFIRMING = "confirming"
        CODE = "code"
        DEVICE = "device"
        UNCONFIRMED = "unconfirmed"
        DISMISSED = "dismissed"

    kind = models.CharField(max_length=10, choices=Kind)
    cause = models.CharField(max_length=12, choices=Cause, blank=True)
    title = models.TextField()
    detail = models.TextField(blank=True)
    series = models.ForeignKey(
        "Series", models.CASCADE, null=True, blank=True, related_name="alerts"
    )
    # The first point after the change and its job, the job of the last point before it, and the
    # job that compares the builds of those two.
    result = models.ForeignKey(
        "Result", models.CASCADE, null=True, blank=True, related_name="alerts"
    )
    job = models.ForeignKey("Job", models.SET_NULL, null=True, blank=True, related_name="alerts")
    earlier_job = models.ForeignKey("Job", models.SET_NULL, null=True, blank=True, related_name="+")
    confirmation = models.ForeignKey(
        "Job", models.SET_NULL, null=True, blank=True, related_name="+"
    )
    branch = models.TextField(blank=True)
    # Of the last point before a change, or of the last job that ended well.
    last_good_commit = models.TextField(blank=True)
    # The medians of the points on either side.
    before = models.FloatField(null=True, blank=True)
    after = models.FloatField(null=True, blank=True)
    worse = models.BooleanField(default=True)
    created_at = models.DateTimeField(default=timezone.now)
    acknowledged_at = models.DateTimeField(null=True, blank=True)
    acknowledged_by = models.CharField(max_length=200, blank=True)
    # When the webhook is next to be tried. Empty once it has taken the alert.
    send_at = models.DateTimeField(null=True, blank=True)
    tries = models.PositiveSmallIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["result"], name="one_alert_per_point")]
        indexes = [
            models.Index(
                fields=["send_at"], condition=Q(send_at__isnull=False), name="alert_unsent"
            ),
            models.Index(fields=["cause"], name="alert_cause"),
        ]

    def __str__(self) -> str:
        return self.title


class Watch(models.Model):
    """A model on a kind of device and a branch, whose submitter expects it to keep reporting."""

    name = models.TextField()
    kind = models.CharField(max_length=200)
    branch = models.TextField(blank=True)
    digest = models.CharField(max_length=64, unique=True)
    seconds = models.FloatField()
    # When its silence becomes an alert. Empty once it has, until it reports again.
    due_at = models.DateTimeField(null=True, blank=True)
    pending = models.ManyToManyField(Job, related_name="+", blank=True)
    last_done = models.ForeignKey("Job", models.SET_NULL, null=True, blank=True, related_name="+")
    failing = models.BooleanField(default=False)

    class Meta:
        verbose_name_plural = "watches"

    def __str__(self) -> str:
        if self.branch:
            return f"{self.name} on {self.kind} ({self.branch})"
        return f"{self.name} on {self.kind}"


class Calibration(models.Model):
    """What a comparison of one build with itself showed of a device. `report` is a NoiseReport."""

    device = models.ForeignKey("Device", models.CASCADE, related_name="calibrations")
    job = models.OneToOneField("Job", models.CASCADE, related_name="+")
    build = models.CharField(max_length=64, help_text="Speeds are compared only for the same build")
    report = models.JSONField()

    def __str__(self) -> str:
        return f"Calibration of {self.device}"
