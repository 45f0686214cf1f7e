"""`run_bench`: FAI-PEP's command, on ailab's client, agent and local runner."""

import tempfile
from pathlib import Path
from typing import NoReturn

import click

from ailab import cli
from ailab.cli.agent import serve_devices
from ailab.cli.display.conclusion import conclude
from ailab.cli.display.output import say, show
from ailab.cli.run_bench import remote
from ailab.cli.run_bench.abbreviations import read_abbreviations
from ailab.cli.run_bench.flags import in_its_words, options, read_flags
from ailab.cli.run_bench.rack import drain_when_told, platform_at_hand, platform_of, rack_config
from ailab.cli.run_bench.schema import Flags
from ailab.cli.run_bench.screen import StatusLines, show_latencies
from ailab.cli.run_bench.work import plan_work
from ailab.client.importing.storing import Overrides, import_path
from ailab.client.local import run_local
from benchmark.core.jobs.identifiers import new_identifier
from benchmark.core.protocol.client_messages import RunReport

_SETTINGS = {
    "ignore_unknown_options": True,
    "allow_extra_args": True,
    "help_option_names": ["-h", "--help"],
    "max_content_width": 110,
}


@click.command("run_bench", params=list(options()), context_settings=_SETTINGS)
@click.pass_context
def run_bench(context: click.Context, /, **given: object) -> int:
    """Run a benchmark here, submit it (--remote) or serve devices (--lab), with FAI-PEP's flags."""
    notes: list[str] = []
    flags = read_flags(given, context.args, notes)
    for note in notes:
        say(f"Note: {note}")
    if flags.lab and flags.remote:
        raise click.UsageError("--lab serves devices and --remote submits work. Give one of them.")
    flags = _with_full_kinds(flags)
    if flags.lab:
        _serve(flags)
    elif remote.asks_something(flags):
        remote.answer(flags)
    else:
        with tempfile.TemporaryDirectory(prefix="run_bench-") as scratch:
            return _benchmark(flags, Path(scratch))
    return 0


def _with_full_kinds(flags: Flags) -> Flags:
    """Each abbreviation gives way to the kind of device that it stands for."""
    kinds = read_abbreviations(flags.devices_config)
    changes: dict[str, object] = {"devices": [kinds.get(name, name) for name in flags.devices]}
    if flags.query_num_devices in kinds:
        changes["query_num_devices"] = kinds[flags.query_num_devices]
    return flags.model_copy(update=changes)


def _serve(flags: Flags) -> None:
    rack = rack_config(flags)
    platform = platform_of(flags.platform or "android")
    if flags.status_file:
        drain_when_told(flags.status_file)
    if not rack.host_commands and platform != "host":
        say(
            "Note: Unlike FAI-PEP's lab, this runs no preprocess and downloads no URL, "
            "unless given --host_commands."
        )
    with in_its_words():
        connection = remote.client_for(flags, "agent").connection
        serve_devices(
            connection, rack, [platform], unconfined=flags.unconfined, share_home=flags.share_home
        )


def _benchmark(flags: Flags, scratch: Path) -> int:
    identifier = flags.user_identifier or new_identifier()
    platform = flags.platform or _default_platform(flags)
    work, build = plan_work(flags, platform, identifier, scratch / "built")
    for note in work.notes:
        say(f"Note: {note}")
    if flags.remote:
        report = remote.submit(flags, work, identifier, build.revision)
        return _show(report) if report else 0

    def show_output(text: str) -> None:
        if flags.debug:
            say(text.removesuffix("\n"))

    # The run gets a folder of its own, since the named one may hold FAI-PEP's earlier reports.
    named_folder = flags.local_reporter or flags.log_output_dir or scratch / "out"
    out = named_folder / identifier.replace("/", "_")
    report = run_local(
        work,
        platform=platform_of(platform),
        devices=flags.hashes or flags.devices,
        config=rack_config(flags),
        out=out,
        user_identifier=identifier,
        revision=build.revision,
        on_change=StatusLines().job,
        on_log=show_output,
    )
    status = _show(report)
    if flags.remote_reporter and any(job.results for job in report.jobs):
        imported = import_path(remote.client_for(flags), out, Overrides())
        show(f"Result URL => {imported.result_url}")
    return status


def _default_platform(flags: Flags) -> str:
    if flags.remote or not flags.benchmark_file:
        return "android"
    return platform_at_hand(rack_config(flags))


def _show(report: RunReport) -> int:
    show_latencies(report)
    return conclude(report, as_json=False)


def main() -> NoReturn:
    cli.main(run_bench)
