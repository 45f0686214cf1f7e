"""A gate is green only for what it has shown."""

import re
from pathlib import Path
from types import SimpleNamespace
from xml.etree import ElementTree

import requests

from lab_agent.execution.comparison import pairs
from tests.rig.onnx_models import encoder
from tests.rig.scripted import report, write_program, write_spec

LOCAL = ("compare", "spec.json", "--control", "old", "--treatment", "new", "--local")
SUMMARIES = ("--markdown", "summary.md", "--junit", "report.xml")


def alternating(low, high):
    """The control is steady, and the treatment's launches go back and forth between two values."""
    write_spec()
    write_program("old", 1000, noise=0)
    Path("new").write_text(f"#!/bin/sh\n{report(f'$(($1 % 2 ? {low} : {high}))')}\n")
    Path("new").chmod(0o755)


def junit_states():
    return {
        case.get("name"): case[0].tag for case in ElementTree.parse("report.xml").iter("testcase")
    }


def test_a_slowdown_that_is_not_ruled_out_ends_with_4_and_says_how_to_settle_it(ailab):
    alternating(970, 1040)
    shown = ailab(*LOCAL, "--max-pairs", 10, *SUMMARIES, status=4).out
    assert "A slowdown of 2% is not ruled out, so the gate does not pass" in shown
    assert "pairs would settle it (--max-pairs " in shown
    assert junit_states() == {"net: latency": "failure"}
    assert Path("summary.md").read_text().startswith("## Benchmark: inconclusive (gate not passed)")


def test_undecided_pass_lets_it_through(ailab):
    alternating(970, 1040)
    ailab(*LOCAL, "--max-pairs", 10, "--undecided", "pass", *SUMMARIES)
    assert junit_states() == {"net: latency": "skipped"}
    assert "gate not passed" not in Path("summary.md").read_text()


def test_an_inconclusive_verdict_that_rules_the_slowdown_out_passes(ailab):
    alternating(950, 1010)
    found = ailab(*LOCAL, "--max-pairs", 10, "--json", *SUMMARIES).json
    assert found["comparisons"][0]["verdict"] == "inconclusive"
    assert junit_states() == {"net: latency": "system-out"}


def test_a_rate_is_undecided_while_it_may_have_fallen(ailab):
    write_spec(
        "spec.json",
        {"command": report("$(({INDEX} % 2 ? {low} : {high}))", "tokens_per_second", "1/s")},
    )
    steady = ("compare", "spec.json", "--control-set", "low=1000", "--control-set", "high=1000")
    for low, high, status in ((950, 1010, 4), (990, 1050, 0)):
        own = ("--treatment-set", f"low={low}", "--treatment-set", f"high={high}")
        ailab(*steady, *own, "--local", "--max-pairs", 10, status=status)


def test_a_regression_outranks_what_is_undecided(ailab):
    value = "$(({slow} ? ({test} ? 2000 : {INDEX} % 2 * 100 + 950) : 1000))"
    write_spec("spec.json", {"command": report(value), "matrix": {"test": [0, 1]}})
    sides = ("--control-set", "slow=0", "--treatment-set", "slow=1")
    found = ailab(
        "compare", "spec.json", *sides, "--local", "--max-pairs", 11, "--json", status=1
    ).json
    assert [comparison["verdict"] for comparison in found["comparisons"][:2]] == [
        "inconclusive",
        "slower",
    ]


def test_a_time_budget_ends_a_comparison_and_the_advice_is_a_time(ailab):
    alternating(900, 1100)
    found = ailab(*LOCAL, "--max-time", "0.001s", "--json", *SUMMARIES, status=4).json
    assert found["comparisons"][0]["pairs"] == 1
    assert re.search(r"it takes at least --max-time \d+", Path("summary.md").read_text())


def test_with_no_limit_a_comparison_goes_past_40_pairs_to_its_verdict(ailab):
    write_spec("spec.json", {"command": report("$((1000 + {noisy} * ({INDEX} * 37 % 101 - 50)))")})
    sides = ("--control-set", "noisy=0", "--treatment-set", "noisy=1")
    primary = ailab("compare", "spec.json", *sides, "--local", "--json").json["comparisons"][0]
    assert primary["verdict"] == "same" and primary["pairs"] > 40


def test_a_comparison_ends_before_it_has_more_samples_than_can_be_stored(ailab, monkeypatch):
    monkeypatch.setattr(pairs, "limits", SimpleNamespace(SAMPLES_PER_RESULT=170))
    alternating(800, 1250)
    assert ailab(*LOCAL, "--json", status=4).json["comparisons"][0]["pairs"] == 42


def test_identical_sides_are_the_same_with_no_launch(ailab, tmp_path):
    write_spec()
    for name in ("old", "new"):
        write_program(name, then=f"touch {tmp_path}/launched")
    shown = ailab(*LOCAL, *SUMMARIES).out
    assert "same (identical)" in shown and "same (identical)" in Path("summary.md").read_text()
    [primary] = ailab(*LOCAL, "--json").json["comparisons"]
    assert (primary["verdict"], primary["identical"], primary["pairs"]) == ("same", True, 0)
    assert [primary[f"{side}_build"]["files"][0]["name"] for side in ("control", "treatment")] == [
        "old",
        "new",
    ]
    assert not Path("launched").exists()


def test_identical_sides_are_still_held_to_their_budgets(ailab):
    write_spec("spec.json", {"budget": {"latency": {"p50": "0.5 ms"}}})
    write_program("old"), write_program("new")
    assert "broken" in ailab(*LOCAL, status=1).out


