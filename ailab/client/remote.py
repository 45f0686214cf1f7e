"""Talks to a server. The `ailab` command is a thin layer on this."""

import secrets
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel

from ailab.client.credentials import connect
from ailab.client.following import continue_log, fetch_report, follow_jobs, outlasting_restarts
from ailab.client.paging import page_size, read_pages, read_results
from ailab.client.transfers import download_file, upload_missing
from ailab.planning.arguments import Settings, selector_list, whole_number
from ailab.planning.plans import Work, plan
from ailab.planning.revision import find_revision
from ailab.planning.sweeps import Matrix
from benchmark.core.errors import UserError
from benchmark.core.jobs.identifiers import new_identifier
from benchmark.core.jobs.progress import ProgressEvent
from benchmark.core.protocol.addresses import STORE_RESULT_PATH
from benchmark.core.protocol.client_messages import (
    DEFAULT_QUEUE,
    AlertList,
    AlertView,
    DeviceList,
    DeviceView,
    Identity,
    JobList,
    JobState,
    JobView,
    LogView,
    Maintenance,
    OneDevice,
    RunReport,
    Stored,
    SubmissionRequest,
    SubmissionView,
)
from benchmark.core.protocol.run_messages import Contents, Hiding, Relabelling, RunName, RunView
from benchmark.core.results.batch import Batch, Revision
from benchmark.core.results.result import Result
from benchmark.core.verdicts.noise import NoiseReport
from lab_agent.service.retries import retrying

M = TypeVar("M", bound=BaseModel)

# A server that has not been heard from yet gets only so long to answer.
_FIRST_CONTACT_SECONDS = 5
_RESUBMIT_SECONDS = 5
# A run may have millions of results.
_LONG_CHANGE_SECONDS = 1800
_NEWEST_JOBS = 100


def _ignore(*arguments: object) -> None:
    pass


