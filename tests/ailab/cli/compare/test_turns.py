import json
import shutil
import subprocess
import sys
from itertools import pairwise
from pathlib import Path
from statistics import fmean

import pytest

from ailab import plan_comparison, run_local
from ailab.examples import FOLDER
from lab_agent.execution.comparison import rehearsal
from tests.rig.needs import need
from tests.rig.onnx_models import FLOAT, encoder, node, save, tensor
from tests.rig.scripted import write_program, write_spec, write_turn_taker

LOCAL = ("compare", "spec.json", "--control", "old", "--treatment", "new", "--local")
TURNS = {"command": "{program}", "take_turns": True, "iter": 20}


def sides(control=1000, treatment=1100, test=None, **options):
    write_spec("spec.json", TURNS | (test or {}))
    write_turn_taker("old", control)
    write_turn_taker("new", treatment, **options)


def samples(job, side, metric="latency"):
    (result,) = (
        result
        for result in job["results"]
        if (result["side"], result["metric"], result["scope"]) == (side, metric, "net")
    )
    return result["values"]


def test_both_launches_stay_alive_and_a_coin_orders_each_round(ailab, tmp_path):
    write_spec("spec.json", TURNS)
    for name in ("old", "new"):
        write_turn_taker(name, each_turn=f'echo "{name} $$ $count $PWD" >> {tmp_path}/turns')
    shown = ailab(*LOCAL, "--max-pairs", 8, "--seed", 1).out
    names, pids, counts, folders = zip(
        *map(str.split, Path("turns").read_text().splitlines()), strict=True
    )
    assert "took turns" in shown and "same" in shown
    assert len(set(pids)) == 16 and counts[::2] == counts[1::2]
    assert sum(int(count) - 1 for count in counts) == 16 * 20 and {"4", "5"} <= set(counts)
    assert all(first != second for first, second in zip(names[::2], names[1::2], strict=True))
    assert 0.25 <= fmean(first != second for first, second in pairwise(names[::2])) <= 0.75
    # Neither side keeps one folder, whose name would then be part of what is compared.
    assert len({folder for name, folder in zip(names, folders, strict=True) if name == "old"}) == 2


def test_the_first_iteration_of_a_turn_is_a_warm_up(ailab):
    sides(treatment="step == 0 ? 9000 : 1000")
    found = ailab(*LOCAL, "--json").json
    assert (found["comparisons"][0]["verdict"], found["comparisons"][0]["turns"]) == ("same", True)
    assert samples(found["jobs"][0], "treatment") == [1000] * 200
    assert set(samples(found["jobs"][0], "treatment", "warmup_time")) == {9000}


def test_a_rehearsal_that_met_a_busy_spell_makes_only_the_first_pair_short(ailab):
    write_spec("spec.json", {"command": "{program}", "take_turns": True})
    for name in ("old", "new"):
        write_turn_taker(
            name, "level", before=f"level=${{AILAB_TURNS:+8000}}; : ${{level:=90000}} {name}"
        )
    [job] = ailab(*LOCAL, "--max-pairs", 3, "--json", status=4).json["jobs"]
    assert job["results"][0]["launches"] == [10, 60, 60]


def test_noise_that_both_sides_meet_cancels(ailab):
    burst = "(run / 9 % 2 * 2 + 1) * 10"
    sides(f"{burst} * 100", f"{burst} * 103")
    primary = ailab(*LOCAL, "--json", status=1).json["comparisons"][0]
    assert (primary["low"], primary["high"]) == pytest.approx((0.03, 0.03), abs=1e-3)


@pytest.mark.parametrize("take_turns", [True, False])
@pytest.mark.parametrize("phase", [0, 3])
def test_a_slowdown_of_one_iteration_in_five_is_not_called_same(ailab, take_turns, phase):
    sides(treatment=f"run % 5 == {phase} ? 1500 : 1000", test={"take_turns": take_turns})
    primary = ailab(*LOCAL, "--json", status=1).json["comparisons"][0]
    assert (
        primary["change"] == pytest.approx(0.1, abs=0.01) and "mean of each five" in primary["note"]
    )
    ailab(*LOCAL, "--max-pairs", 8, status=4)


def test_each_side_has_its_own_peak_memory(ailab):
    sides(before="hold=$(head -c 30000000 /dev/zero | tr '\\0' x)")
    found = ailab(*LOCAL, "--max-pairs", 8, "--json", status=1).json
    control, treatment = (
        min(samples(found["jobs"][0], side, "peak_memory")) for side in ("control", "treatment")
    )
    assert control < 15e6 and treatment > 30e6
    assert "larger" in ailab(*LOCAL, "--max-pairs", 8, status=1).out


@pytest.mark.parametrize(
    ("test", "cause"),
    [
        ({"take_turns": None}, "the program is not known to wait for its turn"),
        ({"take_turns": False}, "take_turns is off"),
        ({"energy": "rapl"}, "a meter cannot tell their energy apart"),
        (
            {"command": "", "commands": ["true", "{program}"]},
            "a launch is more than one try of one command",
        ),
    ],
)
def test_launches_that_cannot_take_turns_go_one_after_the_other_and_say_why(ailab, test, cause):
    sides(test=test)
    assert f"one after the other, since {cause}" in ailab(*LOCAL, "--max-pairs", 8, status=1).out


