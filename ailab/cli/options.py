"""Options that several commands share, and the headings under which `--help` lists them."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from ailab.arguments import selector_list
from benchmark.core.units import parse_quantity

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

WHAT, WHERE, VERDICT, BUILDS = "What runs", "Where it runs", "The verdict", "Builds"
LABELS, LOCAL, OUTPUT = "Labels", "With no server", "Output"
# Within what a database takes for a number.
_HUGE = 10**17


class _Option(click.Option):
    def __init__(self, *arguments: Any, heading: str, **attributes: Any) -> None:
        super().__init__(*arguments, **attributes)
        self.heading = heading


class LongCommand(click.Command):
    """A command with so many options that its help lists them under headings."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        headings: dict[str, list[tuple[str, str]]] = {}
        for param in self.get_params(ctx):
            if isinstance(param, click.Option) and (record := param.get_help_record(ctx)):
                headings.setdefault(getattr(param, "heading", OUTPUT), []).append(record)
        for heading, records in headings.items():
            with formatter.section(heading):
                formatter.write_dl([(names.ljust(25), text) for names, text in records])


class Count(click.types.IntParamType):
    """A whole number within limits, which only an error mentions."""

    name = "N"

    def __init__(self, least: int, most: int = _HUGE) -> None:
        self._range = range(least, most + 1)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        with suppress(ValueError):
            if int(value) in self._range:
                return int(value)
        most = f"to {self._range[-1]:,}" if self._range[-1] < _HUGE else "up"
        raise click.BadParameter(f'write "{value}" as a whole number from {self._range[0]:,} {most}.')


def option(heading: str, *names: str, **attributes: Any) -> Decorator:
    return click.option(*names, cls=_Option, heading=heading, **attributes)


def together(*decorators: Decorator) -> Decorator:
    """Several options as one decorator, in this order."""

    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def _parse_settings(ctx: click.Context, param: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    for pair in pairs:
        if not pair.partition("=")[0] or "=" not in pair:
            raise click.BadParameter(f'write "{pair}" as KEY=VALUE.')
    return dict(pair.split("=", 1) for pair in pairs)


def _parse_address(ctx: click.Context, param: click.Parameter, address: str) -> tuple[str, int]:
    host, _, port = address.rpartition(":")
    if not (host and port.isdecimal() and int(port) < 2**16):
        raise click.BadParameter(f'write "{address}" as HOST:PORT, such as 127.0.0.1:8000 or 0.0.0.0:8000.')
    return host.strip("[]"), int(port)


def parse_duration(ctx: click.Context, param: click.Parameter, text: str | None) -> float | None:
    """In seconds."""
    if text is None:
        return None
    microseconds, unit = parse_quantity(text)
    if unit != "us":
        raise click.BadParameter(f'write "{text}" with a unit of time, such as 12h or 7d.')
    return microseconds / 1e6


def _parse_margin(ctx: click.Context, param: click.Parameter, text: str) -> float:
    try:
        if 0 < (margin := float(text.strip().removesuffix("%"))) < 1000:
            return margin
    except ValueError:
        pass
    raise click.BadParameter(f'write "{text}" as a percentage above 0 and below 1000, as in 2 or 0.5%.')


def _writable(ctx: click.Context, param: click.Parameter, path: Path | None) -> Path | None:
    """A file that cannot be written is better found before the run than after it."""
    if path and not path.exists():
        folder = next(parent for parent in path.absolute().parents if parent.exists())
        if not (folder.is_dir() and os.access(folder, os.W_OK)):
            raise click.BadParameter(f"{path} cannot be made, since {folder} is not a folder that you can write to.")
    return path


PATH = click.Path(path_type=Path)
_NEW_FILE: dict[str, Any] = {
    "type": click.Path(path_type=Path, dir_okay=False, readable=False, writable=True),
    "callback": _writable,
}


def settings_option(*names: str, help: str) -> Decorator:
    return option(WHAT, *names, multiple=True, metavar="KEY=VALUE", callback=_parse_settings, help=help)


target_options = together(
    option(WHAT, "--program", type=PATH, metavar="FILE", help="The benchmark program: {program} in the spec."),
    settings_option(
        "--set",
        "settings",
        help="Fill a placeholder, fix a dynamic dimension, or set iter, warmup, launches or timeout. May be repeated.",
    ),
    option(
        WHAT, "--root-model-dir", "root", type=PATH, metavar="DIR", help="What // stands for in a spec's locations."
    ),
)
verdict_options = together(
    option(
        VERDICT,
        "--margin",
        default="2",
        metavar="PCT",
        callback=_parse_margin,
        help="The smallest change that matters, in percent. Default: 2.",
    ),
    option(
        VERDICT,
        "--max-pairs",
        default=40,
        type=Count(1, 1000),
        help="Give up as inconclusive after so many pairs of launches. Default: 40.",
    ),
    option(VERDICT, "--metric", default="", metavar="NAME", help="What gates. Default: the test's, else latency."),
)
summary_options = together(
    click.option("--markdown", **_NEW_FILE, help="Write a summary for a pull request."),
    click.option("--junit", **_NEW_FILE, help="Write JUnit XML for a CI service."),
)
log_options = together(
    click.option("--format", metavar="NAME", help="The tool that wrote the log. Default: what its content shows."),
    click.option("--warmup", type=Count(0), default=0, help="Drop the first N runs or samples."),
)
devices_option = option(
    WHERE,
    "--devices",
    multiple=True,
    metavar="LIST",
    callback=lambda ctx, param, lists: selector_list(",".join(lists)),
    help="Kinds, globs, hashes, platforms or tag:NAME, with commas between.",
)
config_option = option(LOCAL, "--config", type=PATH, metavar="lab.toml", help="Describes this machine's devices.")
bind_option = click.option(
    "--bind",
    default="127.0.0.1:8000",
    metavar="HOST:PORT",
    callback=_parse_address,
    help="Where the server listens. Default: 127.0.0.1:8000.",
)