class Client:
    """By default, the server at AILAB_SERVER with AILAB_TOKEN.

    With no token, `role` says which of this home's tokens stands in.
    """

    def __init__(
        self, server: str | None = None, token: str | None = None, *, role: str = "user"
    ) -> None:
        # For ailab's own modules: not a part of the public API.
        self.connection = connect(role, server, token)
        self.server = self.connection.url

    def run(
        self,
        target: str | Path | Sequence[str | Path] | Work,
        *,
        devices: str | Sequence[str] = (),
        program: str | Path | None = None,
        settings: Settings | None = None,
        matrix: Matrix | None = None,
        user_identifier: str | None = None,
        commit: str | None = None,
        labels: Mapping[str, str] | None = None,
        note: str = "",
    ) -> RunReport:
        """Submit a spec, a suite, a model file or planned work, and wait for its results."""
        if not isinstance(target, Work):
            target = plan(target, program=program, settings=settings, matrix=matrix)
        elif program or settings or matrix:
            raise UserError(
                "program=, settings= and matrix= cannot change a Work. "
                "Give them to the call that plans it."
            )
        revision = find_revision(commit)
        submission = self.submit(
            target,
            devices=devices,
            user_identifier=user_identifier,
            revision=revision,
            labels=labels,
            note=note,
        )
        return self.wait(submission)

    def submit(
        self,
        work: str | Path | Work,
        *,
        devices: str | Sequence[str] = (),
        user_identifier: str | None = None,
        revision: Revision | None = None,
        labels: Mapping[str, str] | None = None,
        note: str = "",
        queue: str = DEFAULT_QUEUE,
        priority: int = 0,
        expect_every: float | None = None,
        again: bool = False,
        on_upload: Callable[[str, int, int], None] = _ignore,
        on_trouble: Callable[[str], None] = _ignore,
    ) -> SubmissionView:
        """Upload the files that the server lacks, and queue the jobs.

        `on_upload` gets a file's name, the bytes sent and its size. With `again`, work that the
        identifier already has is measured anew.
        """
        if not isinstance(work, Work):
            work = plan(work)
        request = SubmissionRequest(
            user_identifier=user_identifier or new_identifier(),
            plans=work.plans,
            devices=selector_list(devices),
            labels=dict(labels or {}),
            note=note,
            queue=queue,
            priority=priority,
            expect_every=expect_every,
            again=secrets.token_hex(8) if again else None,
            **dict(revision or Revision()),
        )
        self.whoami()
        if work.paths:
            upload_missing(self.connection, request, work, on_upload, on_trouble)
        # The server answered a moment ago, and it may have taken a request whose answer is lost.
        post = partial(self.connection.post, "/api/v1/submissions", SubmissionView, request)
        return retrying(post, _RESUBMIT_SECONDS)

    def wait(
        self,
        submission: SubmissionView,
        *,
        on_change: Callable[[JobState], None] = _ignore,
        on_progress: Callable[[JobState, ProgressEvent], None] = _ignore,
        on_trouble: Callable[[str], None] = _ignore,
    ) -> RunReport:
        """Wait until the submission's jobs have ended, and fetch their results."""
        follow_jobs(self.connection, submission, on_change, on_progress, on_trouble)
        return outlasting_restarts(partial(fetch_report, self.connection, submission), on_trouble)

    def submission(self, user_identifier: str) -> SubmissionView:
        self.whoami()
        return self.connection.get(
            "/api/v1/submissions", SubmissionView, {"user_identifier": user_identifier}
        )

    def job(self, job: int) -> JobView:
        return self._read(_job_path(job), JobView)

    def jobs(self, **filters: object) -> list[JobView]:
        """The newest jobs, by `status`, `user`, `user_identifier`, `device`, `queue` and `limit`.

        With no limit it gives all of a submission's jobs, or else a hundred.
        """
        most = _limit(filters)
        if not (most or filters.get("user_identifier")):
            most = _NEWEST_JOBS
        self.whoami()
        filters["limit"] = page_size(most)
        pages = read_pages(self.connection, "/api/v1/jobs", JobList, filters)
        jobs = chain.from_iterable(page.jobs for page in pages)
        return list(islice(jobs, most))

    def logs(self, job: int, *, follow: bool = False) -> Iterator[str]:
        """A job's log so far, or with `follow`, until the job has ended."""
        return self._logs(f"{_job_path(job)}/log", follow)

    def cancel(self, user_identifier: str) -> list[JobView]:
        path = f"/api/v1/submissions/{self.submission(user_identifier).id}/cancel"
        return self.connection.post(path, SubmissionView).jobs

    def cancel_job(self, job: int) -> JobView:
        return self.connection.post(f"{_job_path(job)}/cancel", JobView)

    def results(self, **filters: object) -> Iterator[Result]:
        """The results that match the filters of the visualize page, up to `limit`.

        A list means any of its values.
        """
        most = _limit(filters)
        self.whoami()
        filters["limit"] = page_size(most)
        return islice(read_results(self.connection, filters), most)

    def store(self, batch: Batch) -> Stored:
        """Store results that were measured elsewhere."""
        return self.connection.post(STORE_RESULT_PATH, Stored, batch)

    def describe(self, run: int | str) -> RunView:
        """A run's labels, note and contents, and who has changed it.

        A run is a job, given by its number, or a submission or an import, given by its identifier.
        """
        self.whoami()
        return self.connection.get("/api/v1/run", RunView, _run_name(run), _LONG_CHANGE_SECONDS)

    def label(
        self, run: int | str, labels: Mapping[str, str | None], *, note: str | None = None
    ) -> RunView:
        """None removes a label, and an empty note removes the note. What is not named stays."""
        asked = Relabelling(labels=dict(labels), note=note, **_run_name(run))
        return self.connection.post("/api/v1/run/label", RunView, asked, _LONG_CHANGE_SECONDS)

    def hide(self, run: int | str, *, hidden: bool = True) -> RunView:
        """Leave a run out of charts, histories and alerts, or bring it back."""
        asked = Hiding(hidden=hidden, **_run_name(run))
        return self.connection.post("/api/v1/run/hide", RunView, asked, _LONG_CHANGE_SECONDS)

    def delete(self, run: int | str) -> Contents:
        """Delete a run for good, and give what has gone."""
        asked = RunName(**_run_name(run))
        return self.connection.post("/api/v1/run/delete", Contents, asked, _LONG_CHANGE_SECONDS)

    def download(self, sha256: str, to: str | Path) -> None:
        """Save a job's artifact, or any other stored file, and check its hash."""
        download_file(self.connection, sha256, to)

    def devices(self) -> list[DeviceView]:
        return self._read("/api/v1/devices", DeviceList).devices

    def set_maintenance(
        self, device_hash: str, on: bool, reason: str | None = None
    ) -> list[DeviceView]:
        asked = Maintenance(hash=device_hash, on=on, reason=reason)
        return self.connection.post("/api/v1/devices/maintenance", DeviceList, asked).devices

    def forget_device(self, device_hash: str) -> list[DeviceView]:
        """Stop listing and selecting a device that has left for good. Its results stay.

        Gives the device as it last was.
        """
        asked = OneDevice(hash=device_hash)
        return self.connection.post("/api/v1/devices/forget", DeviceList, asked).devices

    def record_noise(self, job: int) -> NoiseReport:
        """File a finished comparison of one build with itself as its device's noise report."""
        return self.connection.post(f"{_job_path(job)}/noise", NoiseReport)

    def alerts(self, *, everything: bool = False) -> list[AlertView]:
        """The open alerts, newest first. `everything` adds those acknowledged or dismissed."""
        self.whoami()
        pages = read_pages(self.connection, "/api/v1/alerts", AlertList, {"all": everything})
        return list(chain.from_iterable(page.alerts for page in pages))

    def acknowledge(self, alert: int) -> AlertView:
        number = whole_number(alert, "`alert`, an alert's `id`,")
        return self.connection.post(f"/api/v1/alerts/{number}/acknowledge", AlertView)

    def whoami(self) -> Identity:
        """Also the quick way to learn that the server is not there."""
        return self._read("/api/v1/whoami", Identity)

    def _read(self, path: str, gives: type[M]) -> M:
        return self.connection.get(path, gives, seconds=_FIRST_CONTACT_SECONDS)

    def _logs(self, path: str, follow: bool) -> Iterator[str]:
        first_page = self._read(path, LogView)
        yield from continue_log(self.connection, path, first_page, follow)


def _job_path(job: int) -> str:
    number = whole_number(job, "`job`, a job's `id`,")
    return f"/api/v1/jobs/{number}"


def _run_name(run: int | str) -> dict[str, Any]:
    if isinstance(run, int):
        return {"job": run}
    return {"user_identifier": run}


def _limit(filters: Mapping[str, object]) -> int | None:
    if filters.get("limit") is None:
        return None
    return whole_number(filters["limit"], "limit", least=1)
