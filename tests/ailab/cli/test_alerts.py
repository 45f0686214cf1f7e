"""Alerts and noise reports, with a real server, its periodic tasks and a real agent."""

import pytest

from ailab import Revision
from tests.rig.lab import wait_for, write_spec

PRINT = (
    r'echo "PyTorchObserver {\"metric\": \"latency\", '
    r'\"unit\": \"us\", \"value\": $value}"'
)


def test_a_slow_commit_is_confirmed_by_its_stored_build(lab, tmp_path):
    spec, program = write_spec(tmp_path, "sh {program}", name="alerted"), tmp_path / "bench.sh"
    for number, value in enumerate((100, 101, 99, 100, 102, 150)):
        program.write_text(f"value={value}\n{PRINT}\n")
        lab.client.run(spec, program=program, commit=f"commit-{number}")
    (alert,) = wait_for(
        lambda: [
            alert
            for alert in lab.client.alerts()
            if alert.cause == "code" and "alerted" in alert.title
        ]
    )
    assert "latency +50.0% (100 us → 150 us) at commit-5" in alert.title
    assert (
        "The code changed. The A/B of the stored builds says slower: latency +47.1%"
        in lab.ailab("alerts").stdout
    )
    assert "Acknowledged by" in lab.ailab("alerts", "acknowledge", alert.id).stdout


def test_a_slow_model_file_is_alerted_on_and_confirmed_as_a_program_is(lab, tmp_path):
    model = {"files": {"weights": "weights.txt"}}
    spec = write_spec(
        tmp_path, f"value=$(head -n 1 {{files.weights}}); {PRINT}", name="retrained", model=model
    )
    for number, value in enumerate((100, 101, 99, 100, 102, 150)):
        (tmp_path / "weights.txt").write_text(f"{value}\nday {number}\n")
        revision = Revision(commit=f"model-{number}", branch="training")
        lab.client.wait(lab.client.submit(spec, revision=revision))

    def confirmed():
        return [
            alert
            for alert in lab.client.alerts()
            if alert.cause == "code" and "retrained" in alert.title
        ]

    (alert,) = wait_for(confirmed)
    assert alert.detail.startswith(
        "The model file changed. The A/B of the stored builds says slower"
    )
    shown = lab.ailab("alerts").stdout
    assert "Branch: training. Last good commit: model-4." in shown
    assert f"Comparison: {lab.url}/benchmark/compare?job={alert.confirmation}" in shown
    sides = lab.client.results(job=alert.confirmation, metric="latency")
    assert {(result.commit, result.p50) for result in sides} == {("model-4", 102), ("model-5", 150)}


def test_calibration_stores_a_devices_noise_and_flags_its_drift(lab, tmp_path):
    level = tmp_path / "level"
    spec = write_spec(tmp_path, f"value=$(($(cat {level}) + {{INDEX}} % 2)); {PRINT}")
    level.write_text("100")
    (first,) = lab.json("devices", "calibrate", spec, "--pairs", 6)["devices"]
    assert (first["launches"], first["typical"], first["drift"]) == (12, 100.5, None)
    assert 0.004 < first["noise"] < 0.006
    level.write_text("120")
    assert (
        "+19.9% (drifted)" in lab.ailab("devices", "calibrate", spec, "--pairs", 6, status=1).stdout
    )
    assert "drifted +19.9%" in lab.ailab("devices").stdout


@pytest.mark.parametrize(("swing", "noisy"), [(1, False), (200, True)])
def test_calibration_says_when_a_device_is_too_noisy(lab, tmp_path, swing, noisy):
    # One launch of every other pair is slow: what both sides of a pair share would cancel out.
    count = f"echo >> {tmp_path}/launches; n=$(wc -l < {tmp_path}/launches)"
    spec = write_spec(
        tmp_path,
        f"{count}; value=$((100 + (n % 4 == 0) * {swing})); {PRINT}",
        name=f"swings-{swing}",
    )
    assert ("this noisy" in lab.ailab("devices", "calibrate", spec, "--pairs", 6).stderr) == noisy