def test_one_build_that_asks_for_its_side_is_compared(ailab):
    write_spec()
    for name in ("old", "new"):
        Path(name).write_text(f"#!/bin/sh\n{report('$((1000 + 500 * AIBENCH_TREATMENT_GROUP))')}\n")
        Path(name).chmod(0o755)
    assert "slower" in ailab(*LOCAL, status=1).out


def suite_of_sizes(**models):
    """Each model's latency is the size of its file, which is given for each side."""
    for folder in ("specs", "before", "after"):
        Path(folder).mkdir()
    for name, sizes in models.items():
        model = {"name": name, "files": {"weights": f"../models/{name}.bin"}}
        write_spec(
            f"specs/{name}.json", {"command": report("$(wc -c < {files.weights})")}, model=model
        )
        for folder, size in zip(("before", "after"), sizes, strict=True):
            if size:
                Path(folder, f"{name}.bin").write_text("1" * size)
    Path("suite.yaml").write_text(
        f"benchmarks: [{', '.join(f'specs/{name}.json' for name in models)}]"
    )


def test_a_suite_takes_its_models_from_two_folders_and_opens_with_the_worst(ailab):
    suite_of_sizes(kept=(100, 100), won=(100, 50), lost=(100, 150), new=(0, 100), absent=(0, 0))
    arguments = ("compare", "suite.yaml", "--control", "before", "--treatment", "after", "--local")
    shown = ailab(*arguments, *SUMMARIES, status=1).out
    first_table = Path("summary.md").read_text().split("\n\n")[2].splitlines()[2:]
    assert [[cell.strip() for cell in row.split("|")[1:4:2]] for row in first_table] == [
        ["lost", "slower"],
        ["won", "faster"],
        ["kept", "same (identical)"],
        ["new", "not compared: only in the treatment"],
        ["absent", "not compared: in neither folder"],
    ]
    assert shown.split()[0] == "Overview"
    assert junit_states()["new"] == "skipped"


def test_one_file_cannot_stand_for_two_models(ailab):
    for name in ("a", "b", "before", "after"):
        Path(name).mkdir()
        Path(name, "weights.bin").write_text(name)
        write_spec(
            f"{name}/spec.json", {"command": report(1)}, model={"files": {"weights": "weights.bin"}}
        )
    Path("suite.yaml").write_text("benchmarks: [a/spec.json, b/spec.json]")
    said = ailab(
        "compare", "suite.yaml", "--control", "before", "--treatment", "after", "--local", status=2
    ).err
    assert "could stand for" in said


def test_two_folders_may_hold_two_builds_of_the_program(ailab):
    write_spec(program="build/bench")
    for folder, level in (("before", 1000), ("after", 1100)):
        Path(folder).mkdir()
        write_program(f"{folder}/bench", level)
    ailab(
        "compare", "spec.json", "--control", "before", "--treatment", "after", "--local", status=1
    )


def test_two_folders_of_bare_models_need_no_suite(ailab):
    for folder in ("before/text", "after/text"):
        Path(folder).mkdir(parents=True)
        encoder(f"{folder}/kept.onnx")
    encoder("before/gone.onnx")
    Path("after/._kept.onnx").write_text("not a model")
    found = ailab(
        "compare", "--control", "before", "--treatment", "after", "--local", "--json"
    ).json
    assert [
        (comparison["net_name"], comparison["identical"]) for comparison in found["comparisons"]
    ] == [("text/kept", True)]
    assert found["unmatched"] == [{"name": "gone.onnx", "side": "control"}]
    Path("after/text/kept.onnx").unlink()
    said = ailab("compare", "--control", "before", "--treatment", "after", "--local", status=2).err
    assert "There is no model to compare" in said


def test_a_file_that_one_folder_lacks_is_not_taken_from_the_spec(ailab):
    Path("weights.bin").write_text("1")
    write_spec(program=str(write_program("bench")), model={"files": {"weights": "weights.bin"}})
    for folder in ("before", "after"):
        Path(folder).mkdir()
        Path(folder, "weights.bin").write_text("1")
    write_program("before/bench")
    arguments = ("compare", "spec.json", "--control", "before", "--treatment", "after", "--local")
    assert "after lacks bench" in ailab(*arguments, status=2).err
    write_program("after/bench", 2000)
    assert "--program would replace" in ailab(*arguments, "--program", "bench", status=2).err


def test_a_stored_treatment_that_failed_in_part_does_not_pass(ailab, on_server):
    write_spec("spec.json", {"launches": 5}, {"command": "{program} 0; {program} 1 broken"})
    write_program("old"), write_program("new", then='[ -z "$broken" ]')
    Path("new").write_text(Path("new").read_text().replace("launch=$1", "launch=$1 broken=$2"))
    for name, status in (("old", 0), ("new", 2)):
        ailab(
            "run",
            "spec.json",
            "--program",
            name,
            "--devices",
            "host",
            "--id",
            f"part-{name}",
            status=status,
        )
    said = ailab(
        "compare", "--stored", "--control", "part-old", "--treatment", "part-new", status=2
    ).err
    assert "results are not whole" in said and "USER_ERROR" in said


def test_the_result_url_of_identical_sides_leads_to_their_verdict(ailab, on_server):
    write_spec(), write_program("old"), write_program("new")
    found = ailab(*LOCAL[:-1], "--devices", "host", "--json").json
    page = requests.get(found["result_url"]).text
    assert "See the verdict" in page and "The two sides are identical" in page
    assert (
        "same (identical)"
        in requests.get(f"{on_server.url}/benchmark/compare?job={found['jobs'][0]['id']}").text
    )
