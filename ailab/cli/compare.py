"""`ailab compare`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from ailab.cli.display.conclusion import conclude
from ailab.cli.display.output import say
from ailab.cli.options.destination import Destination, destination_options
from ailab.cli.options.headings import LABELS, VERDICT, WHAT, LongCommand, option
from ailab.cli.options.reports import json_option, summary_options
from ailab.cli.options.target import matrix_option, settings_option, target_options
from ailab.cli.options.values import PATH, Count
from ailab.cli.options.verdict import verdict_options
from ailab.client.verdicts import CompareReport, compare_stored
from ailab.planning.comparisons import plan_comparison
from ailab.planning.revision import find_revision
from benchmark.core.jobs.identifiers import coin_seed
from benchmark.core.verdicts.matching import SideSettings

_READ_WITH_STORED = {
    "stored",
    "control",
    "treatment",
    "control_set",
    "treatment_set",
    "devices",
    "margin",
    "metric",
    "undecided",
    "markdown",
    "junit",
    "as_json",
}


def _parse_similarity(
    ctx: click.Context, param: click.Parameter, value: float | None
) -> float | None:
    if value is not None and not -1 <= value <= 1:
        raise click.BadParameter(
            f"write {value:g} as a cosine similarity from -1 to 1, as in 0.99."
        )
    return value


@click.command(cls=LongCommand, context_settings={"allow_extra_args": True})
@click.argument("target", required=False, type=PATH)
@option(
    WHAT,
    "--control",
    metavar="PATH",
    help="The old program, model or folder. Default: the spec's own.",
)
@option(
    WHAT,
    "--treatment",
    metavar="PATH",
    help="The new program, model or folder. Default: the spec's own.",
)
@settings_option("--control-set", help="As --set, for the control alone.")
@settings_option("--treatment-set", help="As --set, for the treatment alone.")
@option(
    WHAT,
    "--stored",
    is_flag=True,
    help="Run nothing: --control and --treatment name two stored submissions.",
)
@target_options
@matrix_option
@verdict_options
@option(
    VERDICT,
    "--min-similarity",
    type=float,
    metavar="X",
    callback=_parse_similarity,
    help="End with 1 if the cosine similarity of the sides' outputs is below this, as in 0.99.",
)
@option(
    VERDICT,
    "--seed",
    type=Count(0, 2**32 - 1),
    help="Repeat an earlier comparison's order of launches.",
)
@destination_options
@option(
    LABELS,
    "--control-commit",
    metavar="SHA",
    help="The control's commit. --commit is the treatment's.",
)
@summary_options
@json_option
def compare(
    target: Path | None,
    control: str | None,
    treatment: str | None,
    control_set: dict[str, str],
    treatment_set: dict[str, str],
    stored: bool,
    verdict: dict[str, Any],
    min_similarity: float | None,
    seed: int | None,
    control_commit: str | None,
    markdown: Path | None,
    junit: Path | None,
    program: Path | None,
    settings: dict[str, str],
    matrix: dict[str, list[str]],
    root: Path | None,
    as_json: bool,
    **where: Any,
) -> int:
    """Say whether the treatment is slower than the control.

    The sides are two programs, models, folders or settings. TARGET is a spec, a suite or a model
    file. Two model files, or two folders of them, need none.

    The exit status is 1 on `slower`, and 4 if a slowdown can be neither shown nor ruled out.
    """
    if extra := click.get_current_context().args:
        raise click.UsageError(
            f'"{extra[0]}" is one argument too many. Name the sides: --control OLD --treatment NEW.'
        )
    destination = Destination(**where)
    if stored:
        runs_something = target or program or settings or matrix or destination.local
        if runs_something or not (control and treatment):
            raise click.UsageError(
                "--stored runs nothing. Give --control ID and --treatment ID of a server's runs."
            )
        if min_similarity is not None:
            raise click.UsageError(
                "--min-similarity needs the sides' outputs, which stored runs do not keep."
            )
        _note_unread_options(click.get_current_context())
        sides = SideSettings(control_set, treatment_set)
        report = _compare_runs(control, treatment, sides, destination.devices, verdict)
        return conclude(report, as_json, markdown, junit)

    if "" in (control, treatment):
        raise click.UsageError("--control or --treatment is empty. Is a variable not set?")
    if not (control or treatment or control_set or treatment_set):
        raise click.UsageError(
            "Say what differs: --control and --treatment, or --control-set and --treatment-set."
        )
    if seed is None:
        # The same command under the same --id asks for the same job, unless it is given --again.
        repeated_id = None if destination.again else destination.identifier
        seed = coin_seed(repeated_id)
    control_revision = find_revision(control_commit) if control_commit else None
    work = plan_comparison(
        target,
        control=control,
        treatment=treatment,
        control_settings=control_set,
        treatment_settings=treatment_set,
        control_revision=control_revision,
        program=program,
        settings=settings,
        matrix=matrix,
        root=root,
        min_similarity=min_similarity,
        seed=seed,
        **verdict,
    )
    report = CompareReport.of(destination.run(work), work.unmatched)
    return conclude(report, as_json, markdown, junit)


def _note_unread_options(ctx: click.Context) -> None:
    for param in ctx.command.params:
        is_typed = ctx.get_parameter_source(param.name or "") is ParameterSource.COMMANDLINE
        if is_typed and param.name not in _READ_WITH_STORED:
            say(f"Note: --stored runs nothing, so {param.opts[-1]} has no effect.")


def _compare_runs(
    control: str,
    treatment: str,
    settings: SideSettings,
    devices: Sequence[str],
    verdict: Mapping[str, Any],
) -> CompareReport:
    # A local comparison does without the HTTP library, which takes 70 ms to import.
    from ailab.client.stored_runs import StoredRuns

    runs = StoredRuns(devices)
    control_results = runs.results(control)
    runs.require_done(treatment)
    return compare_stored(
        control_results,
        runs.results(treatment),
        margin=verdict["margin"],
        metric=verdict["metric"],
        settings=settings,
        undecided_passes=verdict["undecided"] == "pass",
    )
