"""`ailab compare`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from ailab.cli.conclusion import show_errors, show_report, show_sections, write_summaries
from ailab.cli.destination import Destination, destination_options
from ailab.cli.options import (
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
from ailab.cli.output import json_option, show_json
from ailab.comparing import CompareReport, compare_stored, plan_comparison
from ailab.summaries.sections import comparison_sections
from benchmark.core.device import DeviceInfo
from benchmark.core.errors import UserError
from benchmark.core.identifiers import coin_seed
from benchmark.core.result import Result
from benchmark.core.selection import selects


@click.command(cls=LongCommand, context_settings={"allow_extra_args": True})
@click.argument("target", required=False, type=PATH)
@option(WHAT, "--control", metavar="FILE", help="The old program or model. Default: the spec's own.")
@option(WHAT, "--treatment", metavar="FILE", help="The new program or model. Default: the spec's own.")
@settings_option("--control-set", help="As --set, for the control alone.")
@settings_option("--treatment-set", help="As --set, for the treatment alone.")
@option(WHAT, "--stored", is_flag=True, help="Run nothing: --control and --treatment name two stored submissions.")
@target_options
@verdict_options
@option(VERDICT, "--seed", type=Count(0, 2**32 - 1), help="Repeat an earlier comparison's order of launches.")
@destination_options
@summary_options
@json_option
def compare(
    target: Path | None,
    control: str | None,
    treatment: str | None,
    control_set: dict[str, str],
    treatment_set: dict[str, str],
    stored: bool,
    margin: float,
    max_pairs: int,
    metric: str,
    seed: int | None,
    markdown: Path | None,
    junit: Path | None,
    program: Path | None,
    settings: dict[str, str],
    root: Path | None,
    as_json: bool,
    **where: Any,
) -> int:
    """Say whether the treatment is slower than the control: two programs, two models or two settings.

    TARGET is a spec, a suite or a model file. Two model files need none. The exit status is 1 on `slower`.
    """
    if extra := click.get_current_context().args:
        raise click.UsageError(f'"{extra[0]}" is one argument too many. Name the sides: --control OLD --treatment NEW.')
    destination = Destination(**where)
    if stored:
        if not (control and treatment) or any([target, control_set, treatment_set, program, settings, where["local"]]):
            raise click.UsageError(
                "--stored runs nothing. Give only --control ID and --treatment ID of a server's runs."
            )
        before, after = _stored(control, destination.devices), _stored(treatment, destination.devices)
        found = compare_stored(before, after, margin, metric)
        report = CompareReport(user_identifier=treatment, result_url=None, jobs=[], comparisons=found)
    else:
        if "" in (control, treatment):
            raise click.UsageError("--control or --treatment is empty. Is a variable not set?")
        if not (control or treatment or control_set or treatment_set):
            raise click.UsageError("Say what differs: --control and --treatment, or --control-set and --treatment-set.")
        work = plan_comparison(
            target,
            control=control,
            treatment=treatment,
            control_settings=control_set,
            treatment_settings=treatment_set,
            program=program,
            settings=settings,
            root=root,
            margin=margin,
            max_pairs=max_pairs,
            metric=metric,
            seed=coin_seed(destination.identifier) if seed is None else seed,
        )
        report = CompareReport.of(destination.run(work))
    if as_json:
        show_json(report)
    elif stored:
        show_sections(comparison_sections(report.comparisons))
    else:
        show_report(report)
    show_errors(report)
    write_summaries(report, markdown, junit)
    return report.exit_status


def _stored(identifier: str, devices: Sequence[str]) -> list[Result]:
    from ailab.client import Client

    client = Client()
    results = list(client.results(user_identifier=identifier, scope="net"))
    if devices:
        known = {(device.kind, device.hash): device.info for device in client.devices()}
        # An imported result's device is known by no more than its names.
        places = {(result.device, result.device_hash) for result in results}
        infos = [known.get(at) or DeviceInfo.model_construct(kind=at[0], hash=at[1], platform="") for at in places]
        chosen = {(info.kind, info.hash) for info in infos if any(selects(one, info) for one in devices)}
        results = [result for result in results if (result.device, result.device_hash) in chosen]
    if not results:
        on = f" on {', '.join(devices)}" if devices else ""
        raise UserError(f'No results are stored under the identifier "{identifier}"{on}. `ailab jobs` lists the runs.')
    return results
