import json
from urllib.parse import parse_qs, urlencode

import pytest

from benchmark.core.errors import UserError
from benchmark.faipep.result_urls import MOST_NESTING, translate
from benchmark.results.query.form import Query
from tests.benchmark.faipep.tools import row


def rule(column, operator, value):
    return {
        "id": column,
        "field": column,
        "type": "string",
        "input": "text",
        "operator": operator,
        "value": value,
    }


def group(*rules, condition="AND"):
    return {"condition": condition, "rules": list(rules)}


def link(*rules, condition="AND", **more):
    return {"filters": json.dumps(group(*rules, condition=condition) | {"valid": True}), **more}


def form(*columns, **choices):
    named = [
        {"name": f"{name.replace('_', '-')}-dropdown", "value": value}
        for name, value in choices.items()
    ]
    return json.dumps([{"name": "columns", "value": column} for column in columns] + named)


def query_of(parameters):
    return Query.parse(parse_qs(translate(parameters)))


@pytest.fixture
def shown(pep):
    """The medians of the rows that a link leads to."""
    pep.report_rows(
        row(values=[10], control_values=[11], unit="us", net_name="Alpha-net", platform="phone"),
        row("ID_0_Conv_y", values=[20], unit="us", net_name="Alpha-net", platform="phone"),
        row(
            values=[30],
            unit="us",
            net_name="beta",
            user_identifier="8",
            numbers={"time": 1_800_000_000},
        ),
    )
    return lambda parameters: sorted(
        result["p50"] for result in pep.get(f"results?{translate(parameters)}")["results"]
    )


@pytest.mark.parametrize(
    ("column", "operator", "value", "medians"),
    [
        ("user_identifier", "equal", "7", [10, 20]),
        ("p50", "less", 20, [10]),
        ("p50", "less_or_equal", "20", [10, 20]),
        ("p50", "greater", 20, [30]),
        ("time", "greater_or_equal", 1_800_000_000, [30]),
        ("mean", "between", [20, 30], [20, 30]),
        ("model", "begins_with", "alpha", [10, 20]),
        ("net_name", "contains", "ET", [10, 20, 30]),
        ("platform", "ends_with", "ONE", [10, 20]),
        ("model", "contains", "%' or \"", []),
    ],
)
def test_every_operator_and_its_negation_select_the_same_rows(
    shown, column, operator, value, medians
):
    assert shown(link(rule(column, operator, value))) == medians
    assert shown(link(rule(column, f"not_{operator}", value))) == sorted(
        {10, 20, 30} - set(medians)
    )


def test_groups_nest(shown):
    inner = group(rule("type", "equal", "NET"), rule("p50", "less", 15))
    assert shown(link(inner, rule("model", "equal", "beta"), group(), condition="OR")) == [10, 30]


def test_with_no_valid_filter_whole_models_are_shown(shown):
    assert (
        shown({"filters": '{"condition": "AND", "rules": [{}]}'})
        == shown({"selection_form": "[]"})
        == [10, 30]
    )


def test_controls_are_shown_once_a_link_names_them(shown):
    assert shown({"selection_form": form("p50", "control_p50", "diff_p50")}) == [10, 11, 30]
    assert shown(link(rule("control_p50", "greater", 10))) == [11]


def test_the_columns_the_order_and_the_chart_carry_over():
    bars = query_of(
        {
            "selection_form": form(
                "net_name", "p90", "values", graph_type="bar-graph", rank_column="p10"
            )
        }
    )
    assert (bars.columns, bars.chart, bars.stat, bars.sort) == (
        ("time", "model", "p90"),
        "bars",
        "p10",
        "-p10",
    )
    lines = query_of(
        {"selection_form": form("type", "mean", graph_type="line-graph"), "sort": "platform"}
    )
    assert (lines.chart, lines.stat, lines.sort) == ("history", "mean", "device")


def test_our_own_links_are_left_alone():
    assert translate({"sort": "-p10", "user_identifier": "7"}) is None


def test_nesting_works_up_to_its_limit():
    nested = rule("control_p50", "less", 1)
    for depth in range(MOST_NESTING - 1):
        nested = group(nested, rule("id", "equal", depth), condition="AND" if depth % 2 else "OR")
    assert query_of(link(nested, rule("id", "equal", 9), condition="OR")).where
    with pytest.raises(UserError, match=f"nested {MOST_NESTING} deep"):
        translate(link(group(nested)))


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        (link(rule("batch__job__plan", "contains", "x")), "not a column"),
        (link(rule("type", "regex", "x")), "not an operator"),
        (link(rule("p50", "between", 1)), "two"),
        (link(rule("diff_p50", "greater", 1)), "ailab compare"),
        (link(sort="-series__digest"), "not a column"),
        ({"selection_form": form("password")}, "not a column"),
        ({"filters": '{"condition": "AND", "rul'}, "cut short"),
        ({"filters": '{"rules": [' * 5000}, "damaged"),
    ],
)
def test_a_link_that_cannot_be_followed_says_why(parameters, cause):
    with pytest.raises(UserError, match=cause):
        translate(parameters)


def test_the_page_opens_such_a_link(pep, shown):
    parameters = link(rule("model", "equal", "beta"), selection_form=form("net_name", "p50"))
    page = pep.client.get(
        f"/benchmark/visualize?{urlencode(parameters)}", follow=True, **pep.login(None)
    )
    rows = page.content.decode().partition("<tbody")[2].partition("</tbody>")[0]
    assert "beta" in rows and "Alpha-net" not in rows
