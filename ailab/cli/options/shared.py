"""The options that `compare` takes."""

from ailab.cli.options.headings import LABELS, VERDICT, WHAT, LongCommand, option
from ailab.cli.options.reports import summary_options
from ailab.cli.options.target import settings_option, target_options
from ailab.cli.options.values import PATH, Count
from ailab.cli.options.verdict import verdict_options

__all__ = [
    "LABELS",
    "PATH",
    "VERDICT",
    "WHAT",
    "Count",
    "LongCommand",
    "option",
    "settings_option",
    "summary_options",
    "target_options",
    "verdict_options",
]
