"""Talks to a server. The `ailab` command is a thin layer on this."""

import hashlib
import secrets
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import TypeVar
from urllib.parse import parse_qs, urlsplit

from pydantic import BaseModel

from ailab.client.credentials import connect
from ailab.planning.arguments import Settings, selector_list, whole_number
from ailab.planning.plans import Work, plan
from ailab.planning.revision import find_revision
from benchmark.core.errors import LabError, UserError
from benchmark.core.jobs.identifiers import new_identifier
from benchmark.core.protocol.client_messages import (
    DEFAULT_QUEUE,
    AlertList,
    AlertView,
    DeviceList,
    DeviceView,
    Hashes,
    Identity,
    JobList,
    JobReport,
    JobState,
    JobView,
    LogView,
    Maintenance,
    OneDevice,
    Progress,
    ResultPage,
    RunReport,
    Stored,
    SubmissionRequest,
    SubmissionView,
)
from benchmark.core.results.batch import Batch, Revision
from benchmark.core.results.result import Result
from benchmark.core.status import Status
from benchmark.core.verdicts.noise import NoiseReport
from lab_agent.service.server_api import Outage, Unreachable

T = TypeVar("T")
M = TypeVar("M", bound=BaseModel)
Page = TypeVar("Page", AlertList, JobList, ResultPage)

_POLL_SECONDS = 10
# A wait that has begun outlasts a server's absence of this long, such as a restart.
_PATIENCE = 120
_FIRST_CONTACT_SECONDS = 5
_PAGE_ROWS = 1000
_NEWEST_JOBS = 100


def _ignore(*arguments: object) -> None:
    pass


