"""Options that several commands share, and the headings under which `--help` lists them."""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from pathlib import Path
from typing import Any

import click

from ailab.planning.arguments import selector_list
from benchmark.core.spec.expand import INPUT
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
        raise click.BadParameter(
            f'write "{value}" as a whole number from {self._range[0]:,} {most}.'
        )


def option(heading: str, *names: str, **attributes: Any) -> Decorator:
    return click.option(*names, cls=_Option, heading=heading, **attributes)


def together(*decorators: Decorator) -> Decorator:
    """Several options as one decorator, in this order."""

    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def _parse_settings(
    ctx: click.Context, param: click.Parameter, pairs: tuple[str, ...]
) -> dict[str, str]:
    for pair in pairs:
        if not pair.partition("=")[0] or "=" not in pair:
            raise click.BadParameter(f'write "{pair}" as KEY=VALUE.')
    return dict(pair.split("=", 1) for pair in pairs)


def _note_inputs(ctx: click.Context, param: click.Parameter, pairs: tuple[str, ...]) -> None:
    inputs = _parse_settings(ctx, param, pairs)
    ctx.meta[INPUT] = {INPUT + name: data for name, data in inputs.items()}


def _with_inputs(
    ctx: click.Context, param: click.Parameter, pairs: tuple[str, ...]
) -> dict[str, str]:
    """--input NAME=DATA is short for --set input.NAME=DATA."""
    inputs: dict[str, str] = ctx.meta.get(INPUT, {})
    return _parse_settings(ctx, param, pairs) | inputs


def _parse_address(ctx: click.Context, param: click.Parameter, address: str) -> tuple[str, int]:
    host, _, port = address.rpartition(":")
    if not (host and port.isdecimal() and int(port) < 2**16):
        raise click.BadParameter(
            f'write "{address}" as HOST:PORT, such as 127.0.0.1:8000 or 0.0.0.0:8000.'
        )
    return host.strip("[]"), int(port)


def parse_duration(ctx: click.Context, param: click.Parameter, text: str | None) -> float | None:
    """In seconds."""
    if text is None:
        return None
    microseconds, unit = parse_quantity(text)
    if unit != "us":
        raise click.BadParameter(f'write "{text}" with a unit of time, such as 90s, 5min or 12h.')
    return microseconds / 1e6


def _parse_margin(ctx: click.Context, param: click.Parameter, text: str | None) -> float | None:
    if text is None:
        return None
    try:
        if 0 < (margin := float(text.strip().removesuffix("%"))) < 1000:
            return margin
    except ValueError:
        pass
    raise click.BadParameter(
        f'write "{text}" as a percentage above 0 and below 1000, as in 2 or 0.5%.'
    )


def _writable(ctx: click.Context, param: click.Parameter, path: Path | None) -> Path | None:
    """A file that cannot be written is better found before the run than after it."""
    if path and not path.exists():
        folder = next(parent for parent in path.absolute().parents if parent.exists())
        if not (folder.is_dir() and os.access(folder, os.W_OK)):
            raise click.BadParameter(
                f"{path} cannot be made, since {folder} is not a folder that you can write to."
            )
    return path


PATH = click.Path(path_type=Path)
_NEW_FILE: dict[str, Any] = {
    "type": click.Path(path_type=Path, dir_okay=False, readable=False, writable=True),
    "callback": _writable,
}


def settings_option(*names: str, help: str) -> Decorator:
    return option(
        WHAT, *names, multiple=True, metavar="KEY=VALUE", callback=_parse_settings, help=help
    )


target_options = together(
    option(
        WHAT,
        "--program",
        type=PATH,
        metavar="FILE",
        help="The benchmark program: {program} in the spec.",
    ),
    option(
        WHAT,
        "--set",
        "settings",
        multiple=True,
        metavar="KEY=VALUE",
        callback=_with_inputs,
        help="Fill a placeholder, fix a dynamic dimension, or set iter, warmup, launches or timeout. May be repeated.",
    ),
    option(
        WHAT,
        "--input",
        multiple=True,
        metavar="NAME=DATA",
        callback=_note_inputs,
        is_eager=True,
        expose_value=False,
        help="Real data for one of the model's inputs: a file, or values. May be repeated.",
    ),
    option(
        WHAT,
        "--root-model-dir",
        "root",
        type=PATH,
        metavar="DIR",
        help="What // stands for in a spec's locations.",
    ),
)
_verdict_options = together(
    option(
        VERDICT,
        "--margin",
        metavar="PCT",
        callback=_parse_margin,
        help="The smallest change that matters, in percent. Default: 2, or 0.1 for an accuracy.",
    ),
    option(
        VERDICT,
        "--max-time",
        metavar="TIME",
        callback=parse_duration,
        help="Give a test up as inconclusive after so long, as in 90s. Default: 3min, or 40 pairs if longer.",
    ),
    option(
        VERDICT,
        "--max-pairs",
        type=Count(1, 1000),
        help="Give it up after so many pairs of launches.",
    ),
    option(
        VERDICT,
        "--undecided",
        type=click.Choice(["fail", "pass"]),
        default="fail",
        help="Whether a slowdown that is not ruled out ends with 4, or with 0. Default: fail.",
    ),
    option(
        VERDICT,
        "--metric",
        default="",
        metavar="NAME",
        help="What gates. Default: the test's, else latency.",
    ),
)


def verdict_options(command: Callable[..., int]) -> Callable[..., int]:
    """Gives the command a `verdict`: the arguments for `plan_comparison` that these options stand for."""

    @wraps(command)
    def gathered(**given: Any) -> int:
        verdict = {
            name: given.pop(name)
            for name in ("margin", "max_time", "max_pairs", "undecided", "metric")
        }
        return command(verdict=verdict, **given)

    return _verdict_options(gathered)


summary_options = together(
    click.option("--markdown", **_NEW_FILE, help="Write a summary for a pull request."),
    click.option("--junit", **_NEW_FILE, help="Write JUnit XML for a CI service."),
)
log_options = together(
    click.option(
        "--format",
        metavar="NAME",
        help="The tool that wrote the log. Default: what its content shows.",
    ),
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
config_option = option(
    LOCAL, "--config", type=PATH, metavar="lab.toml", help="Describes this machine's devices."
)
bind_option = click.option(
    "--bind",
    default="127.0.0.1:8000",
    metavar="HOST:PORT",
    callback=_parse_address,
    help="Where the server listens. Default: 127.0.0.1:8000.",
)
