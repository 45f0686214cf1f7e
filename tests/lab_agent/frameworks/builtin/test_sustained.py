"""`duration` with each built-in runner."""

from importlib.util import find_spec

import pytest

from ailab import plan_comparison, run_local
from ailab.examples import FOLDER, onnx_model
from benchmark.core import limits
from tests.lab_agent.frameworks.native.models import save_tflite
from tests.lab_agent.frameworks.runs import run
from tests.rig.heat import heating
from tests.rig.needs import need

CLASSIFIER = FOLDER / "classifier.onnx"
FIGURES = {"best_latency", "sustained_latency", "sustained_ratio", "time_to_throttle"}
CAFFE = """
input: "x" input_shape { dim: [1, 3] }
layer { name: "relu" type: "ReLU" bottom: "x" top: "y" }
"""


def tiny_model(folder, runtime):
    if runtime == "litert":
        tensors = [{"name": name, "shape": [1, 3]} for name in "xy"]
        return save_tflite(folder / "m.tflite", [("TANH", [0], 1)], tensors)
    if runtime == "caffe":
        need(find_spec("cv2"), "the extra caffe is not installed")
        (folder / "m.prototxt").write_text(CAFFE)
        return folder / "m.prototxt"
    return CLASSIFIER


@pytest.mark.parametrize("runtime", ["onnxruntime", "litert", "caffe"])
def test_a_runner_loads_once_and_runs_to_the_end_with_few_samples(tmp_path, monkeypatch, runtime):
    monkeypatch.setattr(limits, "SUSTAINED_SAMPLES", 100)
    done = run(tmp_path, tiny_model(tmp_path, runtime), duration="1s", iter=3, threads=1)
    assert done.net.keys() >= FIGURES
    assert len(done.net["load_time"].values) == 1
    assert len(done.net["latency"].values) == 100
    assert done.net["latency"].params["duration"] == "1s"
    assert not done.operators

    timeline = done.batch.timeline
    spans = {span.name: span for span in timeline.spans}
    assert spans["Launch"].length > 1e6
    (speed,) = [curve for curve in timeline.curves if curve.metric == "latency"]
    assert spans["Timed runs"].start <= speed.times[0] < speed.times[-1] <= spans["Timed runs"].end
    assert min(speed.values) <= done.net["best_latency"].values[0] <= max(speed.values)


def test_a_phone_that_gets_hot_and_slow_shows_both_at_one_time(tmp_path, phone):
    with heating(phone.machine, after_seconds=0.7, speed=0.1):
        model = onnx_model("squeezenet")
        done = run(tmp_path, model, **phone.where, duration="6s", threads=1)
    assert done.net["sustained_ratio"].values[0] < 0.5
    assert done.net["time_to_throttle"].values[0] < 5e6
    assert "Waiting" not in done.log

    timeline = done.batch.timeline
    curves = {curve.metric: curve for curve in timeline.curves}
    temperature = curves["temperature"]
    assert (temperature.values[0], *temperature.values[-2:]) == (35, 80, 80)
    assert (curves["clock"].values[0], *curves["clock"].values[-2:]) == (3000, 300, 300)
    seen_hot = temperature.times[temperature.values.index(80)]
    assert timeline.throttled_at < seen_hot + 0.5e6 + timeline.uncertainty


def test_the_sides_of_a_comparison_each_have_the_device_to_themselves(tmp_path):
    sides = {"control_settings": {"threads": 1}, "treatment_settings": {"threads": 2}}
    work = plan_comparison(CLASSIFIER, settings={"duration": "1s"}, max_pairs=1, **sides)
    (job,) = run_local(work).jobs
    assert job.status == "DONE", job.error
    assert {comparison.metric for comparison in job.outcome.comparisons} >= FIGURES
    assert not any(result.conditions.get("turns") for result in job.results)
