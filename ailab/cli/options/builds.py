"""The options that `watch` and `bisect` share."""

import signal
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

from ailab.cli.display.output import say
from ailab.cli.options.destination import destination_options
from ailab.cli.options.headings import BUILDS, option, together
from ailab.cli.options.target import target_options
from ailab.cli.options.values import PATH, parse_seconds
from ailab.commits.builds import Builder
from ailab.commits.repository import Repository
from ailab.planning.targets import read_target

_options = together(
    click.argument("target", required=False, type=PATH),
    option(
        BUILDS,
        "--build",
        required=True,
        metavar="COMMAND",
        help="Shell text, run at the top of a worktree.",
    ),
    option(
        BUILDS,
        "--product",
        required=True,
        metavar="FILE",
        help="The program or model that the build leaves there.",
    ),
    option(
        BUILDS,
        "--repo",
        default=".",
        type=PATH,
        metavar="DIR",
        help="The repository. Default: the one here.",
    ),
    option(
        BUILDS,
        "--build-timeout",
        default="1h",
        metavar="TIME",
        callback=parse_seconds,
        help="End a build after so long. Default: 1h.",
    ),
    target_options,
    destination_options,
)


def build_options(command: Callable[..., int]) -> Callable[..., int]:
    """Gives the command a `builder` in place of the options that describe it."""

    @wraps(command)
    def assembled(
        target: Path | None,
        build: str,
        product: str,
        repo: Path,
        build_timeout: float,
        **others: Any,
    ) -> int:
        if target:
            # A mistake in the spec should not cost a build.
            read_target(target)
        builder = Builder(Repository.at(repo), build, product, build_timeout, say)
        # A service manager's SIGTERM must end the running build too, as Ctrl-C does.
        handler = signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            return command(builder=builder, target=target, **others)
        finally:
            signal.signal(signal.SIGTERM, handler)

    return _options(assembled)
