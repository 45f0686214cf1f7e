import re
from pathlib import Path

from ailab.examples import FOLDER
from tests.rig.scripted import report, write_spec


def latencies(job):
    return {
        tuple(result["params"].values()): result["p50"]
        for result in job["results"]
        if result["metric"] == "latency"
    }


def test_each_cell_has_its_own_results_and_a_row_by_parameter(ailab):
    matrix = {"matrix": {"batch": [2, 3], "size": [10, 100]}, "exclude": [{"batch": 3, "size": 10}]}
    write_spec("spec.json", {"command": report("$(({batch} * {size}))"), **matrix})
    [job] = ailab("run", "spec.json", "--local", "--json").json["jobs"]
    assert latencies(job) == {(2, 10): 20, (2, 100): 200, (3, 100): 300}
    shown = ailab("run", "spec.json", "--local").out
    assert re.search(r"^batch +size +Metric", shown, re.M) and re.search(
        r"^3 +100 +latency +300 us", shown, re.M
    )


def test_a_cell_that_hangs_or_fails_loses_no_other(ailab):
    command = "case {timeout} in 0.2) sleep 600;; 61) exit 3;; esac; " + report(5)
    write_spec("spec.json", {"command": command, "matrix": {"timeout": [60, 0.2, 61, 62]}})
    [job] = ailab("run", "spec.json", "--local", "--json", status=2).json["jobs"]
    assert [cell["status"] for cell in job["outcome"]["cells"]] == [
        "DONE",
        "TIMEOUT",
        "USER_ERROR",
        "DONE",
    ]
    assert (job["status"], latencies(job)) == ("TIMEOUT", {(60,): 5, (62,): 5})


def test_a_runaway_product_is_refused(ailab):
    write_spec("spec.json", {"matrix": {key: list(range(100)) for key in "abcde"}})
    assert (
        "10,000,000,000 cells, past the limit of 1,000" in ailab("check", "spec.json", status=2).err
    )


def test_the_matrix_example_runs_every_metric(ailab):
    pinned = ("--set", "batch=16", "--set", "outputs=128")
    [job] = ailab("run", FOLDER / "eval_metrics.yaml", "--local", *pinned, "--json").json["jobs"]
    assert [metric for metric, *_ in latencies(job)] == [
        "accuracy",
        "top_5_accuracy",
        "cross_entropy",
        "mse",
    ]


def test_the_comparison_example_runs_both_sides(ailab):
    arguments = (
        "--local",
        "--treatment-set",
        "dtype=float64",
        "--max-pairs",
        1,
        "--set",
        "iter=5",
        "--json",
    )
    primary = ailab("compare", FOLDER / "softmax.yaml", *arguments, status=4).json["comparisons"][0]
    assert primary["metric"] == "latency" and primary["control"] > 0 and primary["treatment"] > 0


def test_a_broken_budget_fails_the_command_and_its_summaries(ailab):
    write_spec(
        "spec.json",
        {"command": report(25, unit="ms"), "budget": {"latency": {"p50": "20 ms", "p99": "1 s"}}},
    )
    shown = ailab(
        "run", "spec.json", "--local", "--markdown", "out/a.md", "--junit", "out/a.xml", status=1
    ).out
    assert re.search(r"p50 +25 ms +at most 20 ms +broken", shown)
    assert "1 of 2 budgets broken" in Path("out/a.md").read_text()
    assert 'tests="3" failures="1"' in Path("out/a.xml").read_text()


def test_a_budget_that_matches_nothing_is_an_error_that_no_excuse_covers(ailab):
    test = {
        "command": report(1),
        "budget": {"energy": {"p50": "1 J"}},
        "expected_failures": [{"reason": "any"}],
    }
    write_spec("spec.json", test)
    [job] = ailab("run", "spec.json", "--local", "--json", status=2).json["jobs"]
    assert (
        job["status"] == "USER_ERROR"
        and "budget.energy.p50 matches no result" in job["error"]
        and job["results"]
    )


def test_check_refuses_a_bad_budget_by_its_field(ailab):
    write_spec("spec.json", {"budget": {"latency": {"p50": "20 MB"}}})
    assert "spec.json: tests[0].budget.latency.p50: " in ailab("check", "spec.json", status=2).err


def test_expected_failures_pass_with_their_reason_only_where_they_apply(ailab):
    test = {
        "command": "[ {ms} != 0 ] && " + report("{ms}", unit="ms"),
        "matrix": {"ms": [0, 5, 50]},
        "budget": {"latency": {"p50": "20 ms"}},
        "expected_failures": [{"reason": "driver bug", "devices": "host", "commits": "abc123"}],
    }
    write_spec("spec.json", test)
    shown = ailab("run", "spec.json", "--local", "--commit", "abc1234def").out
    assert "net (ms=0) ended as USER_ERROR, as expected: driver bug" in shown
    assert "net (ms=5): It was expected to fail, but did not" in shown
    assert "broken, as expected: driver bug" in shown
    ailab("run", "spec.json", "--local", "--commit", "fed4321", status=2)