class Client:
    """By default, the server at AILAB_SERVER with AILAB_TOKEN. `role` says which of this home's tokens stands in."""

    def __init__(
        self, server: str | None = None, token: str | None = None, *, role: str = "user"
    ) -> None:
        # For ailab's own modules: not a part of the public API.
        self.connection = connect(role, server, token)
        self.server = self.connection.url

    def run(
        self,
        target: str | Path | Work,
        *,
        devices: str | Sequence[str] = (),
        program: str | Path | None = None,
        settings: Settings | None = None,
        user_identifier: str | None = None,
        commit: str | None = None,
    ) -> RunReport:
        """Submit a spec, a suite, a model file or planned work, and wait for its results."""
        if isinstance(target, Work) and (program or settings):
            raise UserError(
                "program= and settings= cannot change a Work. Give them to the call that plans it."
            )
        work = (
            target if isinstance(target, Work) else plan(target, program=program, settings=settings)
        )
        return self.wait(
            self.submit(
                work,
                devices=devices,
                user_identifier=user_identifier,
                revision=find_revision(commit),
            )
        )

    def submit(
        self,
        work: str | Path | Work,
        *,
        devices: str | Sequence[str] = (),
        user_identifier: str | None = None,
        revision: Revision | None = None,
        queue: str = DEFAULT_QUEUE,
        priority: int = 0,
        expect_every: float | None = None,
        again: bool = False,
        on_upload: Callable[[str, int, int], None] = _ignore,
        on_trouble: Callable[[str], None] = _ignore,
    ) -> SubmissionView:
        """Upload the files that the server lacks, and queue the jobs. `on_upload` gets a name, bytes sent and size.

        With `again`, work that the identifier already has is measured anew.
        """
        work = work if isinstance(work, Work) else plan(work)
        request = SubmissionRequest(
            user_identifier=user_identifier or new_identifier(),
            plans=work.plans,
            devices=selector_list(devices),
            queue=queue,
            priority=priority,
            expect_every=expect_every,
            again=secrets.token_hex(8) if again else None,
            **dict(revision or Revision()),
        )
        self.whoami()
        if work.paths:
            lacking = set(self.connection.post("/api/v1/submissions/check", Hashes, request).hashes)
            paths = {sha256: path for sha256, path in work.paths.items() if sha256 in lacking}
            names = {sha256: name for one in work.plans for sha256, name in one.files().items()}

            def show_progress(sha256: str, sent: int, size: int) -> None:
                on_upload(names[sha256], sent, size)

            # Each file has the whole patience, since one may take longer than that to send.
            for sha256, path in paths.items():
                _patiently(
                    partial(self.connection.upload, {sha256: path}, show_progress), on_trouble
                )
        # The server answered a moment ago, and it may have taken the request whose answer is lost.
        return _patiently(
            lambda: self.connection.post("/api/v1/submissions", SubmissionView, request), seconds=5
        )

    def wait(
        self,
        submission: SubmissionView,
        *,
        on_change: Callable[[JobState], None] = _ignore,
        on_trouble: Callable[[str], None] = _ignore,
    ) -> RunReport:
        """Wait until the submission's jobs have ended, and fetch their results."""
        states: dict[int, JobState] = {job.id: job for job in submission.jobs}
        for job in states.values():
            # An idle agent may take a new job before the server has answered its submission.
            if job.status != Status.QUEUE and submission.created == len(states):
                on_change(
                    JobState(id=job.id, name=job.name, device=job.device, status=Status.QUEUE)
                )
            on_change(job)
        path, asked = (
            f"/api/v1/submissions/{submission.id}/progress",
            {"wait": _POLL_SECONDS, "seen": ""},
        )
        while not all(job.status.is_final for job in states.values()):
            progress = _patiently(lambda: self.connection.get(path, Progress, asked), on_trouble)
            for job in progress.jobs:
                known = states.get(job.id)
                if known and (job.status, job.attempts, job.waiting) != (
                    known.status,
                    known.attempts,
                    known.waiting,
                ):
                    states[job.id] = job
                    on_change(job)
            # Each answer lists every job, so a long list is asked for less often; and a crowded server answers at once.
            time.sleep(0.5 if progress.version == asked["seen"] else len(progress.jobs) / 1000)
            asked["seen"] = progress.version
        return _patiently(lambda: self._report(submission), on_trouble)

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
        most = None if filters.get("user_identifier") else _NEWEST_JOBS
        if filters.get("limit") is not None:
            most = whole_number(filters["limit"], "limit", least=1)
        self.whoami()
        pages = self._pages(
            "/api/v1/jobs", JobList, filters | {"limit": min(most or _PAGE_ROWS, _PAGE_ROWS)}
        )
        return list(islice(chain.from_iterable(page.jobs for page in pages), most))

    def logs(self, job: int, *, follow: bool = False) -> Iterator[str]:
        """A job's log so far, or with `follow`, until the job has ended."""
        return self._logs(f"{_job_path(job)}/log", follow)

    def cancel(self, user_identifier: str) -> list[JobView]:
        path = f"/api/v1/submissions/{self.submission(user_identifier).id}/cancel"
        return self.connection.post(path, SubmissionView).jobs

    def cancel_job(self, job: int) -> JobView:
        return self.connection.post(f"{_job_path(job)}/cancel", JobView)

    def results(self, **filters: object) -> Iterator[Result]:
        """The results that match the filters of the visualize page, up to `limit`. A list means any of its values."""
        most = (
            None
            if filters.get("limit") is None
            else whole_number(filters["limit"], "limit", least=1)
        )
        self.whoami()
        # To the server, `limit` is the size of a page.
        return islice(self._results(filters | {"limit": min(most or _PAGE_ROWS, _PAGE_ROWS)}), most)

    def store(self, batch: Batch) -> Stored:
        """Store results that were measured elsewhere."""
        return self.connection.post("/benchmark/store-result", Stored, batch)

    def download(self, sha256: str, to: str | Path) -> None:
        """Save a job's artifact, or any other stored file. `to` changes only once its hash has been checked."""
        target = Path(to).resolve()
        if target.exists() and not target.is_file():
            raise UserError(f"{to} is not a regular file. Give the path of a file to write.")
        draft, digest = target.with_name(f".ailab-{secrets.token_hex(8)}.part"), hashlib.sha256()
        try:
            with draft.open("xb") as file:
                for piece in self.connection.download(sha256):
                    digest.update(piece)
                    file.write(piece)
            if digest.hexdigest() != sha256:
                raise LabError(
                    f"The file {sha256} came with another hash. Try again, or check the server's storage."
                )
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)

    def devices(self) -> list[DeviceView]:
        return self._read("/api/v1/devices", DeviceList).devices

    def set_maintenance(
        self, device_hash: str, on: bool, reason: str | None = None
    ) -> list[DeviceView]:
        asked = Maintenance(hash=device_hash, on=on, reason=reason)
        return self.connection.post("/api/v1/devices/maintenance", DeviceList, asked).devices

    def forget_device(self, device_hash: str) -> list[DeviceView]:
        """Stop listing and selecting a device that has left for good. Its results stay. Gives it as it last was."""
        return self.connection.post(
            "/api/v1/devices/forget", DeviceList, OneDevice(hash=device_hash)
        ).devices

    def record_noise(self, job: int) -> NoiseReport:
        """File a finished comparison of one build with itself as its device's noise report."""
        return self.connection.post(f"{_job_path(job)}/noise", NoiseReport)

    def alerts(self, *, everything: bool = False) -> list[AlertView]:
        """The open alerts, newest first, or with `everything`, also those acknowledged or dismissed."""
        self.whoami()
        pages = self._pages("/api/v1/alerts", AlertList, {"all": everything})
        return list(chain.from_iterable(page.alerts for page in pages))

    def acknowledge(self, alert: int) -> AlertView:
        number = whole_number(alert, "`alert`, an alert's `id`,")
        return self.connection.post(f"/api/v1/alerts/{number}/acknowledge", AlertView)

    def whoami(self) -> Identity:
        """Also the quick way to learn that the server is not there."""
        return self._read("/api/v1/whoami", Identity)

    def _read(self, path: str, gives: type[M], **parameters: object) -> M:
        return self.connection.get(path, gives, parameters, seconds=_FIRST_CONTACT_SECONDS)

    def _logs(self, path: str, follow: bool) -> Iterator[str]:
        asked = {"after": 0, "wait": _POLL_SECONDS if follow else 0}
        log = self._read(path, LogView)
        while True:
            yield log.text
            if log.complete or not (follow or log.text):
                return
            asked["after"] = log.cursor
            time.sleep(0 if log.text else 0.2)
            log = _patiently(lambda: self.connection.get(path, LogView, asked))

    def _results(self, filters: Mapping[str, object]) -> Iterator[Result]:
        for page in self._pages("/api/v1/results", ResultPage, filters):
            yield from page.results

    def _pages(self, path: str, gives: type[Page], filters: Mapping[str, object]) -> Iterator[Page]:
        while True:
            page = self.connection.get(path, gives, filters)
            yield page
            if not page.next:
                return
            # Only the query is taken from the link: the token goes to the server that it was given for.
            filters = parse_qs(urlsplit(page.next).query, keep_blank_values=True)

    def _report(self, submission: SubmissionView) -> RunReport:
        user_identifier = submission.user_identifier
        reused = {job.id: job.reused for job in submission.jobs}
        view = self.connection.get(
            "/api/v1/submissions", SubmissionView, {"user_identifier": user_identifier}
        )
        results: dict[int | None, list[Result]] = {}
        for result in self._results(
            {"user_identifier": user_identifier, "sort": "id", "limit": 5000}
        ):
            results.setdefault(result.job, []).append(result)
        jobs = []
        for job in view.jobs:
            if job.id in reused:
                jobs.append(
                    JobReport(
                        **dict(job) | {"reused": reused[job.id], "results": results.get(job.id, [])}
                    )
                )
        return RunReport(user_identifier=user_identifier, result_url=view.result_url, jobs=jobs)


def _job_path(job: int) -> str:
    number = whole_number(job, "`job`, a job's `id`,")
    return f"/api/v1/jobs/{number}"


def _patiently(
    call: Callable[[], T], on_trouble: Callable[[str], None] = _ignore, seconds: float = _PATIENCE
) -> T:
    give_up = None
    while True:
        try:
            return call()
        except Unreachable as error:
            if give_up is None:
                give_up = time.monotonic() + seconds
                trouble = str(error) if isinstance(error, Outage) else "The server has gone away."
                on_trouble(f"{trouble} Waiting up to {seconds:g} s for it to come back.")
            if time.monotonic() > give_up:
                raise
            time.sleep(0.25)
