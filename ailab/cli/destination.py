"""Where a command's work runs, here or on the server, and how it is followed."""

import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ailab.cli.options import (
    LABELS,
    LOCAL,
    PATH,
    WHERE,
    Count,
    config_option,
    devices_option,
    option,
    parse_duration,
    together,
)
from ailab.cli.output import counted, say
from ailab.cli.status import StatusDisplay
from ailab.home import token_file
from ailab.planning import Work
from ailab.revision import find_revision
from benchmark.core.batch import Revision
from benchmark.core.wire import DEFAULT_QUEUE, JobReport, RunReport, SubmissionView

if TYPE_CHECKING:
    from ailab.client import Client

# The options from which a Destination is made.
destination_options = together(
    devices_option,
    option(WHERE, "--queue", default=DEFAULT_QUEUE, metavar="NAME", help="The queue to wait in. Default: default."),
    option(WHERE, "--priority", default=0, type=Count(-1000, 1000), help="Higher runs sooner. Default: 0."),
    option(WHERE, "--no-wait", is_flag=True, help="Submit, print the Result URL and leave."),
    option(
        WHERE,
        "--expect-every",
        metavar="TIME",
        callback=parse_duration,
        help="Alert if this benchmark starts to fail, or does not report for so long, as in 36h.",
    ),
    option(LABELS, "--id", "identifier", metavar="ID", help="Name the submission. Default: a random number."),
    option(LABELS, "--commit", metavar="SHA", help="The commit that is measured. Default: the git checkout's."),
    option(LABELS, "--branch", metavar="NAME", help="The branch that the results are filed under."),
    option(LOCAL, "--local", is_flag=True, help="Run on this machine's own devices."),
    option(LOCAL, "--platform", metavar="NAME", help="host, android, ssh or ios. Default: host."),
    config_option,
    option(LOCAL, "--out", type=PATH, metavar="DIR", help="Keep logs, results and artifacts, for `ailab import`."),
    option(LOCAL, "-v", "--verbose", is_flag=True, help="Show the programs' output."),
)


@dataclass(frozen=True)
class Destination:
    devices: list[str]
    identifier: str | None = None
    commit: str | None = None
    branch: str | None = None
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
            raise click.UsageError("--no-wait and --expect-every need a server, so they cannot go with --local.")
        if not self.local and (self.platform or self.config or self.out):
            raise click.UsageError("--platform, --config and --out go with --local. On a server, use --devices.")
        if not self.local and self.verbose:
            raise click.UsageError("--verbose goes with --local. On a server, `ailab logs ID -f` shows the output.")

    def run(self, work: Work, revision: Revision | None = None, client: "Client | None" = None) -> RunReport:
        """Run the work here or on the server, showing its progress."""
        for note in work.notes:
            say(f"Note: {note}")
        revision = revision or find_revision(self.commit, self.branch)
        if self.local:
            return self._run_here(work, revision)
        # A local run loads nothing that could reach a network.
        from ailab.client import Client
        from ailab.connecting import DEFAULT_SERVER
        from lab_agent.connection import Unreachable

        client = client or Client()
        if client.server == DEFAULT_SERVER and not token_file("user").exists():
            # No lab was named, and none has run here.
            try:
                client.whoami()
            except Unreachable as error:
                raise Unreachable(f"{error} To run with no server, add --local.") from None
        with StatusDisplay() as display:
            submission = client.submit(
                work,
                devices=self.devices,
                user_identifier=self.identifier,
                revision=revision,
                queue=self.queue,
                priority=self.priority,
                expect_every=self.expect_every,
                on_upload=display.upload,
                on_trouble=say,
            )
        if self.identifier and submission.created < len(submission.jobs):
            say(f"Submission {self.identifier} already has this work. To run it again, give another --id.")
        if self.no_wait:
            jobs = [JobReport(**dict(job)) for job in submission.jobs]
            return RunReport(user_identifier=submission.user_identifier, result_url=submission.result_url, jobs=jobs)
        return follow_submission(client, submission)

    def _run_here(self, work: Work, revision: Revision) -> RunReport:
        from ailab.local import run_local

        def echo(text: str) -> None:
            if self.verbose or text.startswith(("[ailab] Waiting", "[ailab] Look", "[ailab] Profiling")):
                say(text.removesuffix("\n"))

        with StatusDisplay(live=not self.verbose) as display:
            return run_local(
                work,
                platform=self.platform or "host",
                devices=self.devices,
                config=self.config,
                out=self.out,
                user_identifier=self.identifier,
                revision=revision,
                on_change=display.job,
                on_log=echo,
            )


def follow_submission(client: "Client", submission: SubmissionView) -> RunReport:
    name = shlex.quote(submission.user_identifier)
    say(f"Submission {name}: {counted(len(submission.jobs), 'job')}")
    try:
        with StatusDisplay() as display:
            return client.wait(submission, on_change=display.job, on_trouble=say)
    except BaseException:
        say(f"The jobs go on. To reattach: ailab follow {name}\nTo cancel: ailab cancel {name}")
        raise
