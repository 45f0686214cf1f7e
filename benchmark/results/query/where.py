"""Reads rules written as text: `p50 > 20ms and (model contains net or device != host)`."""

import json
import re
from collections import deque
from typing import Literal

from benchmark.core.errors import UserError
from benchmark.results.query.columns import find_column
from benchmark.results.query.rules import BARE_WORD, MOST_RULES, OPERATORS, Group, Rule, check_size

_TOKEN = re.compile(
    rf""""(?>(?:[^"\\]|\\.)*)"|'[^']*+'|[<>!=]=|[()<>=]|{BARE_WORD}|\S""", re.DOTALL
)
_WRITTEN = {symbol: name for name, symbol in OPERATORS.items()} | {"==": "equal", "!=": "equal"}
_MOST_CHARACTERS = 200 * MOST_RULES


def parse_where(text: str) -> Group:
    """`and` binds tighter than `or`."""
    if len(text) > _MOST_CHARACTERS:
        raise UserError(
            f"The rules are longer than {_MOST_CHARACTERS:,} characters. Simplify them."
        )
    tokens = deque(_TOKEN.findall(text))
    found = _group(tokens, "or", depth=1)
    if tokens:
        raise _expected('"and" or "or"', tokens, " Put a value that has spaces in quotes.")
    return found if isinstance(found, Group) else Group("and", (found,))


def _group(tokens: deque[str], join: Literal["and", "or"], depth: int) -> Rule | Group:
    check_size(depth=depth)
    parts: list[Rule | Group] = []
    while not parts or _take(tokens, join):
        parts.append(_group(tokens, "and", depth) if join == "or" else _term(tokens, depth))
    return parts[0] if len(parts) == 1 else Group(join, tuple(parts))


def _term(tokens: deque[str], depth: int) -> Rule | Group:
    if _take(tokens, "("):
        inner = _group(tokens, "or", depth + 1)
        if not _take(tokens, ")"):
            raise _expected('")"', tokens)
        return inner
    column = find_column(_word(tokens, "a column"))
    negated = _take(tokens, "not")
    if not tokens or tokens[0].lower() not in _WRITTEN:
        raise _expected(
            f"an operator after {column.name}",
            tokens,
            f" Use one of: != {' '.join(OPERATORS.values())}.",
        )
    written = tokens.popleft().lower()
    values = [_value(tokens, column.kind == "quantity")]
    if written == "between":
        if not _take(tokens, "and"):
            raise _expected('"and" and a second value', tokens)
        values.append(_value(tokens, column.kind == "quantity"))
    return Rule(column.name, _WRITTEN[written], tuple(values), negated != (written == "!="))


def _value(tokens: deque[str], may_have_unit: bool) -> str:
    value = _word(tokens, "a value")
    if (
        may_have_unit
        and value[-1:].isdigit()
        and tokens
        and tokens[0].lower() not in ("and", "or", ")")
    ):
        return f"{value} {_word(tokens, 'a unit')}"
    return value


def _word(tokens: deque[str], what: str) -> str:
    token = tokens[0] if tokens else ""
    if token in ('"', "'"):
        raise UserError(f"The rules open a quote with {token} and never close it.")
    if token.startswith('"'):
        try:
            return str(json.loads(tokens.popleft(), strict=False))
        except ValueError:
            raise UserError(f"{token:.80} has a stray backslash. Write \\\\ for one.") from None
    if not (token.startswith("'") or re.fullmatch(BARE_WORD, token)):
        raise _expected(what, tokens)
    return tokens.popleft().strip("'")


def _take(tokens: deque[str], word: str) -> bool:
    if tokens and tokens[0].lower() == word:
        tokens.popleft()
        return True
    return False


def _expected(what: str, tokens: deque[str], advice: str = "") -> UserError:
    place = f'where they have "{tokens[0]:.80}"' if tokens else "at their end"
    return UserError(f"The rules need {what} {place}.{advice}")
