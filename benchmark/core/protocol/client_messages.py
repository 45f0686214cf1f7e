"""What the client and the server say to each other."""

from datetime import datetime

from pydantic import Field

from benchmark.core import limits
from benchmark.core.device import DeviceInfo, Facts, Readings
from benchmark.core.fields import Identifier, Label, Message, Sha256
from benchmark.core.jobs.outcome import Outcome
from benchmark.core.jobs.plan import Plan
from benchmark.core.jobs.progress import ProgressEvent
from benchmark.core.results.annotation import Annotation
from benchmark.core.results.batch import Revision
from benchmark.core.results.result import Result
from benchmark.core.status import Status, gravest_exit
from benchmark.core.verdicts.noise import NoiseReport

DEFAULT_QUEUE = "default"


class SubmissionRequest(Annotation, Revision):
    """Sent again with the same identifier, it makes no job twice."""

    user_identifier: Identifier
    plans: list[Plan] = Field(min_length=1, max_length=limits.JOBS_PER_SUBMISSION, fail_fast=True)
    devices: list[Label] = Field(
        default_factory=list,
        max_length=1000,
        description="Kinds, globs, hashes, platforms or tag:NAME",
    )
    queue: Label = DEFAULT_QUEUE
    priority: int = Field(0, ge=-1000, le=1000, description="Higher runs sooner")
    expect_every: float | None = Field(
        None,
        ge=1,
        le=366 * 86400,
        description="Alert if these jobs start to fail, or none is done for so many seconds",
    )
    again: Label | None = Field(
        None,
        description=(
            "Any new text, to queue work that the identifier already has. "
            "The same text does so once"
        ),
    )


class JobState(Message):
    id: int
    name: str
    device: str = Field(description="The kind")
    status: Status
    attempts: int = 0
    started_at: datetime | None = None
    waiting: str = Field("", description="Why a queued job has not started")


class Progress(Message):
    version: str = Field(description="Give it back as `seen` to wait for a change")
    jobs: list[JobState]
    events: dict[int, ProgressEvent] = Field(
        default_factory=dict, description="The latest of each running job that has one, by its id"
    )


class Artifact(Message):
    name: str
    sha256: str


class JobView(JobState):
    user_identifier: str = ""
    user: str = ""
    queue: str = ""
    priority: int = 0
    commit: str = ""
    branch: str = ""
    labels: dict[str, str] = Field(default_factory=dict)
    note: str = ""
    hidden: bool = False
    device_hash: str = ""
    error: str | None = None
    outcome: Outcome | None = None
    queued_at: datetime | None = None
    ended_at: datetime | None = None
    artifacts: list[Artifact] = Field(default_factory=list)
    reused: bool = Field(
        False, description="The submission already had this job, so this request did not run it"
    )

    @property
    def exit_status(self) -> int:
        if not self.outcome:
            return self.status.exit_status
        return gravest_exit([self.status.exit_status, self.outcome.exit_status])


class JobList(Message):
    jobs: list[JobView]
    next: str | None = None


class SubmissionView(Message):
    id: int
    user_identifier: str
    result_url: str
    jobs: list[JobView]
    created: int = Field(0, description="How many of the jobs this request made")


class JobReport(JobView):
    results: list[Result] = Field(default_factory=list)


class RunReport(Message):
    """What a run came to. A local run has no `result_url`."""

    user_identifier: str
    result_url: str | None
    jobs: list[JobReport]

    @property
    def exit_status(self) -> int:
        return gravest_exit(job.exit_status for job in self.jobs)


class LogView(Message):
    text: str
    cursor: int = Field(description="Give it back as `after` for what follows")
    complete: bool = Field(description="The job has ended, and nothing follows")


class DeviceView(Message):
    kind: str
    hash: str
    status: str = Field(
        description="idle, busy, offline, unauthorized, checking, quarantined or maintenance"
    )
    platform: str
    queue: str
    agent: str
    facts: Facts
    readings: Readings
    advice: str = ""
    job: int | None = None
    last_seen: datetime
    noise: NoiseReport | None = Field(None, description="The latest")

    @property
    def info(self) -> DeviceInfo:
        return DeviceInfo(kind=self.kind, hash=self.hash, platform=self.platform, facts=self.facts)


class DeviceList(Message):
    devices: list[DeviceView]


class OneDevice(Message):
    hash: Label


class Maintenance(Message):
    hash: Label
    on: bool
    reason: Label | None = None


class AlertView(Message):
    id: int
    kind: str = Field(description="change, failing or silent")
    cause: str = Field(
        description="Of a change: confirming, code, device, unconfirmed or dismissed"
    )
    title: str
    detail: str
    worse: bool
    series: int | None
    job: int | None
    confirmation: int | None = Field(description="The job that compares the builds on either side")
    branch: str = ""
    last_good_commit: str = Field(
        "", description="Of the point before a change, or the last job that ended well"
    )
    path: str = Field(description="Of the page that shows it best")
    comparison_path: str | None = Field(
        None, description="Of the confirmation's verdict, or else of its job"
    )
    created_at: datetime
    acknowledged_at: datetime | None
    acknowledged_by: str

    @property
    def origin(self) -> str:
        """Its branch and last good commit in words, as far as they are known."""
        sentences = []
        if self.branch:
            sentences.append(f"Branch: {self.branch}.")
        if self.last_good_commit:
            commit = "Last good commit" if self.worse else "Commit before"
            sentences.append(f"{commit}: {self.last_good_commit[:12]}.")
        return " ".join(sentences)


class AlertList(Message):
    alerts: list[AlertView]
    next: str | None = None


class Hashes(Message):
    hashes: list[Sha256] = Field(max_length=200_000)


class ResultPage(Message):
    results: list[Result]
    next: str | None


class Stored(Message):
    """The answer of store-result."""

    status: str = "success"
    count: int
    duplicate: bool = False
    result_url: str = ""


class Identity(Message):
    name: str
    role: str
    time: datetime


class Problem(Message):
    """The body of every 4xx answer."""

    status: str = "error"
    error: str
    code: str = ""
