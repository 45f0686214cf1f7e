"""`run_bench`: FAI-PEP's command, on ailab's client, agent and local runner."""

import tempfile
from pathlib import Path
from typing import NoReturn

import click

from ailab import cli
from ailab.cli.display.conclusion import conclude
from ailab.cli.display.output import say, show
from ailab.cli.run_bench import remote
from ailab.cli.run_bench.abbreviations import kinds_of
from ailab.cli.run_bench.flags import Flags, in_its_words, options, read_flags
from ailab.cli.run_bench.rack import drain_when_told, platform_at_hand, platform_of, rack_config
from ailab.cli.run_bench.screen import StatusLines, show_latencies
from ailab.cli.run_bench.work import plan_work
from ailab.client.importing.storing import Labels, import_path
from ailab.client.local import run_local
from benchmark.core.jobs.identifiers import new_identifier
from benchmark.core.protocol.client_messages import RunReport

_SETTINGS = {
    "ignore_unknown_options": True,
    "allow_extra_args": True,
    "help_option_names": ["-h", "--help"],
}


@click.command(
    "run_bench", params=list(options()), context_settings=_SETTINGS | {"max_content_width": 110}
)
@click.pass_context
def run_bench(context: click.Context, /, **given: object) -> int:
    """Run a benchmark here, submit it (--remote) or serve devices (--lab), with FAI-PEP's flags."""
    notes: list[str] = []
    flags = read_flags(given, context.args, notes)
    for note in notes:
        say(f"Note: {note}")
    if flags.lab and flags.remote:
        raise click.UsageError("--lab serves devices and --remote submits work. Give one of them.")
    kinds = {"devices": kinds_of(flags.devices, flags.devices_config)}
    asked = (
        {"query_num_devices": kinds_of([kind], flags.devices_config)[0]}
        if (kind := flags.query_num_devices)
        else {}
    )
    flags = flags.model_copy(update=kinds | asked)
    if flags.lab:
        _serve(flags)
    elif remote.asks_something(flags):
        remote.answer(flags)
    else:
        with tempfile.TemporaryDirectory(prefix="run_bench-") as scratch:
            return _benchmark(flags, Path(scratch))
    return 0


def _serve(flags: Flags) -> None:
    from ailab.cli.agent import serve_devices

    rack, platform = rack_config(flags), platform_of(flags.platform or "android")
    if flags.status_file:
        drain_when_told(flags.status_file)
    if not rack.host_commands and platform != "host":
        say(
            "Note: Unlike FAI-PEP's lab, this runs no preprocess and downloads no URL, unless given --host_commands."
        )
    with in_its_words():
        serve_devices(
            remote.client_for(flags, "agent").connection, rack, [platform], flags.share_home
        )


def _benchmark(flags: Flags, scratch: Path) -> int:
    identifier = flags.user_identifier or new_identifier()
    here = flags.benchmark_file and not flags.remote
    platform = flags.platform or (platform_at_hand(rack_config(flags)) if here else "android")
    work, build = plan_work(flags, platform, identifier, scratch / "built")
    for note in work.notes:
        say(f"Note: {note}")
    if flags.remote:
        report = remote.submit(flags, work, identifier, build.revision)
        return _show(report) if report else 0

    out = flags.local_reporter or flags.log_output_dir or scratch / "out"
    report = run_local(
        work,
        platform=platform_of(platform),
        devices=flags.hashes or flags.devices,
        config=rack_config(flags),
        # In a folder of its own, since FAI-PEP's reports of earlier runs may lie in the one that is named.
        out=(out := out / identifier.replace("/", "_")),
        user_identifier=identifier,
        revision=build.revision,
        on_change=StatusLines().job,
        on_log=lambda text: say(text.removesuffix("\n")) if flags.debug else None,
    )
    status = _show(report)
    if flags.remote_reporter and any(job.results for job in report.jobs):
        show(f"Result URL => {import_path(remote.client_for(flags), out, Labels()).result_url}")
    return status


def _show(report: RunReport) -> int:
    show_latencies(report)
    return conclude(report, as_json=False)


def main() -> NoReturn:
    cli.main(run_bench)
