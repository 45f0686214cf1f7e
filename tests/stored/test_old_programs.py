"""The first release's own client and agent, against today's server."""

import shutil
import subprocess

import pytest

from tests.rig.lab import write_spec
from tests.rig.needs import need
from tests.rig.paths import LOGS, ROOT

FIRST_RELEASE = "47e6d1b"


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    """The setting with which a command runs that release's code."""
    need(shutil.which("git"), "git is not installed")
    archive = subprocess.run(["git", "-C", ROOT, "archive", FIRST_RELEASE], capture_output=True)
    if archive.returncode:
        pytest.skip(f"this checkout's history does not reach {FIRST_RELEASE}")
    folder = tmp_path_factory.mktemp("first-release")
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
    return {"PYTHONPATH": str(folder)}


def test_an_old_client_runs_compares_imports_and_reads(lab, old, tmp_path):
    assert '"prune" is not a command' in lab.ailab("prune", status=2, **old).stderr

    model = ROOT / "ailab/examples/classifier.onnx"
    (job,) = lab.json("run", model, "--id", "old-client", **old)["jobs"]
    assert {result["scope"] for result in job["results"]} >= {"net", "operator"}
    assert "latency" in lab.ailab("results", "old-client", **old).stdout
    assert "DONE" in lab.ailab("jobs", "old-client", **old).stdout
    assert lab.ailab("logs", "old-client", **old).stdout

    sample = 'echo \'PyTorchObserver {"metric": "latency", "unit": "us", "value": {us}}\''
    sides = ["--control-set", "us=10", "--treatment-set", "us=20"]
    compared = lab.json("compare", write_spec(tmp_path, sample), *sides, status=1, **old)
    assert compared["comparisons"][0]["verdict"] == "slower"

    assert lab.json("import", LOGS / "tflite.log", "--device", "old", **old)["count"]
    for command in ("devices", "alerts", "doctor"):
        lab.ailab(command, **old)


def test_an_old_agent_is_told_to_upgrade_in_one_line(own_lab, old):
    own_lab.start_server()
    said = own_lab.ailab("agent", "--platform", "host", status=2, **old).stderr
    assert said.splitlines() == [
        "Error: This agent is older than the server. Upgrade ailab here, and start it again."
    ]
