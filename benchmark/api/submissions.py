"""Submitting work, following it and cancelling it."""

import hashlib
from collections.abc import Collection, Sequence

from django.db.models import QuerySet
from django.http import HttpResponse
from pydantic import Field
from rest_framework.request import Request

from benchmark.accounts.access import Actor, absolute_url
from benchmark.api.endpoint import Endpoint, answer, documented
from benchmark.core.fields import Label, Message, Name
from benchmark.core.jobs.progress import ProgressEvent
from benchmark.core.protocol.addresses import result_path
from benchmark.core.protocol.client_messages import (
    Hashes,
    JobState,
    Progress,
    SubmissionRequest,
    SubmissionView,
)
from benchmark.db import wakeups
from benchmark.jobs import identifiers, queries, queue, submissions
from benchmark.models import Job, Role, Submission


class Waiting(Message):
    wait: float = Field(0, ge=0, le=60, description="Seconds to wait for something new")


class _ByIdentifier(Message):
    user_identifier: Label


class _ProgressCursor(Waiting):
    seen: Name = Field("", description="The version last seen")


class _SubmissionEndpoint(Endpoint):
    writers = (Role.USER,)

    def describe(
        self,
        submission: Submission,
        rows: QuerySet[Job],
        created: int = 0,
        reused: Collection[int] = (),
    ) -> HttpResponse:
        url = absolute_url(self.request._request, result_path(submission.user_identifier))
        jobs = []
        for job in queries.describe(rows.order_by("pk"), self.caller):
            jobs.append(job.model_copy(update={"reused": job.id in reused}))
        view = SubmissionView(
            id=submission.pk,
            user_identifier=identifiers.as_known_to(self.caller, [submission])[submission.pk],
            result_url=url,
            jobs=jobs,
            created=created,
        )
        return answer(view)


class Submissions(_SubmissionEndpoint):
    @documented("submit", SubmissionView, SubmissionRequest)
    def post(self, request: Request) -> HttpResponse:
        """Queue a job for each plan and selected kind of device. Upload the plans' files first."""
        submitted = submissions.submit(self.body(SubmissionRequest), self.token.user)
        rows = Job.objects.filter(pk__in=[job.pk for job in submitted.jobs])
        return self.describe(submitted.submission, rows, submitted.created, submitted.reused)

    @documented("find_submission", SubmissionView, query=_ByIdentifier)
    def get(self, request: Request) -> HttpResponse:
        """A submission and its jobs."""
        name = self.parameters(_ByIdentifier).user_identifier
        submission = queries.find_submission(self.identifier(name))
        return self.describe(submission, submission.jobs.all())


class CheckSubmission(Endpoint):
    writers = (Role.USER,)

    @documented("check_submission", Hashes, SubmissionRequest)
    def post(self, request: Request) -> HttpResponse:
        """Refuse a wrong queue or selector, or say which files have to be uploaded.

        Queues nothing.
        """
        missing = submissions.check(self.body(SubmissionRequest))
        return answer(Hashes(hashes=missing))


class SubmissionProgress(Endpoint):
    @documented("follow_submission", Progress, query=_ProgressCursor)
    def get(self, request: Request, number: int) -> HttpResponse:
        """The states and events of a submission's jobs, as soon as they differ from those seen."""
        asked = self.parameters(_ProgressCursor)
        submission = queries.find_submission(number)
        topic = wakeups.submission_topic(submission.pk)
        with wakeups.waiting(request._request, asked.wait, [topic]) as waiter:
            while True:
                states = queries.states(submission.jobs.order_by("pk"))
                events = queries.progress_events(states)
                version = _version(states, events)
                if version != asked.seen or not waiter.wait():
                    return answer(Progress(version=version, jobs=states, events=events))


def _version(states: Sequence[JobState], events: dict[int, ProgressEvent]) -> str:
    """A hash of all that can change while a client follows the jobs."""
    changing = [(state.status, state.attempts, state.waiting) for state in states]
    return hashlib.sha256(repr((changing, events)).encode()).hexdigest()


class CancelSubmission(_SubmissionEndpoint):
    @documented("cancel_submission", SubmissionView)
    def post(self, request: Request, number: int) -> HttpResponse:
        """Cancel a submission's unfinished jobs."""
        submission = queries.find_submission(number)
        queue.cancel(submission.jobs.all(), Actor.of_token(self.token))
        return self.describe(submission, submission.jobs.all())
