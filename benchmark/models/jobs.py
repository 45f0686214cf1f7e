"""Submissions, their jobs, and the attempts at each."""

from datetime import datetime

from django.db import models
from django.db.models import Q, Value
from django.db.models.functions import Lower
from django.db.models.lookups import Exact
from django.utils import timezone

from benchmark.core.results.batch import Revision
from benchmark.core.status import Status
from benchmark.models.devices import Device
from benchmark.models.fields import VerbatimJSONField
from benchmark.models.files import StoredFile

_QUEUED = Q(status=Status.QUEUE.value)
# The same jobs by another condition, so that a claim can use no index but its own. See
# benchmark/db/raw_sql.py.
_CLAIMABLE = Q(Exact(Lower("status"), Value("queue")))
_LIVE = Q(ended_at__isnull=True)
_STATUS_CHOICES = [(status.value, status.value) for status in Status]


class Submission(models.Model):
    """One that holds an import's identifier, or whose jobs were deleted, has no jobs."""

    user_identifier = models.CharField(max_length=200, unique=True)
    # As its user gave it. It is the identifier too, unless another user had that first.
    name = models.CharField(max_length=200, db_default="")
    user = models.CharField(max_length=200)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [models.Index(fields=["user", "name"], name="submission_name")]

    def __str__(self) -> str:
        return self.user_identifier


class Job(models.Model):
    submission = models.ForeignKey(Submission, models.CASCADE, related_name="jobs")
    # A hash of all that was asked for, so that a request sent twice makes one job.
    digest = models.CharField(max_length=64)
    name = models.TextField()
    user = models.CharField(max_length=200)
    commit = models.TextField(blank=True)
    branch = models.TextField(blank=True)
    commit_time = models.DateTimeField(null=True, blank=True)
    # When a rerun's work first ran, which is its place in a history that has no commit times.
    first_run_at = models.DateTimeField(null=True, blank=True)
    expect_every = models.FloatField(null=True, blank=True, help_text="Seconds, if it is watched")
    # Its batches get these three.
    labels = VerbatimJSONField(default=dict, blank=True)
    note = models.TextField(blank=True, db_default="")
    hidden = models.BooleanField(db_default=False)
    plan = VerbatimJSONField()
    files = models.ManyToManyField(StoredFile, related_name="jobs", blank=True)
    time_limit = models.FloatField(help_text="Seconds that one attempt may last")

    kind = models.CharField(max_length=200)
    # A narrowed job goes only to one of `devices`; any other, to any device of its kind.
    narrowed = models.BooleanField(default=False)
    devices = models.ManyToManyField(Device, related_name="+", blank=True)
    # Equal for jobs that are narrowed to the same devices, and empty for jobs that are not
    # narrowed. A claim reads only the first job of each set.
    device_set = models.CharField(max_length=32, blank=True, db_default="")
    queue = models.CharField(max_length=200)
    priority = models.IntegerField(default=0)
    # Orders the jobs of one priority, so that users take turns.
    turn = models.BigIntegerField(default=0)

    status = models.CharField(max_length=10, choices=_STATUS_CHOICES, default=Status.QUEUE.value)
    attempt_count = models.PositiveSmallIntegerField(default=0)
    device_hash = models.CharField(max_length=200, blank=True)
    error = models.TextField(blank=True)
    outcome = VerbatimJSONField(null=True, blank=True)
    queued_at = models.DateTimeField(default=timezone.now)
    started_at = models.DateTimeField(null=True, blank=True)
    ended_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["submission", "digest"], name="one_job_per_request")
        ]
        indexes = [
            models.Index(
                fields=["queue", "kind", "-priority", "turn", "id"],
                condition=_QUEUED,
                name="job_line",
            ),
            models.Index(
                fields=["queue", "kind", "priority", "user", "turn"],
                condition=_QUEUED,
                name="job_turns",
            ),
            models.Index(
                fields=["queue", "kind", "device_set", "-priority", "turn", "id"],
                condition=_CLAIMABLE,
                name="job_sets",
            ),
            models.Index(fields=["status", "id"], name="job_status"),
        ]

    def __str__(self) -> str:
        return f"Job {self.pk}: {self.name} on {self.kind}"

    @property
    def is_final(self) -> bool:
        return Status(self.status).is_final

    @property
    def revision(self) -> Revision:
        return Revision(commit=self.commit, branch=self.branch, commit_time=self.commit_time)

    @property
    def work_time(self) -> datetime:
        """When its work first ran, or else was asked for."""
        return self.first_run_at or self.started_at or self.queued_at


class Attempt(models.Model):
    """One agent's lease on a job and a device. It is live until `ended_at` is set."""

    job = models.ForeignKey(Job, models.CASCADE, related_name="attempts")
    number = models.PositiveSmallIntegerField()
    device = models.ForeignKey("Device", models.PROTECT, related_name="attempts")
    agent = models.ForeignKey("Agent", models.PROTECT, related_name="attempts")
    token = models.ForeignKey("Token", models.PROTECT, related_name="+", db_index=False)
    claimed_at = models.DateTimeField()
    started_at = models.DateTimeField(null=True, blank=True)
    lease_until = models.DateTimeField()
    deadline = models.DateTimeField()
    ended_at = models.DateTimeField(null=True, blank=True)
    status = models.CharField(max_length=10, blank=True, help_text="How it ended")
    error = models.TextField(blank=True)
    reported = models.BooleanField(default=False, help_text="Whether its own agent ended it")
    log_bytes = models.BigIntegerField(default=0)
    progress = VerbatimJSONField(null=True, blank=True, help_text="Its latest event")

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["job"], condition=_LIVE, name="one_live_attempt_per_job"
            ),
            models.UniqueConstraint(
                fields=["device"], condition=_LIVE, name="one_live_attempt_per_device"
            ),
        ]
        indexes = [
            models.Index(fields=["agent"], condition=_LIVE, name="attempt_live"),
            models.Index(
                fields=["ended_at"], condition=Q(ended_at__isnull=False), name="attempt_ended"
            ),
            models.Index(fields=["number"], condition=Q(number__gt=1), name="attempt_retries"),
        ]

    def __str__(self) -> str:
        return f"job={self.job_id} attempt={self.pk}"


class LogChunk(models.Model):
    attempt = models.ForeignKey(Attempt, models.CASCADE, related_name="log_chunks", db_index=False)
    sequence = models.IntegerField()
    text = models.TextField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["attempt", "sequence"], name="one_row_per_chunk")
        ]

    def __str__(self) -> str:
        return f"Chunk {self.sequence} of attempt {self.attempt_id}"


class Artifact(models.Model):
    attempt = models.ForeignKey(Attempt, models.CASCADE, related_name="artifacts", db_index=False)
    name = models.TextField()
    file = models.ForeignKey("StoredFile", models.PROTECT, related_name="artifacts")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["attempt", "name"], name="one_row_per_artifact")
        ]

    def __str__(self) -> str:
        return self.name
