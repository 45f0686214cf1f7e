"""The `ailab` command: its table of subcommands, and the way errors end it."""

import atexit
import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from itertools import chain
from keyword import iskeyword
from typing import TYPE_CHECKING, NoReturn

import click

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

# Each command has a module of its name, which is imported only when the command runs.
# That of `run` alone would add 300 ms to `ailab --help`.
COMMANDS = {
    "Run benchmarks": {
        "demo": "Start a lab on this machine and benchmark a real model",
        "run": "Benchmark a spec or a model file",
        "check": "Validate specs, with no download and no run",
        "examples": "Copy example specs and programs into a folder",
    },
    "Catch regressions": {
        "compare": "Say whether a program, a model or a setting is slower than another",
        "watch": "Build and benchmark each new commit of a branch",
        "bisect": "Name the first slow commit",
        "alerts": "List and acknowledge alerts",
    },
    "Follow jobs and read results": {
        "jobs": "List jobs",
        "follow": "Reattach to a submission or a job",
        "logs": "Print a job's log",
        "cancel": "Cancel a submission or a job",
        "results": "Print stored results",
        "trace": "Export a launch's timeline, for Perfetto",
        "report": "Read a benchmark tool's log, with no server",
        "import": "Store a log, a local run or FAI-PEP's old results on the server",
    },
    "Tidy stored runs": {
        "label": "Show or change a run's labels and note",
        "hide": "Leave a run out of charts and alerts, or bring it back",
        "delete": "Delete a run for good",
    },
    "Keep a lab": {
        "serve": "Run the server",
        "agent": "Run jobs on the devices attached to this machine",
        "devices": "List devices, measure their noise, or take one out",
        "runtimes": "List runtimes' releases, or download them for an offline lab",
        "doctor": "Say what works here and what is missing",
        "token": "Create, list and revoke tokens",
        "user": "Create accounts that sign in to the pages",
        "prune": "Remove old operator samples, logs and files",
        "backup": "Write the whole lab to one archive, while it serves",
        "restore": "Fill an empty lab from an archive",
    },
    "Set up your shell": {"completion": "Print a script that completes commands and options"},
}
_NAMES = list(chain.from_iterable(COMMANDS.values()))


@contextmanager
def loading() -> Iterator[None]:
    """Imports make many objects and no garbage, so the collector is kept from looking at them.

    That saves about 110 ms of the 1,000 ms of processor time that a short local run takes.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_NAMES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _NAMES:
            # With pydantic, this would add 55 ms to `ailab --help`.
            from benchmark.core.errors import did_you_mean

            ctx.fail(f'"{cmd_name}" is not a command.{did_you_mean(cmd_name, _NAMES)}')
        name = f"{cmd_name}_" if iskeyword(cmd_name) else cmd_name
        with loading():
            module = import_module(f"ailab.cli.{name}")
        command: click.Command = getattr(module, name)
        return command

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list["CompletionItem"]:
        """Click's own would import every command, to read its summary."""
        from click.shell_completion import CompletionItem

        found = click.Command.shell_complete(self, ctx, incomplete)
        for summaries in COMMANDS.values():
            for name, summary in summaries.items():
                if name.startswith(incomplete):
                    found.append(CompletionItem(name, help=summary))
        return found

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, summaries in COMMANDS.items():
            # The padding lines the sections' second columns up with each other.
            rows = [(name.ljust(10), summary) for name, summary in summaries.items()]
            with formatter.section(title):
                formatter.write_dl(rows)


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(package_name="ailab", prog_name="ailab")
def cli() -> None:
    """Benchmark ML inference on real devices.

    Exit status: 0 fine, 1 a regression or a broken budget, 2 your error, 3 the lab's error,
    4 a slowdown that is not ruled out, 130 interrupted, 141 a closed pipe.
    """


def run_command(command: click.Command) -> NoReturn:
    """Run a command, turning each kind of failure into one message and its exit status."""
    try:
        sys.exit(command.main(standalone_mode=False) or 0)
    except click.ClickException as error:
        error.show()
        sys.exit(2)
    except (click.Abort, KeyboardInterrupt):
        sys.exit(130)
    except Exception as error:
        # With pydantic, this would add 60 ms to `ailab --help`.
        from ailab.cli.display.output import fail

        sys.exit(fail(error))


def main(command: click.Command = cli) -> NoReturn:
    # Names in any script must not end a command whose terminal has a narrower encoding.
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="replace", line_buffering=True)  # type: ignore[union-attr]
    os.environ["DJANGO_SETTINGS_MODULE"] = "ailab.settings"
    # Python would look for garbage only to leave, which is 8% of the work of `ailab --help`.
    atexit.register(gc.freeze)
    stdout = sys.stdout
    try:
        run_command(command)
    except SystemExit as ending:
        # Click answers a closed pipe by wrapping the streams and leaving with 1, which here
        # means a regression.
        if ending.code != 1 or sys.stdout is stdout:
            raise
    except BrokenPipeError:
        # An error's own message met the closed pipe. Python would try it again at exit, and end
        # with 120.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())
    sys.exit(141)
