from urllib.parse import parse_qs

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmark.core.errors import UserError
from benchmark.results.query.form import Query
from benchmark.results.query.history import extremes
from benchmark.results.query.rules import MOST_DEPTH, MOST_RULES, OPERATORS, Group, Rule
from benchmark.results.query.where import parse_where

TEXT = st.text(
    st.characters(exclude_characters="\0", exclude_categories=["Cs"]), max_size=6
) | st.sampled_from(["and", "OR", "not", "it's", '"', "\\", "(", "a b", "<="])


@st.composite
def rules(draw):
    operator = draw(st.sampled_from(list(OPERATORS)))
    values = tuple(draw(TEXT) for _ in range(1 + (operator == "between")))
    return Rule(
        draw(st.sampled_from(["model", "user", "params.a b"])),
        operator,
        values,
        draw(st.booleans()),
    )


def groups_of(parts):
    return st.builds(
        Group, st.sampled_from(["and", "or"]), st.lists(parts, min_size=2, max_size=3).map(tuple)
    )


@given(groups_of(rules() | groups_of(rules() | groups_of(rules()))), TEXT)
def test_a_query_comes_back_whole_from_its_address(where, model):
    query = Query(
        {"model": (model,)},
        where=where,
        sort="-p10",
        columns=("time", "p50"),
        chart="history",
        cursor=7,
    )
    assert Query.parse(parse_qs(query.query_string(), keep_blank_values=True)) == query


def test_and_binds_tighter_than_or_and_a_unit_may_stand_apart():
    parsed = parse_where("user='a b' OR p50 between 1 ms and 2ms and platform not contains x")
    assert str(parsed) == 'user = "a b" or (p50 between "1 ms" and 2ms and device not contains x)'


def test_an_address_is_short_and_uses_the_columns_own_names():
    query = Query.parse(
        {"net_name": ["a"], "model": ["b"], "platform": ["c"], "columns": ["time", "mad"]}
    )
    assert query.query_string() == "model=a&model=b&device=c&columns=time,MAD"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("modle = x", 'Did you mean "model"'),
        ("model x", "an operator after model"),
        ("model =", "a value at their end"),
        ("model = a b", "has spaces in quotes"),
        ("(model = a", r'need "\)"'),
        ('model = "a', "never close it"),
        ('model = "a\\q"', "stray backslash"),
        ('model = "\\ud800"', "must be text"),
        ("p50 between 1", "a second value"),
        ("p50 contains 1", "is for text"),
        ("p50 > 1,5ms", "decimal point"),
        ("cv > 3ms", "has no unit"),
        ("job = 99999999999999999999", "whole number"),
        ("time > 31/01/2026", "is not a time"),
        ("time > 9999-12-31", "is not a time"),
        ("(" * 5000, f"nested {MOST_DEPTH} deep"),
        (" or ".join(["id = 1"] * (MOST_RULES + 1)), f"{MOST_RULES} rules"),
        ("x" * 30_000, "longer than"),
    ],
    ids=lambda text: text[:24],
)
def test_a_bad_rule_is_refused_with_its_cause(text, message):
    with pytest.raises(UserError, match=message):
        parse_where(text)


@given(st.lists(st.floats(0, 1), min_size=1, max_size=300), st.integers(4, 40), st.data())
def test_thinning_keeps_the_ends_and_any_spike(values, most, data):
    spike = data.draw(st.integers(0, len(values) - 1))
    values[spike] = data.draw(st.sampled_from([-5, 5]))
    kept = extremes(values, most)
    assert {0, spike, len(values) - 1} <= kept
    assert len(kept) <= most
