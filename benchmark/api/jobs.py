"""Jobs and their logs."""

from django.db.models import QuerySet
from django.http import HttpResponse
from pydantic import ConfigDict, Field
from rest_framework.request import Request

from benchmark.accounts.access import Actor
from benchmark.api.endpoint import Endpoint, answer, documented
from benchmark.api.submissions import Waiting
from benchmark.core.fields import Count, Message, Name
from benchmark.core.protocol.client_messages import JobList, JobView, LogView
from benchmark.db import wakeups
from benchmark.jobs import identifiers, queries, queue
from benchmark.models import Job, Role


class _JobFilters(Message):
    model_config = ConfigDict(extra="forbid")

    status: Name = Field("", description="States, with commas between")
    user: Name = ""
    user_identifier: Name = ""
    device: Name = Field("", description="A kind")
    queue: Name = ""
    limit: int = Field(100, ge=1, le=5000)
    cursor: Count = 0

    def matching_jobs(self, caller: str) -> QuerySet[Job]:
        jobs = Job.objects.order_by("-pk")
        if self.status:
            jobs = jobs.filter(status__in=self.status.upper().split(","))
        if self.user:
            jobs = jobs.filter(user=self.user)
        if self.user_identifier:
            identifier = identifiers.meant_by(self.user or caller, self.user_identifier)
            jobs = jobs.filter(submission__user_identifier=identifier)
        if self.device:
            jobs = jobs.filter(kind=self.device)
        if self.queue:
            jobs = jobs.filter(queue=self.queue)
        if self.cursor:
            jobs = jobs.filter(pk__lt=self.cursor)
        return jobs


class _LogCursor(Waiting):
    after: Count = Field(0, description="The cursor of the last answer")


class Jobs(Endpoint):
    @documented("list_jobs", JobList, query=_JobFilters)
    def get(self, request: Request) -> HttpResponse:
        """Jobs, newest first."""
        asked = self.parameters(_JobFilters)
        # The row after the last shows whether there is another page.
        found = queries.describe(asked.matching_jobs(self.caller)[: asked.limit + 1], self.caller)
        page = found[: asked.limit]
        cursor = page[-1].id if len(found) > asked.limit else None
        return answer(JobList(jobs=page, next=self.next_page(cursor)))


class OneJob(Endpoint):
    @documented("get_job", JobView)
    def get(self, request: Request, job: int) -> HttpResponse:
        """One job."""
        rows = Job.objects.filter(pk=queries.find_job(job).pk)
        return answer(queries.describe(rows, self.caller)[0])


class CancelJob(Endpoint):
    writers = (Role.USER,)

    @documented("cancel_job", JobView)
    def post(self, request: Request, job: int) -> HttpResponse:
        """Cancel a job, unless it has ended."""
        rows = Job.objects.filter(pk=queries.find_job(job).pk)
        queue.cancel(rows, Actor.of_token(self.token))
        return answer(queries.describe(rows, self.caller)[0])


class JobLog(Endpoint):
    @documented("read_log", LogView, query=_LogCursor)
    def get(self, request: Request, job: int) -> HttpResponse:
        """A job's log from a cursor on, as soon as there is any."""
        asked = self.parameters(_LogCursor)
        with wakeups.waiting(request._request, asked.wait, [wakeups.job_topic(job)]) as waiter:
            while True:
                log = queries.read_log(queries.find_job(job), asked.after)
                if log.text or log.complete or not waiter.wait():
                    return answer(log)
