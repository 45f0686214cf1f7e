import json
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

from ailab import plan_comparison, run_local
from tests.rig.scripted import report, write_program, write_spec

SIDES = ("compare", "spec.json", "--control", "old", "--treatment", "new")
LOCAL = (*SIDES, "--local")


def sides(control, treatment, *tests, **options):
    write_spec("spec.json", *tests)
    write_program("old", control, **options)
    write_program("new", treatment, seed=1, **options)


def test_a_slower_program_fails_with_its_change_and_both_sides_samples(ailab):
    sides(1000, 1100)
    found = ailab(*LOCAL, "--json", status=1).json
    [job], [primary, memory] = found["jobs"], found["comparisons"]
    assert {"user_identifier", "result_url"} <= found.keys() and job["status"] == "DONE"
    expected = {
        "identifier": "net",
        "device": job["device"],
        "metric": "latency",
        "verdict": "slower",
        "pairs": 10,
    }
    assert expected.items() <= primary.items()
    assert 0.08 < primary["low"] < primary["change"] < primary["high"] < 0.12
    assert (memory["metric"], memory["primary"]) == ("peak_memory", False)
    stored = {
        result["side"]: result["values"]
        for result in job["results"]
        if result["metric"] == "latency"
    }
    assert stored == {
        side: [pair[side] for pair in primary["samples"]] for side in ("control", "treatment")
    }


def test_the_recorded_seed_orders_the_launches_and_the_sides_look_alike(ailab, tmp_path):
    write_spec()
    for name, side in (("old", "control"), ("a-much-longer-name", "treatment")):
        write_program(name, then=f'echo "{side} $0 $PWD" >> {tmp_path}/launches')
    arguments = (*LOCAL, "--treatment", "a-much-longer-name", "--max-pairs", 8, "--json")
    primary = ailab(*arguments, "--seed", 7).json["comparisons"][0]
    order, places = zip(
        *(line.split(" ", 1) for line in Path("launches").read_text().splitlines()), strict=True
    )
    assert list(order[::2]) == [pair["first"] for pair in primary["samples"]]
    assert all(first != second for first, second in zip(order[::2], order[1::2], strict=True))
    assert (primary["verdict"], len(set(order[::2])), len(set(places))) == ("same", 2, 1)
    assert (
        ailab(*arguments, "--seed", primary["seed"]).json["comparisons"][0]["samples"]
        == primary["samples"]
    )


@pytest.mark.parametrize(("margin", "verdict"), [(5, "slower"), (20, "same")])
def test_a_margin_is_in_percent_in_python_as_on_the_command_line(ailab, margin, verdict):
    sides(1000, 1100)
    (job,) = run_local(
        plan_comparison("spec.json", control="old", treatment="new", margin=margin)
    ).jobs
    assert (job.outcome.comparisons[0].verdict, job.outcome.comparisons[0].margin) == (
        verdict,
        margin / 100,
    )


def test_noise_ends_inconclusive_with_what_would_settle_it(ailab):
    sides(1000, 1000, noise=0.05)
    shown = ailab(*LOCAL, "--max-pairs", 15, status=4).out
    assert "inconclusive" in shown and "pairs would settle it (--max-pairs " in shown


def test_too_few_pairs_say_so(ailab):
    sides(1000, 9000)
    shown = ailab(*LOCAL, "--max-pairs", 2, status=4)
    assert "--max-pairs 2 is too few for any verdict: it takes at least 8" in shown.err
    assert "No verdict is possible with 2 pairs" in shown.out


def test_only_the_primary_metric_gates_in_its_own_direction(ailab):
    write_spec("spec.json", {"primary_metric": "tokens_per_second"})
    write_program("old", 1000, then=report(10, "tokens_per_second", "1/s"))
    write_program("new", 2000, then=report(20, "tokens_per_second", "1/s"))
    found = ailab(*LOCAL, "--json").json["comparisons"]
    assert [(comparison["metric"], comparison["verdict"]) for comparison in found[:2]] == [
        ("tokens_per_second", "faster"),
        ("latency", "slower"),
    ]
    assert "Other metrics, which do not gate" in ailab(*LOCAL, "--metric", "latency", status=1).out
    assert 'Did you mean "latency"?' in ailab(*LOCAL, "--metric", "latancy", status=2).err


