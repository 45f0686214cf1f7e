"""`ailab bisect`."""

from pathlib import Path
from typing import Any

import click

from ailab.cli.display.conclusion import show_sections
from ailab.cli.display.output import say, show, show_json
from ailab.cli.options.builds import build_options
from ailab.cli.options.destination import Destination
from ailab.cli.options.headings import LongCommand, without
from ailab.cli.options.reports import json_option
from ailab.cli.options.verdict import verdict_options
from ailab.client.verdicts import CompareReport
from ailab.commits.bisecting import Bisection, Step, bisect_commits
from ailab.commits.builds import Builder
from ailab.commits.repository import Repository
from ailab.planning.comparisons import plan_comparison
from ailab.summaries.sections import comparison_sections
from benchmark.core.errors import UserError
from benchmark.core.status import REGRESSED, gravest_exit


@without("--id", "--again", "--commit", "--no-wait", "--expect-every")
@click.command(cls=LongCommand)
@click.argument("good")
@click.argument("bad")
@build_options
@verdict_options
@json_option
def bisect(
    good: str,
    bad: str,
    builder: Builder,
    target: Path | None,
    program: Path | None,
    settings: dict[str, str],
    root: Path | None,
    verdict: dict[str, Any],
    as_json: bool,
    **where: Any,
) -> int:
    """Name the first commit after GOOD, up to BAD, that is slower than GOOD.

    TARGET is the spec or the model that a built program runs. The exit status is 1 if BAD is
    slower, and 4 if that can be neither shown nor ruled out.
    """
    destination = Destination(**where)
    repository = builder.repository
    start = repository.resolve(good)
    commits = repository.commits(start, repository.resolve(bad))
    if not commits:
        raise UserError(
            f'"{bad}" has no commits that "{good}" lacks. Give the older, good commit first.'
        )

    def compare(control: str, treatment: str) -> CompareReport:
        work = plan_comparison(
            target,
            control=builder.build(control),
            treatment=builder.build(treatment),
            program=program,
            settings=settings,
            root=root,
            control_revision=repository.revision(control, destination.branch),
            **verdict,
        )
        report = destination.run(work, repository.revision(treatment, destination.branch))
        return CompareReport.of(report)

    def tell(step: Step) -> None:
        commit = repository.describe(step.commit)
        say(f"{commit}: {step.mark}. Against {step.control[:10]}: {step.reason}")

    found = bisect_commits(start, commits, compare, tell)
    if as_json:
        show_json(found)
    else:
        _show(found, repository)
    if found.suspects:
        return REGRESSED
    return gravest_exit(comparison.exit_status for comparison in found.comparisons)


def _show(found: Bisection, repository: Repository) -> None:
    show_sections(comparison_sections(found.comparisons))
    show()
    if not found.suspects and found.steps[0].mark == "skipped":
        show(
            "It is not known whether the bad commit is slower than the good one, "
            "so it was not bisected."
        )
    elif not found.suspects:
        show(
            "The bad commit was not found slower than the good one, so there is nothing to bisect."
        )
    elif commit := found.first_slow:
        show(f"First slow commit: {repository.describe(commit)}", bold=True)
        if repository.is_merge(commit):
            show(
                f"It is a merge. To search its branch, bisect {commit[:10]}^1 and {commit[:10]}^2."
            )
    else:
        show("The first slow commit is one of these. All but the last were skipped:", bold=True)
        for commit in found.suspects:
            show(f"  {repository.describe(commit)}")
    if found.suspects and not found.confirmed:
        show(
            "Note: Beside the commit before it, it is not clearly slower: "
            "the slowdown may have come in small steps."
        )
