"""`ailab runtimes`, and the runtime that a run or a comparison is told to use."""

import json
import shutil
from importlib.metadata import version

import pytest

from ailab.planning.plans import check, plan
from benchmark.core.errors import UserError
from lab_agent.deadline import Deadline
from lab_agent.runtimes.installed import installed
from lab_agent.runtimes.library import Target
from lab_agent.runtimes.store import RuntimeStore
from tests.rig.needs import need
from tests.rig.onnx_models import encoder
from tests.rig.releases import Repository, onnxruntime_aar, shared_library, write_zip

QUICK = ["--set", "iter=3", "--set", "operators=false"]


@pytest.fixture
def model(tmp_path):
    encoder(tmp_path / "model.onnx")
    return tmp_path / "model.onnx"


def write_spec(folder, **test):
    model = {"name": "m", "format": "onnx", "files": {"model": "model.onnx"}}
    (folder / "spec.json").write_text(json.dumps({"model": model, "tests": [test]}))
    return folder / "spec.json"


def latency_of(report):
    results = report["jobs"][0]["results"]
    return next(result for result in results if result["metric"] == "latency")


def test_fetch_prepares_a_folder_that_serves_an_offline_agent(own_lab, tmp_path):
    with Repository(tmp_path / "web") as repository:
        own_lab.env |= repository.env
        repository.publish_aar("onnxruntime-android", "1.30.0", onnxruntime_aar())
        repository.publish_wheel("1.30.0")
        # The index has no wheel for x86_64, which does not keep the others back.
        listing = own_lab.json("runtimes", "fetch", "onnxruntime", "--version=1.30.0", status=2)
    assert listing["installed"]["onnxruntime"] == version("onnxruntime")
    assert [archive["name"] for archive in listing["archives"]] == [
        "onnxruntime-1.30.0-cp311-cp311-manylinux_2_28_aarch64.whl",
        "onnxruntime-android-1.30.0.aar",
    ]
    assert "onnxruntime-android-1.30.0.aar" in own_lab.ailab("runtimes").stdout

    shutil.copytree(listing["folder"], tmp_path / "agent/runtimes", copy_function=shutil.copy)
    store = RuntimeStore(tmp_path / "agent")
    for target in (Target("Android", "x86_64"), Target("Linux", "aarch64")):
        assert store.get("onnxruntime", target, Deadline(30), "1.30.0").main.path.is_file()


def test_a_real_older_release_runs_on_the_host(own_lab, model):
    store = RuntimeStore(own_lab.home)
    try:
        store.get("onnxruntime", Target("Linux", "x86_64"), Deadline(200), "1.24.1")
    except UserError as error:
        need(False, str(error))
    report = own_lab.json("run", model, "--local", *QUICK, "--set", "runtime_version=1.24.1")
    latency = latency_of(report)
    assert latency["conditions"]["runtime"] == "onnxruntime 1.24.1"
    assert latency["params"]["runtime_version"] == "1.24.1"


def test_two_builds_of_a_runtime_are_uploaded_compared_and_named(lab, model, tmp_path):
    library = installed("onnxruntime").main
    (tmp_path / "old.so").symlink_to(library.path)
    members = {f"onnxruntime/capi/{library.name}": library.path.read_bytes()}
    write_zip(tmp_path / "new.whl", members)
    report = lab.json(
        *("compare", model, *QUICK, "--max-pairs=2", "--undecided=pass"),
        *("--control-set", f"runtime_library={tmp_path / 'old.so'}"),
        *("--treatment-set", f"runtime_library={tmp_path / 'new.whl'}"),
        *("--markdown", tmp_path / "summary.md"),
    )
    comparison = report["comparisons"][0]
    assert (comparison["pairs"], comparison["identical"]) == (2, False)
    assert comparison["outputs"]["max_abs_error"] == 0
    summary = (tmp_path / "summary.md").read_text()
    assert f"old.so ({library.sha256[:8]}" in summary
    assert "new.whl (" in summary
    assert "runtime_library" not in latency_of(report)["params"]


def test_a_library_for_another_processor_is_one_line(own_lab, model, tmp_path):
    (tmp_path / "phone.so").write_bytes(shared_library("arm64"))
    setting = f"runtime_library={tmp_path / 'phone.so'}"
    report = own_lab.json("run", model, "--local", "--set", setting, status=2)
    assert report["jobs"][0]["error"].endswith(
        "phone.so is built for arm64, but the device runs Linux x86_64. Give a build for that."
    )


def test_a_path_is_relative_to_where_it_was_written(model, tmp_path, monkeypatch):
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(tmp_path / "elsewhere")
    for name in ("a.so", "b.so", "elsewhere/a.so"):
        (tmp_path / name).write_text(name)

    def contents(spec, **settings):
        work = plan(spec, settings=settings)
        hashes = [cell.runtime_library.sha256 for cell in work.plans[0].cells]
        return [work.paths[sha256].read_text() for sha256 in hashes]

    assert contents(write_spec(tmp_path, runtime_library="a.so")) == ["a.so"]
    matrix = write_spec(tmp_path, matrix={"runtime_library": ["a.so", "b.so"]})
    assert contents(matrix) == ["a.so", "b.so"]
    assert contents(matrix, runtime_library="a.so") == ["elsewhere/a.so"]


@pytest.mark.parametrize(
    ("test", "cause"),
    [
        ({"runtime_library": "missing.so"}, "missing.so does not exist"),
        ({"runtime_library": "build"}, "is a folder"),
        ({"runtime_library": "/"}, "should name a library"),
        ({"runtime_library": "model.onnx", "runtime_version": "1.30.0"}, "Keep one"),
        ({"runtime_version": 1.30}, "three numbers"),
    ],
)
def test_a_mistake_is_found_before_the_run(model, tmp_path, test, cause):
    (tmp_path / "build").mkdir()
    with pytest.raises(UserError, match=cause):
        check(write_spec(tmp_path, **test))
