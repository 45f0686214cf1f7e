"""`ailab devices`."""

from pathlib import Path

import click

from ailab.cli.display.conclusion import show_errors
from ailab.cli.display.layout import show_table
from ailab.cli.display.output import say, show_json
from ailab.cli.display.submission import follow_submission
from ailab.cli.options.devices import devices_option
from ailab.cli.options.reports import json_option
from ailab.cli.options.target import target_options
from ailab.cli.options.values import PATH, Count
from ailab.client.calibration import submit_calibration
from ailab.client.remote import Client
from ailab.examples import onnx_model
from ailab.planning.plans import plan
from benchmark.core.jobs.selection import describe_devices
from benchmark.core.protocol.client_messages import DeviceView, JobReport
from benchmark.core.status import REGRESSED, Status
from benchmark.core.units import format_quantity
from benchmark.core.verdicts.noise import NoiseReport
from benchmark.core.verdicts.wording import percent

# The smallest change that a device can detect, as a fraction.
_TOO_NOISY = 0.1


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def devices(context: click.Context, as_json: bool) -> None:
    """List the lab's devices."""
    if not context.invoked_subcommand:
        _show(Client().devices(), as_json)


@devices.command()
@click.argument("device_hash", metavar="HASH")
@click.option("--reason", metavar="TEXT", help="Shown beside the device.")
@click.option("--off", is_flag=True, help="Put it back into service.")
@json_option
def maintenance(device_hash: str, reason: str | None, off: bool, as_json: bool) -> None:
    """Take a device out of service once its job ends. Needs an agent's or an admin's token."""
    _show(Client(role="agent").set_maintenance(device_hash, not off, reason), as_json)


@devices.command(short_help="Stop listing and selecting a device that has left for good.")
@click.argument("device_hash", metavar="HASH")
@json_option
def forget(device_hash: str, as_json: bool) -> None:
    """Stop listing and selecting a device that has left for good. Needs an agent's or an admin's
    token.

    Its results stay, and it comes back if an agent reports it again.
    """
    forgotten = Client(role="agent").forget_device(device_hash)
    if as_json:
        show_json({"devices": forgotten})
    else:
        names = ", ".join(f"{device.kind} ({device.hash})" for device in forgotten)
        say(f"Forgot {names}.")


@devices.command(short_help="Measure each device's noise and drift.")
@click.argument("target", required=False, type=PATH)
@target_options
@devices_option
@click.option(
    "--pairs",
    default=20,
    type=Count(5, 1000),
    help="Pairs of launches on each device. Default: 20.",
)
@json_option
def calibrate(
    target: Path | None,
    program: Path | None,
    settings: dict[str, str],
    root: Path | None,
    devices: list[str],
    pairs: int,
    as_json: bool,
) -> int:
    """Run one build against itself on each device, and store the device's noise and drift.

    TARGET is ShuffleNet by default. Ends with 1 if a device has drifted from its own past.
    """
    client = Client()
    work = plan(target or onnx_model("shufflenet"), program=program, settings=settings, root=root)
    report = follow_submission(client, submit_calibration(client, work, devices, pairs))
    measured = []
    status = 0
    for job in report.jobs:
        status = max(status, job.status.exit_status)
        if job.status == Status.DONE:
            noise = client.record_noise(job.id)
            measured.append((job, noise))
            if noise.drifted:
                status = max(status, REGRESSED)
    _show_noise(measured, as_json)
    if any(noise.detectable > _TOO_NOISY for _, noise in measured):
        say(
            "A device this noisy hides small changes. "
            "Stop other work on it, pin the cores or fix the clocks."
        )
    show_errors(report)
    return status


def _show_noise(measured: list[tuple[JobReport, NoiseReport]], as_json: bool) -> None:
    documents = []
    rows = []
    for job, noise in measured:
        documents.append({"kind": job.device, "hash": job.device_hash, **dict(noise)})
        rows.append([job.device, job.device_hash, noise.metric, *_figures(noise)])
    if as_json:
        show_json({"devices": documents})
    elif rows:
        figures = ["Median", "Noise", "Detects", "Against its past"]
        show_table(["Kind", "Hash", "Metric", *figures], rows, right=figures)


def _figures(noise: NoiseReport) -> list[str]:
    median = format_quantity(noise.typical, noise.unit)
    drift = percent(noise.drift)
    if noise.drifted:
        drift += " (drifted)"
    return [median, f"{noise.noise:.1%}", f"{noise.detectable:.1%}", drift]


def _show(found: list[DeviceView], as_json: bool) -> None:
    if as_json:
        show_json({"devices": found})
    elif not found:
        say(describe_devices([]))
    else:
        header = ["Kind", "Hash", "Status", "OS", "Memory", "Tags", "Queue", "Agent", "Note"]
        rows = [_row(device) for device in found]
        show_table(header, rows, spare=["Memory", "Queue", "OS"])


def _row(device: DeviceView) -> list[str]:
    facts = device.facts
    return [
        device.kind,
        device.hash,
        device.status,
        f"{facts.os} {facts.os_version}",
        format_quantity(facts.memory, "B"),
        ",".join(facts.tags),
        device.queue,
        device.agent,
        _note(device),
    ]


def _note(device: DeviceView) -> str:
    if device.advice:
        return device.advice
    if device.noise and device.noise.drifted:
        return f"drifted {percent(device.noise.drift)}"
    if device.job:
        return f"job {device.job}"
    return ""
