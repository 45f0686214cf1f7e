"""Prefill and decoding are judged, and held to budgets, each by itself."""

import json
from pathlib import Path

import pytest

from tests.rig.scripted import report, write_program, write_spec

PREFILL = "prefill_tokens_per_second"
DECODING = "tokens_per_second"
COMPARE = ("compare", "spec.json", "--control", "old", "--treatment", "new", "--local")


def write_bench(path, prefill, decoding):
    """Prints llama-bench's records. The launch's number makes the times differ a little."""
    lines = ["#!/bin/sh"]
    for prompt, generated, rate in ((100, 0, prefill), (0, 100, decoding)):
        record = {"n_prompt": prompt, "n_gen": generated, "avg_ts": rate, "samples_ns": ["@"]}
        nanoseconds = f"'$(({int(100e9 / rate)} + $1))'"
        lines.append("echo '" + json.dumps(record).replace('"@"', nanoseconds) + "'")
    Path(path).write_text("\n".join(lines))
    Path(path).chmod(0o755)


def write_runner(path, prefill, decoding):
    """Prints both rates for one test, as ExecuTorch's runner does."""
    decoded = report(decoding, DECODING, "1/s")
    write_program(path, prefill, metric=PREFILL, unit="1/s", then=decoded)


def primaries(document):
    gating = [comparison for comparison in document["comparisons"] if comparison["primary"]]
    return {comparison["metric"]: comparison["verdict"] for comparison in gating}


@pytest.mark.parametrize("write", [write_bench, write_runner])
def test_a_gain_in_decoding_does_not_hide_a_loss_in_prefill(ailab, write):
    write_spec()
    write("old", 1000, 20)
    write("new", 800, 25)
    found = ailab(*COMPARE, "--json", "--markdown", "summary.md", status=1).json
    assert primaries(found) == {PREFILL: "slower", DECODING: "faster"}
    assert Path("summary.md").read_text().startswith("## Benchmark: 1 slower, 1 faster")

    # Each has half of the error that it would have alone.
    alone = ailab(*COMPARE, "--json", "--metric", PREFILL, status=1).json["comparisons"][0]
    shared = found["comparisons"][0]
    assert 1 - shared["confidence"] == pytest.approx((1 - alone["confidence"]) / 2)


@pytest.mark.parametrize("write", [write_bench, write_runner])
def test_stored_runs_are_judged_by_both_rates(ailab, on_server, write):
    write_spec("spec.json", {"launches": 6})
    names = [f"{write.__name__}-{side}" for side in ("old", "new")]
    write(names[0], 1000, 20)
    write(names[1], 800, 25)
    for name in names:
        ailab("run", "spec.json", "--program", name, "--devices", "host", "--id", name)
    sides = ("--control", names[0], "--treatment", names[1])
    found = ailab("compare", "--stored", *sides, "--json", status=1).json
    assert primaries(found) == {PREFILL: "slower", DECODING: "faster"}


def test_a_gate_on_decoding_says_that_it_leaves_the_prompt_out(ailab):
    write_bench("old", 10, 20)
    write_bench("new", 5, 20)
    budget = {DECODING: {"p50": 15}}
    write_spec("spec.json", {"budget": budget, "primary_metric": DECODING})
    shown = ailab(*COMPARE).out
    assert f"holds decoding alone. Add one for {PREFILL}" in shown
    assert f"Name no metric, and {PREFILL} gates too" in shown

    write_spec("spec.json", {"budget": budget | {PREFILL: {"p50": 15}}})
    shown = ailab("run", "spec.json", "--program", "old", "--local", status=1).out
    assert "decoding alone" not in shown
