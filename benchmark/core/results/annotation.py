"""The labels and the note that people put on a run."""

from collections.abc import Iterable, Mapping
from typing import Annotated

from pydantic import Field

from benchmark.core import limits, patterns
from benchmark.core.errors import UserError
from benchmark.core.fields import Label, Message, Name

LabelKey = Annotated[str, Field(pattern=patterns.LABEL_KEY)]


class Annotation(Message):
    labels: dict[LabelKey, Label] = Field(
        default_factory=dict, max_length=limits.LABELS, description="Each filters as label.KEY"
    )
    note: Name = ""


def read_labels(pairs: Iterable[str]) -> dict[str, str]:
    """Labels as people type them, each as KEY=VALUE."""
    labels: dict[str, str] = {}
    for pair in pairs:
        key, _, value = pair.partition("=")
        key = key.strip()
        value = value.strip()
        if not (key and value):
            raise UserError(f'Write the label "{pair:.80}" as KEY=VALUE.')
        if labels.setdefault(key, value) != value:
            raise UserError(f'The label "{key:.80}" has two values. Give it one.')
    return labels


def describe_labels(labels: Mapping[str, str]) -> str:
    return ", ".join(f"{key}={value}" for key, value in sorted(labels.items()))
