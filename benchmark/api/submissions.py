"""Submitting work, following it and cancelling it."""

import hashlib
from collections.abc import Collection

from django.db.models import QuerySet
from django.http import HttpResponse
from pydantic import Field
from rest_framework.request import Request

from benchmark.accounts.access import Actor, absolute_url
from benchmark.api.endpoint import Endpoint, answer, documented
from benchmark.core.fields import Label, Message, Name
from benchmark.core.protocol.addresses import result_path
from benchmark.core.protocol.client_messages import (
    Hashes,
    Progress,
    SubmissionRequest,
    SubmissionView,
)
from benchmark.db import wakeups
from benchmark.jobs import listing, queue, submissions
from benchmark.models import Job, Role, Submission


class Waiting(Message):
    wait: float = Field(0, ge=0, le=60, description="Seconds to wait for something new")


class _Named(Message):
    user_identifier: Label


class _Seen(Waiting):
    seen: Name = Field("", description="The version last seen")


class _SubmissionEndpoint(Endpoint):
    writers = (Role.USER,)

    def view(
        self,
        submission: Submission,
        rows: QuerySet[Job],
        created: int = 0,
        reused: Collection[int] = (),
    ) -> HttpResponse:
        url = absolute_url(self.request._request, result_path(submission.user_identifier))
        described = listing.describe(rows.order_by("pk"))
        listed = [job.model_copy(update={"reused": job.id in reused}) for job in described]
        return answer(
            SubmissionView(
                id=submission.pk,
                user_identifier=submission.user_identifier,
                result_url=url,
                jobs=listed,
                created=created,
            )
        )


class Submissions(_SubmissionEndpoint):
    @documented("submit", SubmissionView, SubmissionRequest)
    def post(self, request: Request) -> HttpResponse:
        """Queue one job for each plan and selected kind of device. Upload the plans' files first."""
        done = submissions.submit(self.body(SubmissionRequest), self.token.user)
        rows = Job.objects.filter(pk__in=[job.pk for job in done.jobs])
        return self.view(done.submission, rows, done.created, done.reused)

    @documented("find_submission", SubmissionView, query=_Named)
    def get(self, request: Request) -> HttpResponse:
        """A submission and its jobs."""
        submission = listing.find_submission(self.parameters(_Named).user_identifier)
        return self.view(submission, submission.jobs.all())


class CheckSubmission(Endpoint):
    writers = (Role.USER,)

    @documented("check_submission", Hashes, SubmissionRequest)
    def post(self, request: Request) -> HttpResponse:
        """Refuse a wrong queue, selector or identifier, or say which files have to be uploaded. Queues nothing."""
        return answer(
            Hashes(hashes=submissions.check(self.body(SubmissionRequest), self.token.user))
        )


class SubmissionProgress(Endpoint):
    @documented("follow_submission", Progress, query=_Seen)
    def get(self, request: Request, number: int) -> HttpResponse:
        """The states of a submission's jobs, as soon as they differ from those seen."""
        asked, submission = self.parameters(_Seen), listing.find_submission(number)
        with wakeups.waiting(
            request._request, asked.wait, [wakeups.submission_topic(submission.pk)]
        ) as waiter:
            while True:
                states = listing.states(submission.jobs.order_by("pk"))
                version = hashlib.sha256(
                    repr([(s.status, s.attempts, s.waiting) for s in states]).encode()
                ).hexdigest()
                if version != asked.seen or not waiter.wait():
                    return answer(Progress(version=version, jobs=states))


class CancelSubmission(_SubmissionEndpoint):
    @documented("cancel_submission", SubmissionView)
    def post(self, request: Request, number: int) -> HttpResponse:
        """Cancel a submission's unfinished jobs."""
        submission = listing.find_submission(number)
        queue.cancel(submission.jobs.all(), Actor.of_token(self.token))
        return self.view(submission, submission.jobs.all())
