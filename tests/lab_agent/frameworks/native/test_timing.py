import os
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path

import numpy as np
import psutil
import pytest

from tests.lab_agent.frameworks.native.launches import start_taking_turns, take_turn
from tests.lab_agent.frameworks.native.models import IMAGE, ROWS, chain, convolution, save_tflite
from tests.rig.needs import need
from tests.rig.onnx_models import FLOAT, INT64, node, products, save, tensor

SQUARE = np.ones((128, 256), np.float32)


@pytest.fixture
def model(tmp_path):
    return convolution(tmp_path / "m.onnx")


@contextmanager
def taking_turns(runner, model, *flags, **given):
    command = runner.command(model, *flags, **given)
    with start_taking_turns(command, runner.folder, runner.env) as process:
        yield process
    assert process.returncode == 0


def physical_cores():
    siblings = set()
    for processor in os.sched_getaffinity(0):
        topology = Path(f"/sys/devices/system/cpu/cpu{processor}/topology")
        siblings.add((topology / "thread_siblings_list").read_text())
    return len(siblings)


def two_threaded(runtime, folder):
    """A model that is large enough for a second thread, and its input."""
    if runtime == "onnxruntime":
        return products(folder / "m.onnx", 2), SQUARE
    tensors = [{"name": name, "shape": list(SQUARE.shape)} for name in "xy"]
    return save_tflite(folder / "m.tflite", [("TANH", [0], 1)], tensors), SQUARE


def test_the_phases_and_every_run_are_reported_apart(runner, model):
    report = runner.report(model, "--warmup", 2, "--runs", 300, "--later-load", inputs=[IMAGE])
    assert (len(report["warmup"]), len(report["latency"])) == (2, 300)
    assert min(report["latency"]) > 0
    phases = report["phases"]
    timed = [name for name, phase in phases.items() if "time" in phase]
    assert timed == ["library", "first_load", "first_inference", "later_load"]
    assert phases["first_inference"]["time"] == report["warmup"][0]
    assert "later_load" not in runner.report(model, inputs=[IMAGE])["phases"]


def test_memory_is_the_runtimes_and_shows_in_the_phase_that_takes_it(shipped, tmp_path):
    nodes = [node("ConstantOfShape", ["shape"], ["y"])]
    ends = [tensor("shape", INT64, [1])], [tensor("y", FLOAT, [None])]
    model = save(tmp_path / "m.onnx", nodes, *ends)
    phases = shipped.report(model, "--runs", 5, inputs=[np.int64([10**7])])["phases"]
    peaks = {name: phase["peak"] / 10**6 for name, phase in phases.items()}
    # Nothing of the test's own process, which started it.
    assert peaks["start"] < 5
    assert peaks["first_inference"] - peaks["first_load"] == pytest.approx(40, abs=8)
    # No run's output outlives the next.
    assert peaks["steady"] - peaks["first_inference"] < 8


def test_the_seconds_end_the_runs_early_but_not_before_the_fewest(runner, model):
    flags = ["--runs", 10**6, "--seconds", 1e-9, "--fewest-runs", 7]
    assert len(runner.report(model, *flags, inputs=[IMAGE])["latency"]) == 7


def test_a_duration_keeps_a_sample_of_the_runs_from_all_over_it(runner, model):
    flags = ["--duration", 0.3, "--runs", 20, "--warmup", 2]
    report = runner.report(model, *flags, inputs=[IMAGE])
    assert len(report["latency"]) == min(20, report["runs"])
    warm = report["starts"][1]
    end = report["phases"]["steady"]["end"]
    assert end - warm > 300_000
    runs = sorted(zip(report["starts"][2:], report["latency"], strict=True))
    # Each start has kept its own run's time, so none reaches into the next.
    for (start, length), (following, _) in pairwise([*runs, (end, 0)]):
        assert warm < start < start + length <= following + 0.01
    assert runs[-1][0] > warm + sum(length for _, length in runs)


def test_a_profile_in_the_runtimes_memory_ends_at_its_limit(shipped, model):
    flags = ["--profile", "profile.json", "--profile-memory", 3 * 10**6, "--runs", 10**5]
    report = shipped.report(model, *flags, "--warmup", 1, inputs=[IMAGE])
    assert 10 < len(report["latency"]) < 10**4
    phases = report["phases"]
    assert phases["steady"]["peak"] - phases["first_inference"]["peak"] < 6 * 10**6


def test_a_pinned_launch_has_a_thread_for_each_of_its_cores(runner, model):
    need(os.cpu_count() > 1, "there is only one processor")
    runner.program = ["taskset", "-c", min(os.sched_getaffinity(0)), *runner.program]
    assert runner.report(model, "--describe")["threads"] == 1
    assert runner.report(model, "--describe", "--threads", 3)["threads"] == 3


def test_turns_make_the_runs_that_they_ask_for_after_one_for_loading(runner, model):
    with taking_turns(runner, model, "--warmup", 1, "--runs", 50, inputs=[IMAGE]) as process:
        for runs in (0, 3, 12):
            take_turn(process, runs)
        assert Path(f"/proc/{process.pid}/oom_score_adj").read_text() == "1000\n"
    report = runner.read_report()
    assert (len(report["warmup"]), len(report["latency"])) == (1, 15)


def test_the_model_is_not_touched_before_the_first_turn(runner, tmp_path):
    model = tmp_path / "m.tflite"
    with taking_turns(runner, model, inputs=[ROWS]):
        pass
    assert not (tmp_path / "report.json").exists()
    with taking_turns(runner, model, inputs=[ROWS]) as process:
        chain(model, "ABS")
        take_turn(process, 0)
    assert runner.read_report()["latency"] == []


def test_turns_are_still_answered_once_the_profile_is_full(runner, tmp_path):
    flags = ["--profile", "profile.jsonl", "--profile-memory", 1]
    model = chain(tmp_path / "m.tflite", "ABS")
    with taking_turns(runner, model, *flags, inputs=[ROWS]) as process:
        for runs in (0, 5, 5):
            take_turn(process, runs)
    assert len(runner.read_report()["latency"]) == 2


@pytest.mark.parametrize("runtime", ["onnxruntime", "litert"])
def test_in_turns_each_thread_has_a_core_and_none_spins_on(runner, tmp_path, runtime):
    if physical_cores() < 2:
        pytest.skip("there is only one core")
    model, given = two_threaded(runtime, tmp_path)
    with taking_turns(runner, model, "--threads", 2, "--warmup", 1, inputs=[given]) as process:
        take_turn(process, 0)
        threads = [thread.id for thread in psutil.Process(process.pid).threads()]
        first, second = (os.sched_getaffinity(thread) for thread in threads)
        assert len(first) == len(second) == 1
        assert first != second
        for _ in range(10):
            take_turn(process, 2)
            assert psutil.Process(threads[1]).status() == psutil.STATUS_SLEEPING


def test_more_threads_than_cores_are_left_unbound(runner, model):
    threads = physical_cores() + 1
    with taking_turns(runner, model, "--threads", threads, inputs=[IMAGE]) as process:
        take_turn(process, 0)
        assert os.sched_getaffinity(process.pid) == os.sched_getaffinity(0)
