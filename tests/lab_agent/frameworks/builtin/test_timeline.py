from itertools import pairwise

import pytest

from ailab.examples import FOLDER, onnx_model
from lab_agent.frameworks.builtin.onnx_events import last_run
from lab_agent.frameworks.builtin.own_times import OperatorEvent
from tests.lab_agent.frameworks.runs import run

# The runtime's profile has whole microseconds, and a timeline tenths of them.
ROUNDING = 2


def test_a_timeline_has_each_phase_run_and_operator_as_it_was_measured(tmp_path):
    done = run(tmp_path, onnx_model("squeezenet"), iter=4, warmup=2, threads=1, launches=2)
    timeline = done.batch.timeline
    lanes = timeline.lanes()
    assert [span.name for span in lanes["Launches"]] == ["Launch", "Profiled launch"]
    phases = ["Start runtime", "Load", "Warm-up", "Timed runs"]
    assert [span.name for span in lanes["Phases"]] == [*phases, "Load again", *phases]

    def last_launch(metric, count):
        return pytest.approx(done.net[metric].values[-count:], abs=ROUNDING)

    assert [lanes["Phases"][1].length] == last_launch("load_time", 1)
    assert [span.length for span in lanes["Runs"][:2]] == last_launch("warmup_time", 2)
    assert [span.length for span in lanes["Runs"][2:6]] == last_launch("latency", 4)
    last_samples = [operator.values[-1] for operator in done.operators]
    lengths = [span.length for span in lanes["Operators"]]
    assert lengths == pytest.approx(last_samples, abs=ROUNDING)

    for outer, inner in pairwise(lanes.values()):
        for earlier, later in pairwise(inner):
            assert earlier.end <= later.start + ROUNDING
        for span in inner:
            middle = span.start + span.length / 2
            assert any(holder.start <= middle <= holder.end for holder in outer), span

    curves = {curve.metric: curve for curve in timeline.curves}
    assert curves["latency"].values == pytest.approx(done.net["latency"].values[-4:], rel=1e-5)
    steady = done.net["steady_memory"].values[-1]
    assert curves["resident memory"].values[-2] == pytest.approx(steady, rel=1e-5)


def test_a_short_launch_on_a_phone_has_only_the_readings_around_it(tmp_path, phone):
    done = run(tmp_path, FOLDER / "classifier.onnx", **phone.where, operators=False)
    timeline = done.batch.timeline
    (launch,) = timeline.lanes()["Launches"]
    (temperature,) = [curve for curve in timeline.curves if curve.metric == "temperature"]
    before, after = temperature.times
    assert before <= launch.start < launch.end <= after
    assert temperature.values == [35, 35]
    assert 0 < timeline.uncertainty < launch.length / 2


def test_only_the_last_run_of_a_profile_is_read():
    profile = """[
{"name" :"a_kernel_time","ts" :11,"dur" :5},
{"name" :"model_run","ts" :10,"dur" :9},
{"name" :"body_kernel_time","ts" :23,"dur" :2},
{"name" :"loop_kernel_time","ts" :21,"dur" :6},
{"name" :"a "quote"_kernel_time","ts" :27,"dur" :1},
{"name" :"model_run_kernel_time","ts" :28,"dur" :1},
{"name" :"model_run","ts" :20,"dur" :10}
]"""
    assert last_run(profile) == [
        OperatorEvent("loop", 1, 6),
        OperatorEvent("body", 3, 2),
        OperatorEvent("model_run", 8, 1),
    ]
