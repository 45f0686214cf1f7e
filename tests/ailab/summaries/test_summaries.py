from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from ailab.client.verdicts import CompareReport
from ailab.summaries.junit import junit
from ailab.summaries.markdown import markdown
from ailab.summaries.sections import comparison_sections
from benchmark.core.jobs.outcome import CellOutcome, Outcome
from benchmark.core.protocol.client_messages import JobReport, RunReport
from benchmark.core.verdicts.comparison import Comparison, OperatorChange, OperatorFindings

NAMES = [
    "a|b",
    "`x``",
    "<img src=x> & ]]>",
    "[a](b) *c* _d_",
    "@team #1 :tada:",
    "two\n# lines",
    "www.example.org",
]


def comparison(name, verdict, **more):
    numbers = {
        "change": 0.1,
        "low": 0.05,
        "high": 0.2,
        "margin": 0.02,
        "pairs": 10,
        "control": 10,
        "treatment": 11,
    }
    return Comparison(
        identifier=name,
        metric="latency",
        unit="us",
        verdict=verdict,
        **numbers | {"primary": True} | more,
    )


def report(name, status="USER_ERROR", jobs=1):
    operators = OperatorFindings(pairs=10, tested=3, changed=[OperatorChange(name=name, added=1)])
    outcome = Outcome(
        status=status,
        cells=[
            CellOutcome(identifier="crash", status="USER_ERROR", error=f"\x1b[31m{name}"),
            CellOutcome(identifier="known", status="TIMEOUT", expected=name),
        ],
        comparisons=[
            comparison(name, "slower", operators=operators),
            comparison("steady", "same"),
            comparison("noisy", "inconclusive"),
            comparison("other", "slower", primary=False),
        ],
    )
    job = JobReport(
        id=1, name=name, device=name, status=status, error=f"```\n{name}", outcome=outcome
    )
    return CompareReport.of(RunReport(user_identifier="1", result_url=None, jobs=[job] * jobs))


@pytest.mark.parametrize("name", NAMES)
def test_users_text_stays_text_in_markdown(name):
    def tokens(text):
        return MarkdownIt().enable("table").parse(markdown(report(text)))

    assert [token.type for token in tokens(name)] == [token.type for token in tokens("plain")]
    inline = [child for token in tokens(name) for child in token.children or ()]
    assert {child.type for child in inline} == {
        "text",
        "code_inline",
        "strong_open",
        "strong_close",
    }
    assert (
        sum(
            " ".join(name.split()) in child.content
            for child in inline
            if child.type == "code_inline"
        )
        == 8
    )


def test_markdown_leads_with_the_verdicts_and_fits_a_comment():
    assert markdown(report("net", "DONE")).startswith(
        "## Benchmark: 1 slower, 1 inconclusive (gate not passed), 1 same\n"
    )
    assert len(markdown(report("net", jobs=500))) < 65_536


@pytest.mark.parametrize("name", NAMES)
def test_junit_has_a_case_for_each_gate_and_keeps_users_text(name):
    root = ElementTree.fromstring(junit(report(name)).encode())
    assert root.attrib == {
        "name": "ailab",
        "tests": "5",
        "failures": "2",
        "errors": "1",
        "skipped": "1",
    }
    assert [(case.get("name"), case[0].tag) for case in root.iter("testcase")] == [
        ("crash", "error"),
        ("known", "skipped"),
        (f"{name}: latency", "failure"),
        ("steady: latency", "system-out"),
        ("noisy: latency", "failure"),
    ]


def test_junit_shows_a_job_that_the_lab_lost():
    assert (
        ElementTree.fromstring(junit(report("net", "FAILED")).encode())
        .find(".//error")
        .text.startswith("FAILED")
    )


def test_verdicts_with_different_margins_each_show_their_own():
    speed = comparison("speed", "slower")
    accuracy = comparison("accuracy", "slower", margin=0.001)
    table = next(comparison_sections([speed, accuracy]))
    assert (table.caption, table.header[-1]) == ("Verdict", "Margin")
    assert [row[-1] for row in table.rows] == ["2%", "0.1%"]
    assert next(comparison_sections([speed, speed])).caption == "Verdict, at a margin of 2%"
