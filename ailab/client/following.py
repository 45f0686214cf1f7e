"""Follows submitted work by long polls: its jobs' states, their logs, and their final report."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import TypeVar

from ailab.client.paging import read_results
from benchmark.core.jobs.progress import ProgressEvent
from benchmark.core.protocol.client_messages import (
    JobReport,
    JobState,
    LogView,
    Progress,
    RunReport,
    SubmissionView,
)
from benchmark.core.results.result import Result
from benchmark.core.status import Status
from lab_agent.service.retries import retrying
from lab_agent.service.server_api import Connection, Outage, Unreachable

T = TypeVar("T")

_POLL_SECONDS = 10
# A wait that has begun outlasts a server's absence of this many seconds.
_PATIENCE = 120
# A crowded server answers a poll at once, with no news. These keep it from being asked in a loop.
_STATE_PAUSE = 0.5
_LOG_PAUSE = 0.2
_REPORT_PAGE_ROWS = 5000


def outlasting_restarts(call: Callable[[], T], on_trouble: Callable[[str], None]) -> T:
    def tell(error: Unreachable) -> None:
        trouble = str(error) if isinstance(error, Outage) else "The server has gone away."
        on_trouble(f"{trouble} Waiting up to {_PATIENCE} s for it to come back.")

    return retrying(call, _PATIENCE, tell)


def follow_jobs(
    connection: Connection,
    submission: SubmissionView,
    on_change: Callable[[JobState], None],
    on_progress: Callable[[JobState, ProgressEvent], None],
    on_trouble: Callable[[str], None],
) -> None:
    """Report the jobs' states, their changes and their progress events, until all have ended."""
    _report_first_states(submission, on_change)
    states: dict[int, JobState] = {job.id: job for job in submission.jobs}
    path = f"/api/v1/submissions/{submission.id}/progress"
    seen = ""
    seen_events: dict[int, ProgressEvent] = {}
    while not all(job.status.is_final for job in states.values()):
        poll = partial(connection.get, path, Progress, {"wait": _POLL_SECONDS, "seen": seen})
        progress = outlasting_restarts(poll, on_trouble)
        for job in progress.jobs:
            # The identifier may have other jobs, from other requests.
            if job.id not in states:
                continue
            if _has_changed(states[job.id], job):
                states[job.id] = job
                on_change(job)
            event = progress.events.get(job.id)
            if event and event != seen_events.get(job.id):
                on_progress(job, event)
        if progress.version == seen:
            time.sleep(_STATE_PAUSE)
        else:
            # Each answer lists every job, so a long list is asked for less often.
            time.sleep(len(progress.jobs) / 1000)
        seen = progress.version
        seen_events = progress.events


def fetch_report(connection: Connection, submission: SubmissionView) -> RunReport:
    """The submission's own jobs as they are now, with their results."""
    identifier = submission.user_identifier
    named = {"user_identifier": identifier}
    latest = connection.get("/api/v1/submissions", SubmissionView, named)
    results: dict[int | None, list[Result]] = {}
    wanted = {**named, "sort": "id", "limit": _REPORT_PAGE_ROWS}
    if any(job.hidden for job in latest.jobs):
        wanted["hidden"] = "include"
    for result in read_results(connection, wanted):
        results.setdefault(result.job, []).append(result)

    reused = {job.id: job.reused for job in submission.jobs}
    jobs = []
    for job in latest.jobs:
        if job.id in reused:
            fields = dict(job, reused=reused[job.id], results=results.get(job.id, []))
            jobs.append(JobReport(**fields))
    return RunReport(user_identifier=identifier, result_url=latest.result_url, jobs=jobs)


def continue_log(connection: Connection, path: str, log: LogView, follow: bool) -> Iterator[str]:
    """The text of a log's first page, and of those that come after it."""
    wait = _POLL_SECONDS if follow else 0
    while True:
        yield log.text
        if log.complete:
            return
        if not log.text:
            if not follow:
                return
            time.sleep(_LOG_PAUSE)
        poll = partial(connection.get, path, LogView, {"after": log.cursor, "wait": wait})
        log = retrying(poll, _PATIENCE)


def _report_first_states(submission: SubmissionView, on_change: Callable[[JobState], None]) -> None:
    are_all_new = submission.created == len(submission.jobs)
    for job in submission.jobs:
        # An idle agent may take a new job before the server has answered its submission.
        if are_all_new and job.status != Status.QUEUE:
            on_change(JobState(id=job.id, name=job.name, device=job.device, status=Status.QUEUE))
        on_change(job)


def _has_changed(old: JobState, new: JobState) -> bool:
    return old.status != new.status or old.attempts != new.attempts or old.waiting != new.waiting
