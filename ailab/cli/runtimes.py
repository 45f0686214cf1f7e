"""`ailab runtimes`."""

import click

from ailab.cli.display.layout import show_table
from ailab.cli.display.output import say, show_json
from ailab.cli.options.reports import json_option
from ailab.home import home
from benchmark.core.errors import UserError
from benchmark.core.units import format_quantity
from lab_agent.deadline import Deadline
from lab_agent.launch.context import TRANSFER_SECONDS
from lab_agent.runtimes import llama_cpp
from lab_agent.runtimes.catalog import RUNTIMES
from lab_agent.runtimes.installed import installed
from lab_agent.runtimes.library import Target
from lab_agent.runtimes.store import RuntimeStore

# One AAR holds all of Android's ABIs, and each is unpacked when a phone first needs it.
_SYSTEMS = {
    "android": Target("Android", "arm64-v8a"),
    "linux-aarch64": Target("Linux", "aarch64"),
    "linux-x86_64": Target("Linux", "x86_64"),
    "macos-arm64": Target("macOS", "arm64"),
    "macos-x86_64": Target("macOS", "x86_64"),
}
_USUAL_SYSTEMS = ("android", "linux-aarch64", "linux-x86_64")


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def runtimes(context: click.Context, as_json: bool) -> None:
    """List the releases of runtimes that an agent here needs no download for."""
    if not context.invoked_subcommand:
        _show(RuntimeStore(home()), as_json)


@runtimes.command(short_help="Download releases ahead of their use, as for an offline lab.")
@click.argument(
    "names", nargs=-1, type=click.Choice([*RUNTIMES, llama_cpp.NAME]), metavar="[RUNTIME]..."
)
@click.option(
    "--system",
    "systems",
    multiple=True,
    type=click.Choice(list(_SYSTEMS)),
    default=_USUAL_SYSTEMS,
    help="The devices to fetch for. May be repeated. By default, Android and both kinds of Linux.",
)
@click.option(
    "--version",
    "versions",
    multiple=True,
    metavar="VERSION",
    help="A release of one RUNTIME, in place of the default. May be repeated.",
)
@json_option
def fetch(
    names: tuple[str, ...], systems: tuple[str, ...], versions: tuple[str, ...], as_json: bool
) -> int:
    """Download RUNTIME, which is onnxruntime, litert or llama.cpp, or else the first two.

    For an offline lab, copy the folder that this names into the AILAB_HOME of each agent.
    """
    if versions and len(set(names)) != 1:
        raise click.UsageError("--version needs one runtime: onnxruntime, litert or llama.cpp.")
    store = RuntimeStore(home(), for_good=True)
    errors = []
    for name in names or RUNTIMES:
        for version in versions or [""]:
            errors += _fetch_release(store, name, version, systems)
    _show(store, as_json)
    for error in dict.fromkeys(errors):
        say(f"Error: {error}")
    return UserError.exit_status if errors else 0


def _fetch_release(
    store: RuntimeStore, name: str, version: str, systems: tuple[str, ...]
) -> list[str]:
    """Gives the errors, since one source that is away should not keep the others' files back."""
    errors = []
    for system in systems:
        target = _SYSTEMS[system]
        deadline = Deadline(TRANSFER_SECONDS)
        try:
            if name == llama_cpp.NAME:
                llama_cpp.release(store, target, llama_cpp.parse_version(version), deadline, say)
            else:
                store.get(name, target, deadline, version, gpu=True, say=say)
        except UserError as error:
            errors.append(str(error))
    return errors


def _show(store: RuntimeStore, as_json: bool) -> None:
    on_host = {}
    for name in RUNTIMES:
        runtime = installed(name)
        if runtime:
            on_host[name] = runtime.version
    sizes = {path.name: path.stat().st_size for path in store.archives()}
    if as_json:
        archives = [{"name": name, "size": size} for name, size in sizes.items()]
        show_json({"folder": str(store.folder), "installed": on_host, "archives": archives})
        return

    for name, version in on_host.items():
        say(f"This host uses its installed {RUNTIMES[name].title} {version}.")
    if not sizes:
        say(f"Nothing is kept in {store.folder}. To download ahead, run: ailab runtimes fetch")
        return
    say(f"Kept in {store.folder}:")
    rows = [[name, format_quantity(size, "B")] for name, size in sizes.items()]
    show_table(["Release", "Size"], rows)
