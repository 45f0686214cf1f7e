"""The options that say what runs: the program, the settings and the inputs."""

import csv

import click

from ailab.cli.options.headings import WHAT, Decorator, option, together
from ailab.cli.options.values import PATH
from benchmark.core.spec.expand import INPUT


def _parse_settings(
    ctx: click.Context, param: click.Parameter, pairs: tuple[str, ...]
) -> dict[str, str]:
    settings = {}
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not (key and equals):
            raise click.BadParameter(f'write "{pair}" as KEY=VALUE.')
        settings[key] = value
    return settings


def _note_inputs(ctx: click.Context, param: click.Parameter, pairs: tuple[str, ...]) -> None:
    """--input is eager, so what it leaves here is there when --set is parsed."""
    inputs = _parse_settings(ctx, param, pairs)
    ctx.meta[INPUT] = {INPUT + name: data for name, data in inputs.items()}


def _with_inputs(
    ctx: click.Context, param: click.Parameter, pairs: tuple[str, ...]
) -> dict[str, str]:
    """--input NAME=DATA is short for --set input.NAME=DATA."""
    inputs: dict[str, str] = ctx.meta.get(INPUT, {})
    return _parse_settings(ctx, param, pairs) | inputs


def _parse_matrix(
    ctx: click.Context, param: click.Parameter, pairs: tuple[str, ...]
) -> dict[str, list[str]]:
    """A value with commas of its own, such as a shape, stands in double quotes."""
    matrix: dict[str, list[str]] = {}
    for pair in pairs:
        key, _, listed = pair.partition("=")
        if not (key and listed):
            raise click.BadParameter(f'write "{pair}" as KEY=A,B.')
        for values in csv.reader(listed.splitlines(), skipinitialspace=True):
            matrix.setdefault(key, []).extend(value.strip() for value in values)
    return matrix


matrix_option = option(
    WHAT,
    "--matrix",
    multiple=True,
    metavar="KEY=A,B",
    callback=_parse_matrix,
    help="Run with each of these values of an option. Several keys give every combination.",
)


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
        help=(
            "Set an option such as threads or iter, fix a dimension, or fill a placeholder. "
            "May be repeated."
        ),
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