def test_a_program_that_ignores_its_turns_is_launched_apart(ailab):
    write_spec("spec.json", TURNS | {"command": "{program} {INDEX}"})
    write_program("old", 1000)
    write_program("new", 1100)
    assert "since the program ended without waiting for its turns" in ailab(*LOCAL, status=1).out


def test_sides_that_do_not_fit_in_memory_together_are_launched_apart(ailab, monkeypatch):
    monkeypatch.setattr(rehearsal, "_MEMORY_LIMITS", "echo 'MemAvailable: 9000 kB'")
    sides()
    assert (
        "since the two do not fit in memory together"
        in ailab(*LOCAL, "--max-pairs", 8, status=1).out
    )


def test_sides_that_cannot_start_beside_each_other_are_launched_apart(ailab, tmp_path):
    write_spec("spec.json", TURNS)
    for name, level in (("old", 1000), ("new", 1100)):
        write_turn_taker(name, level, before=f"exec 9>{tmp_path}/port; flock -n 9 || exit 5")
    assert (
        "since one did not start beside the other" in ailab(*LOCAL, "--max-pairs", 8, status=1).out
    )


def test_a_crash_in_a_turn_names_its_side(ailab):
    sides(each_turn='[ "$run" -lt 10 ] || kill -SEGV $$')
    [job] = ailab(*LOCAL, "--json", status=2).json["jobs"]
    assert "The treatment failed in pair 1: new crashed with SIGSEGV" in job["error"]
    assert job["outcome"]["cells"][0]["side"] == "treatment"


def test_a_side_that_hangs_in_its_turn_is_named_and_ended(ailab):
    sides(test={"timeout": 1.5}, each_turn="echo stuck; sleep 600")
    [job] = ailab(*LOCAL, "--json", status=2).json["jobs"]
    assert (job["status"], job["outcome"]["cells"][0]["side"]) == ("TIMEOUT", "treatment")
    assert "stuck" in job["error"]


@pytest.mark.parametrize("platform", ["android", "ssh"])
def test_phones_and_boards_take_turns(ailab, rack, platform):
    sides()
    config = rack.board().config() if platform == "ssh" else rack.phone() and None
    work = plan_comparison("spec.json", control="old", treatment="new", max_pairs=8)
    (job,) = run_local(work, platform=platform, config=config).jobs
    primary, *others = job.outcome.comparisons
    assert (primary.verdict, primary.turns, primary.change) == ("slower", True, pytest.approx(0.1))
    assert "peak_memory" in {other.metric for other in others}


def test_a_built_in_runner_takes_turns_on_a_board(ailab, rack):
    encoder("a.onnx"), encoder("b.onnx", note="again")
    work = plan_comparison(control="a.onnx", treatment="b.onnx", max_pairs=1, settings={"iter": 10})
    (job,) = run_local(work, platform="ssh", config=rack.board().config(python=sys.executable)).jobs
    assert job.outcome.comparisons[0].turns
    assert [result.num_runs for result in job.results if result.metric == "latency"] == [10, 10]


def test_a_profile_that_is_full_after_one_turn_still_gives_both_sides_operators(ailab):
    nodes = [node("Sin", [f"t{step}"], [f"t{step + 1}"], f"n{step}") for step in range(8000)]
    save("m.onnx", nodes, [tensor("t0", FLOAT, [4])], [tensor("t8000", FLOAT, [4])])
    model = {"format": "onnx", "files": {"model": "m.onnx"}}
    Path("spec.json").write_text(
        json.dumps(
            {
                "model": {"name": "m", **model},
                "tests": [{"iter": 20, "budget": {"n7 latency": {"p50": "1 s"}}}],
            }
        )
    )
    (job,) = run_local(
        plan_comparison("spec.json", treatment_settings={"threads": 1}, max_pairs=1)
    ).jobs
    counts = [result.num_runs for result in job.results if result.type == "n7"]
    assert len(counts) == 2 and 0 < counts[0] == counts[1] < 5


def test_the_example_in_python_takes_turns(ailab):
    settings = ("--control-set", "terms=2000", "--treatment-set", "terms=40000", "--set", "iter=10")
    shown = ailab(
        "compare", FOLDER / "take_turns.yaml", *settings, "--local", "--max-pairs", 8, status=1
    ).out
    assert "took turns" in shown


def test_the_example_in_c_takes_turns(ailab):
    need(shutil.which("cc"), "there is no C compiler")
    for name, terms in (("old", 20_000), ("new", 400_000)):
        flags = ["-O2", "-Wall", "-Werror", f"-DTERMS={terms}"]
        subprocess.run(["cc", *flags, FOLDER / "take_turns.c", "-lm", "-o", name], check=True)
    arguments = (
        "compare",
        FOLDER / "take_turns.yaml",
        *LOCAL[2:],
        "--set",
        "iter=10",
        "--max-pairs",
        8,
    )
    assert "took turns" in ailab(*arguments, status=1).out
