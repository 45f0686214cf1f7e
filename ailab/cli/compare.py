"""`ailab compare`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from ailab.cli.display.conclusion import conclude
from ailab.cli.display.output import json_option
from ailab.cli.options.destination import Destination, destination_options
from ailab.cli.options.shared import (
    LABELS,
    PATH,
    VERDICT,
    WHAT,
    Count,
    LongCommand,
    option,
    settings_option,
    summary_options,
    target_options,
    verdict_options,
)
from ailab.client.verdicts import CompareReport, compare_stored
from ailab.planning.comparisons import plan_comparison
from ailab.planning.revision import find_revision
from benchmark.core.device import DeviceInfo
from benchmark.core.errors import UserError
from benchmark.core.jobs.identifiers import coin_seed
from benchmark.core.jobs.selection import selects
from benchmark.core.protocol.client_messages import JobView
from benchmark.core.results.result import Result
from benchmark.core.status import Status
from benchmark.core.verdicts.matching import SideSettings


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
        if not (control and treatment) or any([target, program, settings, destination.local]):
            raise click.UsageError(
                "--stored runs nothing. Give --control ID and --treatment ID of a server's runs."
            )
        if min_similarity is not None:
            raise click.UsageError(
                "--min-similarity needs the sides' outputs, which stored runs do not keep."
            )
        report = compare_stored(
            _stored(control, destination.devices),
            _stored(treatment, destination.devices, must_be_whole=True),
            margin=verdict["margin"],
            metric=verdict["metric"],
            settings=SideSettings(control_set, treatment_set),
            undecided_passes=verdict["undecided"] == "pass",
        )
        return conclude(report, as_json, markdown, junit)

    if "" in (control, treatment):
        raise click.UsageError("--control or --treatment is empty. Is a variable not set?")
    if not (control or treatment or control_set or treatment_set):
        raise click.UsageError(
            "Say what differs: --control and --treatment, or --control-set and --treatment-set."
        )
    work = plan_comparison(
        target,
        control=control,
        treatment=treatment,
        control_settings=control_set,
        treatment_settings=treatment_set,
        control_revision=find_revision(control_commit) if control_commit else None,
        program=program,
        settings=settings,
        root=root,
        min_similarity=min_similarity,
        seed=_coin_for(destination) if seed is None else seed,
        **verdict,
    )
    return conclude(
        CompareReport.of(destination.run(work), work.unmatched), as_json, markdown, junit
    )


def _coin_for(destination: Destination) -> int:
    """The same command under the same name asks for the same job, unless it is to be
    measured anew.
    """
    return coin_seed(None if destination.again else destination.identifier)


def _stored(identifier: str, devices: Sequence[str], must_be_whole: bool = False) -> list[Result]:
    from ailab.client.remote import Client

    client = Client()
    results = list(client.results(user_identifier=identifier, scope="net"))
    jobs = client.jobs(user_identifier=identifier) if must_be_whole else []
    if devices:
        known = {(device.kind, device.hash): device.info for device in client.devices()}
        # An imported result's device is known by no more than its names.
        places = {(result.device, result.device_hash) for result in results}
        places |= {(job.device, job.device_hash) for job in jobs}
        infos = [
            known.get(at) or DeviceInfo.model_construct(kind=at[0], hash=at[1], platform="")
            for at in places
        ]
        chosen = {
            (info.kind, info.hash) for info in infos if any(selects(one, info) for one in devices)
        }
        results = [result for result in results if (result.device, result.device_hash) in chosen]
        jobs = [job for job in jobs if (job.device, job.device_hash) in chosen]
    _require_done(jobs)
    if not results:
        on = f" on {', '.join(devices)}" if devices else ""
        raise UserError(
            f'No results are stored under the identifier "{identifier}"{on}. `ailab '
            "jobs` lists the runs."
        )
    return results


def _require_done(jobs: Sequence[JobView]) -> None:
    """What a failed job has left is no reason to pass.

    A later job of its model and device replaces it.
    """
    newest = {(job.name, job.device): job for job in sorted(jobs, key=lambda job: job.id)}
    for job in newest.values():
        if job.status != Status.DONE:
            raise UserError(
                f"The treatment's results are not whole: job {job.id}, {job.name} on "
                f"{job.device}, is {job.status}. "
                "Run it again, or leave it out with --devices."
            )
