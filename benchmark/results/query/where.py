"""Reads rules written as text: `p50 > 20ms and (model contains net or device != host)`."""

import json
import re
from collections import deque
from collections.abc import Callable
from typing import Literal

from benchmark.core.errors import UserError
from benchmark.results.query.columns import find_column
from benchmark.results.query.rules import BARE_WORD, MOST_RULES, OPERATORS, Group, Rule, check_size

_TOKEN = re.compile(
    rf""""(?>(?:[^"\\]|\\.)*)"|'[^']*+'|[<>!=]=|[()<>=]|{BARE_WORD}|\S""", re.DOTALL
)
_WRITTEN = {symbol: name for name, symbol in OPERATORS.items()} | {"==": "equal", "!=": "equal"}
_MOST_CHARACTERS = 200 * MOST_RULES


class _Tokens(deque[str]):
    def __init__(self, text: str, spell_out: Callable[[str], str]) -> None:
        super().__init__(_TOKEN.findall(text))
        self.spell_out = spell_out


def parse_where(text: str, spell_out: Callable[[str], str] = str) -> Group:
    """`and` binds tighter than `or`. `spell_out` gives the column that a short name stands for."""
    if len(text) > _MOST_CHARACTERS:
        raise UserError(
            f"The rules are longer than {_MOST_CHARACTERS:,} characters. Simplify them."
        )
    tokens = _Tokens(text, spell_out)
    found = _any_of(tokens, depth=1)
    if tokens:
        raise _expected('"and" or "or"', tokens, " Put a value that has spaces in quotes.")
    if isinstance(found, Group):
        return found
    return Group("and", (found,))


def _any_of(tokens: _Tokens, depth: int) -> Rule | Group:
    check_size(depth=depth)
    parts = [_all_of(tokens, depth)]
    while _take(tokens, "or"):
        parts.append(_all_of(tokens, depth))
    return _joined("or", parts)


def _all_of(tokens: _Tokens, depth: int) -> Rule | Group:
    parts = [_term(tokens, depth)]
    while _take(tokens, "and"):
        parts.append(_term(tokens, depth))
    return _joined("and", parts)


def _joined(join: Literal["and", "or"], parts: list[Rule | Group]) -> Rule | Group:
    if len(parts) == 1:
        return parts[0]
    return Group(join, tuple(parts))


def _term(tokens: _Tokens, depth: int) -> Rule | Group:
    if not _take(tokens, "("):
        return _rule(tokens)
    inner = _any_of(tokens, depth + 1)
    if not _take(tokens, ")"):
        raise _expected('")"', tokens)
    return inner


def _rule(tokens: _Tokens) -> Rule:
    column = find_column(tokens.spell_out(_word(tokens, "a column")))
    negated = _take(tokens, "not")
    if not tokens or tokens[0].lower() not in _WRITTEN:
        advice = f" Use one of: != {' '.join(OPERATORS.values())}."
        raise _expected(f"an operator after {column.name}", tokens, advice)
    written = tokens.popleft().lower()
    if written == "!=":
        negated = not negated

    may_have_unit = column.kind == "quantity"
    values = [_value(tokens, may_have_unit)]
    if written == "between":
        if not _take(tokens, "and"):
            raise _expected('"and" and a second value', tokens)
        values.append(_value(tokens, may_have_unit))
    return Rule(column.name, _WRITTEN[written], tuple(values), negated)


def _value(tokens: _Tokens, may_have_unit: bool) -> str:
    value = _word(tokens, "a value")
    is_last_word = not tokens or tokens[0].lower() in ("and", "or", ")")
    if may_have_unit and value[-1:].isdigit() and not is_last_word:
        return f"{value} {_word(tokens, 'a unit')}"
    return value


def _word(tokens: _Tokens, what: str) -> str:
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


def _take(tokens: _Tokens, word: str) -> bool:
    if tokens and tokens[0].lower() == word:
        tokens.popleft()
        return True
    return False


def _expected(what: str, tokens: _Tokens, advice: str = "") -> UserError:
    place = f'where they have "{tokens[0]:.80}"' if tokens else "at their end"
    return UserError(f"The rules need {what} {place}.{advice}")
