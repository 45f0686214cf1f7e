"""The options that say how a comparison reaches its verdict."""

from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import Any

import click

from ailab.cli.options.headings import VERDICT, option, together
from ailab.cli.options.values import Count, parse_duration

_NAMES = ("margin", "max_time", "max_pairs", "undecided", "metric")


def _parse_margin(ctx: click.Context, param: click.Parameter, text: str | None) -> float | None:
    if text is None:
        return None
    with suppress(ValueError):
        margin = float(text.strip().removesuffix("%"))
        if 0 < margin < 1000:
            return margin
    raise click.BadParameter(
        f'write "{text}" as a percentage above 0 and below 1000, as in 2 or 0.5%.'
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
        help=(
            "Give a test up as inconclusive after so long, as in 90s. "
            "Default: 3min, or 40 pairs if longer."
        ),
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
    """Gives the command a `verdict`: these options, as arguments for `plan_comparison`."""

    @wraps(command)
    def gathered(**given: Any) -> int:
        verdict = {name: given.pop(name) for name in _NAMES}
        return command(verdict=verdict, **given)

    return _verdict_options(gathered)
