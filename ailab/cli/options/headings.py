"""Lists a long command's options under headings in its `--help`."""

from collections.abc import Callable
from typing import Any

import click

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

WHAT = "What runs"
WHERE = "Where it runs"
VERDICT = "The verdict"
BUILDS = "Builds"
LABELS = "Labels"
LOCAL = "With no server"
OUTPUT = "Output"


class _Option(click.Option):
    def __init__(self, *arguments: Any, heading: str, **attributes: Any) -> None:
        super().__init__(*arguments, **attributes)
        self.heading = heading


class LongCommand(click.Command):
    """A command with so many options that its help lists them under headings."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {}
        for param in self.get_params(ctx):
            record = param.get_help_record(ctx)
            if not (record and isinstance(param, click.Option)):
                continue
            names, text = record
            heading = getattr(param, "heading", OUTPUT)
            # The padding lines the sections' second columns up with each other.
            sections.setdefault(heading, []).append((names.ljust(25), text))
        for heading, rows in sections.items():
            with formatter.section(heading):
                formatter.write_dl(rows)


def option(heading: str, *names: str, **attributes: Any) -> Decorator:
    return click.option(*names, cls=_Option, heading=heading, **attributes)


def together(*decorators: Decorator) -> Decorator:
    """Several options as one decorator, in this order."""

    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def without(*names: str) -> Callable[[click.Command], click.Command]:
    """Removes the options whose values the command decides for itself."""

    def remove(command: click.Command) -> click.Command:
        command.params = [param for param in command.params if set(param.opts).isdisjoint(names)]
        return command

    return remove
