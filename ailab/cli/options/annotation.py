"""The options that put labels and a note on a run."""

import click

from ailab.cli.options.headings import LABELS, option, together
from benchmark.core.results.annotation import Annotation, read_labels


def _parse_labels(
    ctx: click.Context, param: click.Parameter, pairs: tuple[str, ...]
) -> dict[str, str]:
    return Annotation(labels=read_labels(pairs)).labels


def _parse_note(ctx: click.Context, param: click.Parameter, note: str) -> str:
    return Annotation(note=note).note


label_option = option(
    LABELS,
    "--label",
    "labels",
    multiple=True,
    metavar="KEY=VALUE",
    callback=_parse_labels,
    help="Label the results, which then filter as label.KEY=VALUE. May be repeated.",
)
annotation_options = together(
    label_option,
    option(
        LABELS,
        "--note",
        default="",
        metavar="TEXT",
        callback=_parse_note,
        help="A remark, which is shown with the results and on their histories.",
    ),
)
