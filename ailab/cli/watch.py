"""`ailab watch`."""

import os
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import click

from ailab.cli.display.conclusion import show_errors, show_report
from ailab.cli.display.output import say, show, show_json
from ailab.cli.options.builds import build_options
from ailab.cli.options.destination import Destination
from ailab.cli.options.headings import LongCommand, option, without
from ailab.cli.options.reports import json_option
from ailab.cli.options.values import parse_seconds
from ailab.commits.builds import Builder, BuildFailed, digest
from ailab.commits.repository import GitError
from ailab.commits.watching import Watch
from ailab.planning.plans import Work
from ailab.planning.variants import plan_variant
from benchmark.core.errors import LabError, UserError

_COMMITS = "Which commits"
# A branch may rest for a few days, so only a longer silence is an alert.
_QUIET_WEEK = 7 * 86400


@without("--id", "--commit", "--branch")
@click.command(cls=LongCommand)
@click.argument("watched", metavar="BRANCH")
@option(
    _COMMITS,
    "--since",
    metavar="COMMIT",
    help="Begin after this commit. Default: where it left off, else the tip.",
)
@option(
    _COMMITS,
    "--interval",
    default="60s",
    metavar="TIME",
    callback=parse_seconds,
    help="How long to wait between looks. Default: 60s.",
)
@option(
    _COMMITS, "--once", is_flag=True, help="Deal with the commits that are there now, and leave."
)
@build_options
@json_option
def watch(
    watched: str,
    builder: Builder,
    target: Path | None,
    program: Path | None,
    settings: dict[str, str],
    root: Path | None,
    since: str | None,
    interval: float,
    once: bool,
    as_json: bool,
    **where: Any,
) -> int:
    """Build and benchmark each new commit of BRANCH. A remote's branch, such as origin/main, is
    fetched.

    TARGET is the spec or the model that a built program runs.
    """
    if as_json and not once:
        raise click.UsageError("--json prints one document at the end, so it goes with --once.")
    destination = Destination(**where)
    if not (destination.local or destination.expect_every):
        destination = replace(destination, expect_every=_QUIET_WEEK)
    lab: object = destination.platform
    if not destination.local:
        lab = (os.environ.get("AILAB_SERVER"), destination.queue)
    # Watches that differ in any of these each keep their own place in the branch.
    name = digest(
        builder.folder.name,
        watched,
        target and target.resolve(),
        sorted(settings.items()),
        destination.devices,
        lab,
    )
    branch = Watch(builder.repository, watched, builder.folder / f"watch-{name}")
    if since:
        branch.mark_done(builder.repository.resolve(since))
    plan = partial(plan_variant, target, program=program, settings=settings, root=root)
    runs = _Runs(branch, builder, plan, destination, name, as_json)
    # At the start, trouble is most likely a mistake in the command, so it ends the watch.
    # Later it is most likely to pass.
    if not runs.catch_up():
        say(f"{watched} has no new commits.")
    if as_json:
        show_json({"commits": runs.documents})
    while not once:
        time.sleep(interval)
        try:
            runs.catch_up()
        except (GitError, LabError) as trouble:
            say(f"{trouble} Trying again in {interval:g} s.")
    return runs.exit_status


@dataclass
class _Runs:
    """Benchmarks a branch's commits, and gathers what came of them."""

    branch: Watch
    builder: Builder
    plan: Callable[[Path], Work]
    destination: Destination
    name: str
    as_json: bool
    exit_status: int = 0
    documents: list[dict[str, object]] = field(default_factory=list)

    def catch_up(self) -> int:
        commits = self.branch.new_commits()
        for commit in commits:
            try:
                self._run(commit)
            except BuildFailed as fault:
                say(f"Skipped: {fault}")
                self._note(fault.exit_status, {"commit": commit, "error": str(fault)})
            self.branch.mark_done(commit)
        return len(commits)

    def _run(self, commit: str) -> None:
        repository = self.builder.repository
        product = self.builder.build(commit)
        try:
            work = self.plan(product)
        except UserError as fault:
            raise UserError(
                f"{fault}\nIf the fault is this commit's, go past it with --since {commit[:10]}."
            ) from None
        # A watch that was stopped between submitting and moving its bookmark sends the same
        # identifier again, and makes no second job.
        destination = replace(self.destination, identifier=f"watch-{self.name[:6]}-{commit[:12]}")
        _, branch_name = repository.split_remote(self.branch.branch)
        report = destination.run(work, repository.revision(commit, branch_name))
        if not self.as_json:
            show(f"Commit {repository.describe(commit)}", bold=True)
            show_report(report)
        show_errors(report)
        self._note(report.exit_status, {"commit": commit, "error": None, **dict(report)})

    def _note(self, exit_status: int, document: dict[str, object]) -> None:
        self.exit_status = max(self.exit_status, exit_status)
        if self.as_json:
            self.documents.append(document)
