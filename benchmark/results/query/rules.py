"""Rules on columns, and groups of them joined by AND or OR."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from benchmark.core.errors import UserError
from benchmark.results.query.columns import find_column
from benchmark.results.query.values import read_value

MOST_RULES = 100
MOST_DEPTH = 8

# Each operator, and how it is written in a `where`.
OPERATORS = {
    "equal": "=",
    "less": "<",
    "less_or_equal": "<=",
    "greater": ">",
    "greater_or_equal": ">=",
    "between": "between",
    "begins_with": "begins_with",
    "contains": "contains",
    "ends_with": "ends_with",
}
TEXT_OPERATORS = ("begins_with", "contains", "ends_with")
BARE_WORD = r"""[^\s()<>=!"']+"""
_KEYWORDS = ("and", "or", "not")


@dataclass(frozen=True)
class Rule:
    """`values` are as a person types them: two for `between`, else one.

    Raises UserError if the rule makes no sense.
    """

    column: str
    operator: str
    values: tuple[str, ...]
    negated: bool = False

    def __post_init__(self) -> None:
        column = find_column(self.column)
        object.__setattr__(self, "column", column.name)
        if self.operator not in OPERATORS:
            known = " ".join(OPERATORS.values())
            raise UserError(f'"{self.operator:.80}" is not an operator. Use one of: {known}.')
        needed = 2 if self.operator == "between" else 1
        if len(self.values) != needed:
            raise UserError(f'A rule on {column.name} needs one value, or two with "between".')
        if column.kind == "label" and self.operator not in ("equal", *TEXT_OPERATORS):
            raise UserError(f"A label is text. Use = or one of: {' '.join(TEXT_OPERATORS)}.")
        if self.operator in TEXT_OPERATORS and column.kind not in ("text", "parameter", "label"):
            raise UserError(
                f'"{self.operator}" is for text, which {column.name} is not. '
                "Use =, <, > or between."
            )
        for value in self.values:
            read_value(column, value)

    def __str__(self) -> str:
        written = OPERATORS[self.operator]
        if self.negated and self.operator == "equal":
            written = "!="
        elif self.negated:
            written = f"not {written}"
        values = " and ".join(_quoted(value) for value in self.values)
        return f"{_quoted(self.column)} {written} {values}"


@dataclass(frozen=True)
class Group:
    """At least one rule or group, within MOST_RULES and MOST_DEPTH."""

    join: Literal["and", "or"]
    rules: tuple["Rule | Group", ...]

    def __post_init__(self) -> None:
        if not self.rules:
            raise UserError("A group needs at least one rule.")
        check_size(rules=len(list(self.leaves())), depth=self.depth)

    @property
    def depth(self) -> int:
        inner_depths = [rule.depth for rule in self.rules if isinstance(rule, Group)]
        return 1 + max(inner_depths, default=0)

    def leaves(self) -> Iterator[Rule]:
        for rule in self.rules:
            if isinstance(rule, Group):
                yield from rule.leaves()
            else:
                yield rule

    def __str__(self) -> str:
        parts = []
        for rule in self.rules:
            if isinstance(rule, Group):
                parts.append(f"({rule})")
            else:
                parts.append(str(rule))
        return f" {self.join} ".join(parts)


def check_size(rules: int = 0, depth: int = 0) -> None:
    if rules > MOST_RULES or depth > MOST_DEPTH:
        raise UserError(
            f"A filter may have {MOST_RULES} rules, in groups nested {MOST_DEPTH} deep. "
            "Simplify this one."
        )


def _quoted(text: str) -> str:
    if re.fullmatch(BARE_WORD, text) and text.lower() not in _KEYWORDS:
        return text
    return json.dumps(text, ensure_ascii=False)
