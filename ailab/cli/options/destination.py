"""Where a command's work runs, here or on the server, and how it is followed."""

import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ailab.cli.display.output import counted, say
from ailab.cli.display.status import StatusDisplay
from ailab.cli.options.shared import (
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
from ailab.home import token_file
from ailab.planning.plans import Work
from ailab.planning.revision import find_revision
from benchmark.core.protocol.client_messages import (
    DEFAULT_QUEUE,
    JobReport,
    RunReport,
    SubmissionView,
)
from benchmark.core.results.batch import Revision

if TYPE_CHECKING:
    from ailab.client.remote import Client

_MOST_NAMED = 10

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
        # A local run loads nothing that could reach a network.
        from ailab.client.credentials import DEFAULT_SERVER
        from ailab.client.remote import Client
        from lab_agent.service.server_api import Unreachable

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
                again=self.again,
                on_upload=display.upload,
                on_trouble=say,
            )
        # Otherwise a job can only have been made by this same request, whose first answer was lost.
        is_repeatable = self.identifier and not self.again
        reuse = describe_reuse(submission, "add --again") if is_repeatable else ""
        if self.no_wait:
            if reuse:
                say(reuse)
            jobs = [JobReport(**dict(job)) for job in submission.jobs]
            return RunReport(
                user_identifier=submission.user_identifier,
                result_url=submission.result_url,
                jobs=jobs,
            )
        report = follow_submission(client, submission)
        if reuse:
            # After the progress, so that it stands right above the numbers.
            say(reuse)
        return report

    def _run_here(self, work: Work, revision: Revision) -> RunReport:
        from ailab.client.local import run_local

        def echo(text: str) -> None:
            if self.verbose or text.startswith(
                ("[ailab] Waiting", "[ailab] Look", "[ailab] Profiling")
            ):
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


def describe_reuse(submission: SubmissionView, cure: str) -> str:
    """Says which of a submission's numbers are not new. Empty if all are."""
    reused = [job for job in submission.jobs if job.reused]
    if not reused:
        return ""
    known = f"Submission {submission.user_identifier} already has this work"
    if len(reused) < len(submission.jobs):
        numbers = ", ".join(str(job.id) for job in reused[:_MOST_NAMED])
        more = f" and {len(reused) - _MOST_NAMED:,} more" if len(reused) > _MOST_NAMED else ""
        known += f" in {counted(len(reused), 'job')} ({numbers}{more})"
    ends = [job.ended_at for job in reused if job.ended_at]
    if not ends:
        return f"Note: {known}, which is still under way. To measure it once more, {cure}."
    return (
        f"Note: {known}, so it was not measured again. Its numbers are stored ones, "
        f"from {min(ends).astimezone():%F %R %Z}. To measure anew, {cure}."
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