def test_settings_are_compared_cell_by_cell_and_the_cells_share_the_error(ailab):
    write_spec(
        "spec.json",
        {"command": report("$((1000 + {load} * {threads}))"), "matrix": {"load": [0, 100]}},
    )
    settings = ("--control-set", "threads=1", "--treatment-set", "threads=4")
    found = ailab("compare", "spec.json", *settings, "--local", "--json", status=1).json[
        "comparisons"
    ]
    assert [
        (comparison["params"], comparison["verdict"], comparison["pairs"], comparison["confidence"])
        for comparison in found[:2]
    ] == [
        ({"load": 0}, "same", 11, 0.999),
        ({"load": 100}, "slower", 11, 0.999),
    ]


def test_a_file_replaces_the_model_where_the_spec_runs_no_program(ailab):
    Path("small.bin").write_text("1" * 100)
    Path("large.bin").write_text("1" * 150)
    model = {"files": {"weights": {"location": "weights.bin", "md5": "0" * 32}}}
    write_spec("spec.json", {"command": report("$(wc -c < weights.bin)")}, model=model)
    found = ailab(
        *LOCAL, "--control", "small.bin", "--treatment", "large.bin", "--json", status=1
    ).json
    assert found["comparisons"][0]["change"] == pytest.approx(0.5)


def test_a_refusal_by_a_command_on_the_host_names_its_side(ailab):
    refusal = {"commands": ["echo 'ailab error: There is no data.'; exit 1"]}
    sides(1000, 1000, {"command": "{program}", "preprocess": refusal})
    [job] = ailab(*LOCAL, "--seed", 7, "--json", status=2).json["jobs"]
    assert job["status"] == "USER_ERROR"
    side = job["outcome"]["cells"][0]["side"]
    assert f"The {side} failed in pair 1: There is no data." in job["error"]


def test_a_crash_is_a_result_that_names_its_side_and_keeps_the_samples(ailab):
    sides(1000, 1000)
    write_program("new", then='[ "$launch" -lt 3 ] || kill -SEGV $$')
    found = ailab(*LOCAL, "--json", status=2).json
    [job] = found["jobs"]
    assert "The treatment failed in pair 4: new crashed with SIGSEGV" in job["error"]
    assert (job["status"], job["outcome"]["cells"][0]["side"], found["comparisons"]) == (
        "USER_ERROR",
        "treatment",
        [],
    )
    assert [
        result["num_runs"]
        for result in job["results"]
        if (result["side"], result["metric"]) == ("treatment", "latency")
    ] == [3]


def test_a_side_that_stops_reporting_the_primary_metric_is_an_error(ailab):
    sides(1000, 1000)
    write_program("old", metric="load_time")
    assert "A launch of the control did not report latency" in ailab(*LOCAL, status=2).err


@pytest.mark.parametrize(("unfit", "dropped"), [("-eq 2", [3]), ("-ge 0", [1, 2])])
def test_whole_pairs_are_dropped_and_recorded_while_the_device_is_unfit(ailab, unfit, dropped):
    sides(1000, 1000)
    note = json.dumps({"condition": "unsettled_note", "value": "too hot"})
    write_program("old", then=f"[ $launch {unfit} ] && echo 'PyTorchObserver {note}'; true")
    found = ailab(*LOCAL, "--max-pairs", 8, "--json").json
    assert found["comparisons"][0]["dropped"] == [
        {"number": number, "reason": "too hot"} for number in dropped
    ]
    assert {result["num_runs"] for result in found["jobs"][0]["results"]} == {8}


def test_operators_that_a_program_prints_explain_its_change(ailab):
    write_spec()
    for name, conv in (("old", 400), ("new", 900)):
        write_program(
            name, 600 + conv, then=f"{report(conv, type='conv')}; {report(600, type='pool')}"
        )
    shown = ailab(*LOCAL, status=1).out
    assert "that changed, of 2 in 10 pairs" in shown and "+500 us" in shown and "pool" not in shown


def write_network(path, kernel):
    """Three convolutions, of which the second has this kernel."""
    sizes = {"first": 1, "planted": kernel, "last": 1}
    nodes, weights = [], []
    for source, (name, size) in zip(["image", *sizes], sizes.items(), strict=False):
        weights.append(
            numpy_helper.from_array(np.full((16, 16, size, size), 0.01, np.float32), f"{name}_w")
        )
        nodes.append(
            helper.make_node("Conv", [source, f"{name}_w"], [name], name=name, pads=[size // 2] * 4)
        )
    ends = [
        [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [1, 16, 48, 48])]
        for name in ("image", "last")
    ]
    graph = helper.make_graph(nodes, "network", *ends, weights)
    onnx.save(
        helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)]), path
    )


