"""Finds the jobs and batches of a run, and says who may change them."""

from dataclasses import dataclass, replace

from django.db.models import Max, Q, QuerySet

from benchmark.accounts.access import Actor
from benchmark.core.protocol.run_messages import ChangeView, Contents, RunName, RunView
from benchmark.core.results.annotation import Annotation
from benchmark.curation.absences import missing_job, missing_submission
from benchmark.exceptions import Forbidden
from benchmark.models import Alert, Artifact, Attempt, Batch, Change, Job, Result

_MOST_CHANGES = 20


@dataclass(frozen=True)
class Run:
    """A submission, an import, or one job."""

    identifier: str
    # None for a whole submission.
    job: int | None
    jobs: QuerySet[Job]
    batches: QuerySet[Batch]

    @property
    def title(self) -> str:
        if self.job:
            return f"Job {self.job}"
        return f"Submission {self.identifier}"

    def latest_part(self) -> Job | Batch | None:
        job = self.jobs.defer("plan", "outcome").order_by("pk").last()
        return job or self.batches.order_by("pk").last()

    def annotation(self) -> Annotation:
        part = self.latest_part()
        if not part:
            return Annotation()
        return Annotation(labels=part.labels, note=part.note)

    def has_part(self, hidden: bool) -> bool:
        if self.jobs.filter(hidden=hidden).exists():
            return True
        return self.batches.filter(hidden=hidden).exists()

    def as_it_is_now(self) -> "Run":
        """Without the jobs and the results that are added to the submission from now on."""
        # In this order, no batch counts without its job.
        last_batch = self.batches.aggregate(last=Max("pk"))["last"] or 0
        last_job = self.jobs.aggregate(last=Max("pk"))["last"] or 0
        was_there = Q(job__lte=last_job) | Q(pk__lte=last_batch)
        jobs = self.jobs.filter(pk__lte=last_job)
        return replace(self, jobs=jobs, batches=self.batches.filter(was_there))

    def alerts(self) -> QuerySet[Alert]:
        """Those that it raised. An alert of silence only names the last job that was heard."""
        raised = Alert.objects.filter(Q(job__in=self.jobs) | Q(result__batch__in=self.batches))
        return raised.exclude(kind=Alert.Kind.SILENT)

    def series_with_alerts(self) -> list[int]:
        series = Result.objects.filter(batch__in=self.batches).values("series")
        return list(Alert.objects.filter(series__in=series).values_list("series", flat=True))

    def contents(self) -> Contents:
        attempts = Attempt.objects.filter(job__in=self.jobs)
        return Contents(
            jobs=self.jobs.count(),
            results=Result.objects.filter(batch__in=self.batches).count(),
            logs=attempts.filter(log_bytes__gt=0).values("job").distinct().count(),
            artifacts=Artifact.objects.filter(attempt__in=attempts).count(),
            alerts=self.alerts().count(),
        )

    def changes(self) -> QuerySet[Change]:
        """Newest first. A job's include those to its whole submission."""
        changes = Change.objects.filter(user_identifier=self.identifier).order_by("-pk")
        if self.job:
            return changes.filter(Q(job=self.job) | Q(job=None))
        return changes

    def record(self, action: Change.Action, actor: Actor, detail: str = "") -> None:
        Change.objects.create(
            user_identifier=self.identifier,
            job=self.job,
            action=action,
            detail=detail,
            user=actor.name,
        )

    def part_of(self, actor: Actor) -> "Run | None":
        """What the actor may change. Several users' results may share an identifier."""
        if actor.is_admin:
            return self
        # FAI-PEP's rows name a user of their own, and are their sender's too.
        is_theirs = Q(user=actor.name) | Q(job=None, conditions__sent_by=actor.name)
        jobs = self.jobs.filter(user=actor.name)
        part = replace(self, jobs=jobs, batches=self.batches.filter(is_theirs))
        return part if part.latest_part() else None

    def changed_by(self, actor: Actor) -> "Run":
        part = self.part_of(actor)
        if not part:
            raise Forbidden(
                f"{self.title} is {self.owner}'s. Only they or an admin can change it. "
                "In a terminal, an admin needs a token with the role admin."
            )
        return part

    @property
    def owner(self) -> str:
        part = self.latest_part()
        return part.user if part else ""


def of_job(job: Job) -> Run:
    jobs = Job.objects.filter(pk=job.pk)
    return Run(job.submission.user_identifier, job.pk, jobs, Batch.objects.filter(job=job))


def of_submission(identifier: str) -> Run:
    jobs = Job.objects.filter(submission__user_identifier=identifier)
    return Run(identifier, None, jobs, Batch.objects.filter(user_identifier=identifier))


def of_batch(batch: Batch) -> Run:
    return Run(batch.user_identifier, None, Job.objects.none(), Batch.objects.filter(pk=batch.pk))


def find(name: RunName) -> Run:
    if name.job is not None:
        job = Job.objects.defer("plan", "outcome").filter(pk=name.job).first()
        if not job:
            raise missing_job(name.job)
        return of_job(job)
    assert name.user_identifier
    run = of_submission(name.user_identifier)
    if not run.latest_part():
        raise missing_submission(name.user_identifier)
    return run


def describe(run: Run) -> RunView:
    changes = []
    for change in run.changes()[:_MOST_CHANGES]:
        changes.append(ChangeView.model_validate(change, from_attributes=True))
    return RunView(
        title=run.title,
        user=run.owner,
        hidden=run.has_part(hidden=True),
        contents=run.contents(),
        changes=changes,
        **dict(run.annotation()),
    )
