"""The options that say how to read a benchmark tool's log."""

import click

from ailab.cli.options.headings import together
from ailab.cli.options.values import Count

log_options = together(
    click.option(
        "--parser",
        "--format",
        "format",
        metavar="NAME",
        help="The tool that wrote the log, as a test's `parser` names it. Default: what it shows.",
    ),
    click.option("--warmup", type=Count(0), default=0, help="Drop the first N runs or samples."),
)
