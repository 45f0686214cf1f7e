"""Where a command's work runs, here or on the server, and how it is followed."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ailab.cli import loading
from ailab.cli.display.output import say
from ailab.cli.display.status import StatusDisplay
from ailab.cli.display.submission import describe_reuse, follow_submission
from ailab.cli.options.annotation import annotation_options
from ailab.cli.options.devices import config_option, devices_option
from ailab.cli.options.headings import LABELS, LOCAL, WHERE, option, together
from ailab.cli.options.values import PATH, Count, parse_duration
from ailab.planning.plans import Work
from ailab.planning.revision import find_revision
from benchmark.core.jobs.progress import ProgressEvent
from benchmark.core.protocol.client_messages import (
    DEFAULT_QUEUE,
    JobReport,
    JobState,
    RunReport,
    SubmissionView,
)
from benchmark.core.results.batch import Revision

if TYPE_CHECKING:
    from ailab.client.remote import Client

# The options from which a Destination is made.
destination_options = together(
    devices_option,
    option(
        WHERE,
        "--queue",
        default=DEFAULT_QUEUE,
        metavar="NAME",
        help="The queue to wait in. Default: default.",
    ),
    option(
        WHERE,
        "--priority",
        default=0,
        type=Count(-1000, 1000),
        help="Higher runs sooner. Default: 0.",
    ),
    option(WHERE, "--no-wait", is_flag=True, help="Submit, print the Result URL and leave."),
    option(
        WHERE,
        "--expect-every",
        metavar="TIME",
        callback=parse_duration,
        help="Alert if this benchmark starts to fail, or does not report for so long, as in 36h.",
    ),
    option(
        LABELS,
        "--id",
        "identifier",
        metavar="ID",
        help="Name the submission. Default: a random number.",
    ),
    option(
        LABELS, "--again", is_flag=True, help="Measure anew, though --id already has this work."
    ),
    option(
        LABELS,
        "--commit",
        metavar="SHA",
        help="The commit that is measured. Default: the git checkout's.",
    ),
    option(LABELS, "--branch", metavar="NAME", help="The branch that the results are filed under."),
    annotation_options,
    option(LOCAL, "--local", is_flag=True, help="Run on this machine's own devices."),
    option(LOCAL, "--platform", metavar="NAME", help="host, android, ssh or ios. Default: host."),
    config_option,
    option(
        LOCAL,
        "--out",
        type=PATH,
        metavar="DIR",
        help="Keep logs, results and artifacts, for `ailab import`.",
    ),
    option(LOCAL, "-v", "--verbose", is_flag=True, help="Show the programs' output."),
)


@dataclass(frozen=True)
class Destination:
    devices: list[str]
    identifier: str | None = None
    again: bool = False
    commit: str | None = None
    branch: str | None = None
    labels: dict[str, str] = field(default_factory=dict)
    note: str = ""
    queue: str = DEFAULT_QUEUE
    priority: int = 0
    expect_every: float | None = None
    no_wait: bool = False
    local: bool = False
    platform: str | None = None
    config: Path | None = None
    out: Path | None = None
    verbose: bool = False

    def __post_init__(self) -> None:
        if self.local and (self.no_wait or self.expect_every):
            raise click.UsageError(
                "--no-wait and --expect-every need a server, so they cannot go with --local."
            )
        if not self.local and (self.platform or self.config or self.out):
            raise click.UsageError(
                "--platform, --config and --out go with --local. On a server, use --devices."
            )
        if not self.local and self.verbose:
            raise click.UsageError(
                "--verbose goes with --local. On a server, `ailab logs ID -f` shows the output."
            )

    def run(
        self, work: Work, revision: Revision | None = None, client: "Client | None" = None
    ) -> RunReport:
        """Run the work here or on the server, showing its progress."""
        for note in work.notes:
            say(f"Note: {note}")
        revision = revision or find_revision(self.commit, self.branch)
        if self.local:
            return self._run_here(work, revision)
        return self._run_on_server(work, revision, client or _default_client())

    def _run_on_server(self, work: Work, revision: Revision, client: "Client") -> RunReport:
        with StatusDisplay() as display:
            submission = client.submit(
                work,
                devices=self.devices,
                user_identifier=self.identifier,
                revision=revision,
                labels=self.labels,
                note=self.note,
                queue=self.queue,
                priority=self.priority,
                expect_every=self.expect_every,
                again=self.again,
                on_upload=display.upload,
                on_trouble=say,
            )
        reuse = ""
        # Otherwise only this same request, whose first answer was lost, can have made a job.
        if self.identifier and not self.again:
            reuse = describe_reuse(submission, "add --again")
        if self.no_wait:
            report = _unfinished_report(submission)
        else:
            report = follow_submission(client, submission)
        if reuse:
            # After the progress, so that it stands right above the numbers.
            say(reuse)
        return report

    def _run_here(self, work: Work, revision: Revision) -> RunReport:
        # The executor takes over 100 ms to import, which a run on a server does not need.
        with loading():
            from ailab.client.local import run_local

        def show_output(text: str) -> None:
            if self.verbose:
                say(text.removesuffix("\n"))

        def show_progress(job: JobState, event: ProgressEvent) -> None:
            # The output that --verbose shows has a line for each event.
            if not self.verbose:
                display.progress(job, event)

        with StatusDisplay(live=not self.verbose) as display:
            return run_local(
                work,
                platform=self.platform or "host",
                devices=self.devices,
                config=self.config,
                out=self.out,
                user_identifier=self.identifier,
                revision=revision,
                labels=self.labels,
                note=self.note,
                on_change=display.job,
                on_log=show_output,
                on_progress=show_progress,
            )


def _default_client() -> "Client":
    # The HTTP library takes 70 ms to import, which a local run does not need.
    with loading():
        from ailab.client.credentials import is_lab_unset
        from ailab.client.remote import Client
        from lab_agent.service.server_api import Unreachable

    client = Client()
    if is_lab_unset(client.server):
        try:
            client.whoami()
        except Unreachable as error:
            raise Unreachable(f"{error} To run with no server, add --local.") from None
    return client


def _unfinished_report(submission: SubmissionView) -> RunReport:
    jobs = [JobReport(**dict(job)) for job in submission.jobs]
    return RunReport(
        user_identifier=submission.user_identifier, result_url=submission.result_url, jobs=jobs
    )