def test_a_slowdown_planted_in_one_operator_of_an_onnx_model_is_named(ailab):
    write_network("a.onnx", kernel=1)
    write_network("b.onnx", kernel=21)
    quick = ("--max-pairs", 8, "--set", "iter=5", "--set", "warmup=1", "--set", "threads=1")
    found = ailab(
        "compare",
        "--control",
        "a.onnx",
        "--treatment",
        "b.onnx",
        "--local",
        *quick,
        "--json",
        status=1,
    ).json
    operators = found["comparisons"][0]["operators"]
    assert operators["pairs"] == 8 and "planted" in operators["changed"][0]["name"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("compare", "spec.json"), "Say what differs"),
        (("compare", "--control", "old", "--treatment", "new"), "name the spec that runs it"),
        ((*SIDES, "--treatment", "missing"), "missing does not exist"),
        ((*SIDES, "--control", ""), "is empty"),
        ((*SIDES, "--treatment-set", "thread=2"), 'Nothing in the spec uses the setting "thread"'),
        ((*SIDES, "--treatment-set", "batch=2"), "the control has 2 and the treatment 1"),
        ((*SIDES, "--margin", "nan"), "as a percentage"),
        ((*SIDES, "--junit", "old/report.xml"), "not a folder that you can write to"),
        ((*SIDES, "--stored"), "--stored runs nothing"),
        (("compare", "fixed.json", "--treatment", "new"), "so new would not be used"),
    ],
)
def test_a_mistake_is_named_before_anything_runs(ailab, arguments, message):
    sides(1, 1, {"matrix": {"batch": [1, 2]}})
    write_spec("fixed.json", {"command": report(1)})
    err = ailab(*arguments, "--local", status=2).err
    assert message in err and "RUNNING" not in err


def test_a_comparison_on_the_server_is_stored_and_is_not_run_again_under_its_name(ailab, on_server):
    sides(1000, 1100, {"budget": {"latency": {"p50": "1.05 ms"}}})
    arguments = (*SIDES, "--devices", "host", "--id", "pull-request-7", "--json")
    first = ailab(*arguments, status=1).json
    assert (
        first["comparisons"][0]["verdict"] == "slower"
        and first["jobs"][0]["outcome"]["budgets"][0]["broken"]
    )
    assert {result["side"] for result in first["jobs"][0]["results"]} == {"control", "treatment"}
    again = ailab(*arguments, status=1).json
    assert [job["id"] for job in again["jobs"]] == [first["jobs"][0]["id"]]
    shown = ailab(
        *arguments[:-1], "--markdown", "summary.md", "--junit", "report.xml", status=1
    ).out
    texts = (shown, Path("summary.md").read_text(), Path("report.xml").read_text())
    assert all("These are stored numbers, from 2" in text for text in texts)
    assert "slower" in ailab("follow", "pull-request-7", status=1).out


def test_stored_runs_are_compared_and_marked_as_not_interleaved(ailab, on_server):
    sides(1000, 1100, {"launches": 5})
    for name in ("old", "new"):
        ailab("run", "spec.json", "--program", name, "--devices", "host", "--id", f"stored-{name}")
    arguments = ("compare", "--stored", "--control", "stored-old", "--treatment")
    shown = ailab(*arguments, "stored-new", "--markdown", "summary.md", status=1).out
    assert (
        "slower" in shown
        and "not interleaved" in shown
        and "not interleaved" in Path("summary.md").read_text()
    )
    assert "slower" in ailab(*arguments, "stored-new", "--devices", "host", status=1).out
    wide = ailab(*arguments, "stored-new", "--margin", "20%", "--max-pairs", "9", "--label", "a=b")
    assert "same" in wide.out
    assert [line for line in wide.err.splitlines() if "no effect" in line] == [
        "Note: --stored runs nothing, so --max-pairs has no effect.",
        "Note: --stored runs nothing, so --label has no effect.",
    ]
    assert "on android" in ailab(*arguments, "stored-new", "--devices", "android", status=2).err
    assert 'under the identifier "stored-nwe"' in ailab(*arguments, "stored-nwe", status=2).err
