"""Writes the reference of commands, settings and spec fields from the code.

`make docs` runs it, and a test fails where a page is out of date.
"""

import inspect
import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import get_args

import click
from pydantic import BaseModel
from pydantic.fields import FieldInfo

from ailab import variables
from ailab.cli import COMMANDS, cli
from benchmark.core.spec.sections import Spec

FOLDER = Path(__file__).with_name("reference")
_WIDTH = 100
# The client fills these in, and no author writes them.
_INTERNAL_FIELDS = ("members", "given_as")


def pages() -> dict[Path, str]:
    written = {}
    for name, source, blocks in [
        ("commands.md", "the commands' --help", _commands()),
        ("settings.md", "ailab/variables.py", _settings()),
        ("spec-fields.md", "benchmark/core/spec/", _spec_fields()),
    ]:
        notice = f"<!-- `make docs` writes this page from {source}. -->"
        written[FOLDER / name] = "\n\n".join([notice, *blocks]) + "\n"
    return written


def _table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = []
    for row in [header, ["---"] * len(header), *rows]:
        cells = [cell.replace("|", "\\|") for cell in row]
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)


def _commands() -> Iterator[str]:
    yield "# Commands"
    yield (
        "This is what `ailab COMMAND --help` prints. [Output and exit status](output.md) says what "
        "all commands have in common."
    )
    root = click.Context(cli, info_name="ailab", terminal_width=_WIDTH, max_content_width=_WIDTH)
    for title, summaries in COMMANDS.items():
        yield f"## {title}"
        for name in summaries:
            yield from _help(cli, name, root)


def _help(group: click.Group, name: str, parent: click.Context) -> Iterator[str]:
    command = group.get_command(parent, name)
    assert command
    context = click.Context(command, parent, name)
    yield f"### {context.command_path}"
    yield f"```text\n{command.get_help(context)}\n```"
    if isinstance(command, click.Group):
        for subcommand in command.list_commands(context):
            yield from _help(command, subcommand, context)


def _settings() -> Iterator[str]:
    yield "# Settings"
    yield (
        "Settings are environment variables. An agent's devices are described in "
        "[`lab.toml`](lab-toml.md) instead. Django's own commands read the same settings: "
        "`python manage.py migrate`, `runserver` and `createsuperuser`."
    )
    for title, section in variables.SECTIONS.items():
        rows = []
        for name, (meaning, default) in section.items():
            rows.append([f"`{name}`", f"`{default}`" if default else "", meaning])
        yield f"## {title}"
        yield _table(["Variable", "Default", "Meaning"], rows)


def _spec_fields() -> Iterator[str]:
    yield "# Spec fields"
    yield (
        "These are the fields of each section of a spec. [Write a spec](../guides/write-a-spec.md) "
        "shows how they fit together, and [Specs](specs.md) has the rules."
    )
    sections: list[type[BaseModel]] = [Spec]
    # The list grows as the sections that a field holds are found.
    for section in sections:
        rows = []
        for name, field in section.model_fields.items():
            if name in _INTERNAL_FIELDS:
                continue
            inner = list(dict.fromkeys(_sections_in(field.annotation)))
            sections += [found for found in inner if found not in sections]
            rows.append([f"`{field.alias or name}`", _default(field), _meaning(field, inner)])
        yield f"## {section.__name__}"
        if section.__doc__:
            yield inspect.cleandoc(section.__doc__)
        yield _table(["Field", "Default", "Meaning"], rows)


def _sections_in(annotation: object) -> Iterator[type[BaseModel]]:
    if inspect.isclass(annotation) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from _sections_in(argument)


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "Required"
    if field.default_factory or field.default in (None, ""):
        return ""
    return f"`{json.dumps(field.default)}`"


def _meaning(field: FieldInfo, inner: Sequence[type[BaseModel]]) -> str:
    sentences = [field.description or ""]
    for section in inner:
        sentences.append(f"See [{section.__name__}](#{section.__name__.lower()}).")
    return " ".join(sentences).strip()


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
