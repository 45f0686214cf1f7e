"""The options that select devices, and that describe those of this machine."""

import click

from ailab.cli.options.headings import LOCAL, WHERE, option
from ailab.cli.options.values import PATH
from ailab.planning.arguments import selector_list


def _parse_selectors(
    ctx: click.Context, param: click.Parameter, lists: tuple[str, ...]
) -> list[str]:
    return selector_list(",".join(lists))


devices_option = option(
    WHERE,
    "--devices",
    multiple=True,
    metavar="LIST",
    callback=_parse_selectors,
    help="Kinds, globs, hashes, platforms or tag:NAME, with commas between.",
)
config_option = option(
    LOCAL, "--config", type=PATH, metavar="lab.toml", help="Describes this machine's devices."
)
