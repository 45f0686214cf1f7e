"""The native runner and the real libraries, on an adbd phone and an sshd board with no Python."""

import shutil
import struct
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from ailab import plan_comparison, run_local
from ailab.client import local
from ailab.examples import FOLDER
from benchmark.graphs.placing import place
from benchmark.graphs.readers import read_graph
from benchmark.graphs.timing import Timing
from lab_agent.devices.remote import device as remote
from lab_agent.runtimes.installed import installed
from tests.lab_agent.frameworks.native import launches
from tests.lab_agent.frameworks.runs import run, write_spec
from tests.rig.namespace import wait_until
from tests.rig.needs import android_files, need
from tests.rig.onnx_decoders import decoder
from tests.rig.onnx_models import products
from tests.rig.plain_decoder import PROMPT, plain_tokens
from tests.rig.releases import Repository, shared_library
from tests.rig.tflite_models import branches_tflite, relu_tflite

CLASSIFIER = FOLDER / "classifier.onnx"
QUICK = {"iter": 3, "warmup": 1, "threads": 1}
# All that the runner sees of a release that is older than the oldest that it takes.
OLD_LIBRARY = """
static const char *version(void) { return "1.8.1"; }
static const void *api(unsigned wanted) { return 0; }
static const void *base[] = {api, version};
const void *OrtGetApiBase(void) { return base; }
"""
# In the place of a chip maker's library. It only shows that LiteRT has found it.
NPU_PLUGIN = """
#include <stdio.h>
__attribute__((constructor)) static void found(void) { fputs("ERROR: Acme is off\\n", stderr); }
"""
GREP = 'exec /adb/bin/toybox grep "$@"'


@pytest.fixture
def pushed(monkeypatch):
    """The names of the files whose bytes go to a device."""
    names = []
    plan_staging = remote.plan_staging

    def noting(*arguments):
        staging = plan_staging(*arguments)
        names.extend(file.name.rpartition("/")[2] for file in staging.sent)
        return staging

    monkeypatch.setattr(remote, "plan_staging", noting)
    return names


def nodes_with_times(done, graph):
    timings = [Timing(name=found.type, op_type=found.op_type, time=1) for found in done.operators]
    return [graph.nodes[index].name for index in place(graph, timings).nodes if index is not None]


def is_running(machine):
    return any(line.startswith("_runner/ailab-runner") for line in machine.programs())


def test_an_onnx_model_gives_its_operators_and_its_answers_and_is_pushed_once(
    tmp_path, device, pushed
):
    products(tmp_path / "m.onnx", 2, rows=300, size=300)
    # The weights are the identity.
    np.save(tmp_path / "x.npy", np.random.default_rng(0).random((300, 300), np.float32))
    model = {"format": "onnx", "files": {"model": "m.onnx"}}
    spec = write_spec(tmp_path, model, input_files=["x.npy"], golden={"y": "x.npy"}, **QUICK)
    done = run(tmp_path, spec, **device.where)
    assert len(done.net["latency"].values) == 3
    assert done.net["max_abs_error"].values == [0]
    graph = read_graph(done.artifact("graph.onnx"), "onnx")
    assert nodes_with_times(done, graph) == ["product0", "product1"]
    conditions = done.batch.conditions
    assert conditions["runtime"] == f"onnxruntime {installed('onnxruntime').version}"
    assert (conditions["runner"], conditions["compute_units"]) == ("native", "2 operators on cpu")

    large = {"m.onnx", "input0.bin", "libonnxruntime.so"}
    assert sorted(name for name in pushed if name in large) == sorted(large)
    assert "x.npy" not in pushed
    pushed.clear()
    run(tmp_path, spec, **device.where, operators=False)
    assert "ailab-runner" in pushed
    assert not large.intersection(pushed)


def test_a_tflite_model_gives_its_operators_and_its_answers(tmp_path, device):
    path = branches_tflite(tmp_path / "m.tflite")
    # Each value is 256 products of 256 * 0.25 with 256 * sigmoid(0.25).
    np.save(tmp_path / "y.npy", np.full((256, 4), 256**3 * 0.25 / (1 + np.exp(-0.25))))
    model = {"format": "tflite", "files": {"graph": "m.tflite"}}
    spec = write_spec(tmp_path, model, golden={"y": "y.npy"}, **QUICK)
    done = run(tmp_path, spec, **device.where, **{"input.x": 0.25})
    assert done.net["max_abs_error"].values[0] < 256**3 * 1e-5
    nodes = nodes_with_times(done, read_graph(path, "tflite"))
    assert nodes == ["first", "large", "reversed", "small", "y"]
    assert done.batch.conditions["runtime"] == f"litert {installed('litert').version}"


def test_two_models_take_turns(tmp_path, device):
    control = products(tmp_path / "one.onnx", 1)
    treatment = products(tmp_path / "eight.onnx", 8)
    settings = {"iter": 10, "threads": 1, "operators": False}
    work = plan_comparison(control=control, treatment=treatment, max_pairs=2, settings=settings)
    (job,) = run_local(work, **device.where).jobs
    primary = job.outcome.comparisons[0]
    assert primary.turns and primary.change > 1
    assert primary.outputs.max_abs_error == 0
    assert [result.num_runs for result in job.results if result.metric == "latency"] == [20, 20]


@pytest.mark.parametrize(("fault", "status"), [("cancel", "KILLED"), ("unplug", "FAILED")])
def test_a_cancel_or_an_unplug_ends_the_run_with_no_number(
    tmp_path, monkeypatch, device, fault, status
):
    stops = []
    run_job = local.run_job

    def noting(*arguments, **options):
        stops.append(arguments[-1])
        return run_job(*arguments, **options)

    monkeypatch.setattr(local, "run_job", noting)
    model = products(tmp_path / "m.onnx", 8)
    settings = {"iter": 10**6, "threads": 1, "timeout": 60, "status": status}
    with ThreadPoolExecutor() as pool:
        running = pool.submit(run, tmp_path, model, **device.where, **settings)
        wait_until(lambda: is_running(device.machine))
        if fault == "cancel":
            stops[0].set()
        else:
            device.machine.unplug()
        assert not running.result().batches
    if fault == "cancel":
        assert not is_running(device.machine)


def test_a_labs_phone_runs_a_bare_model_from_the_command(rack, own_lab, wheels):
    rack.phone("Pixel")
    (own_lab.home / "runtimes").mkdir(parents=True)
    for wheel in wheels:
        (own_lab.home / "runtimes" / wheel.name).symlink_to(wheel)
    own_lab.start_server()
    own_lab.start_agent("agent", "--platform", "android")
    shown = own_lab.ailab("run", CLASSIFIER, "--devices", "Pixel*").stdout
    assert "classifier on Pixel-14-34: DONE" in shown
    assert "2 operators on cpu" in shown and "softmax" in shown


def test_each_failure_is_one_clear_line(tmp_path, phone):
    def error(model, **settings):
        done = run(tmp_path, model, **phone.where, status="USER_ERROR", **settings)
        assert "\n" not in done.error
        assert not done.batches
        return done.error

    (tmp_path / "corrupt.ort").write_bytes(struct.pack("<I4s", 10**6, b"ORTM") + bytes(100))
    assert "ONNX Runtime cannot load corrupt.ort" in error(tmp_path / "corrupt.ort")
    assert "Abacus" in error(relu_tflite(tmp_path / "m.tflite", "Abacus"))
    library = tmp_path / "libonnxruntime.so"
    library.write_bytes(shared_library("arm64"))
    said = error(CLASSIFIER, runtime_library=library)
    assert "libonnxruntime.so is built for arm64, but the device runs Linux x86_64" in said


def test_a_library_that_is_too_old_is_one_line(tmp_path, phone):
    need(shutil.which("cc"), "there is no C compiler")
    library = tmp_path / "libonnxruntime.so"
    command = ["cc", "-shared", "-fPIC", "-x", "c", "-", "-o", library]
    subprocess.run(command, input=OLD_LIBRARY, text=True, check=True)
    done = run(tmp_path, CLASSIFIER, **phone.where, status="USER_ERROR", runtime_library=library)
    assert "is ONNX Runtime 1.8.1. The built-in runner needs 1.12" in done.error
    assert "\n" not in done.error


def test_a_model_or_an_input_that_is_larger_than_the_memory_is_not_pushed(tmp_path, phone, pushed):
    phone.machine.tool("grep", '[ "$1" = MemTotal ] && exec echo MemTotal: 200 kB\n' + GREP)
    model = products(tmp_path / "m.onnx", 1)
    error = run(tmp_path, model, **phone.where, status="USER_ERROR").error
    assert "The model takes 262.3 kB, and Rig-14-34 has only 204.8 kB of memory" in error
    error = run(tmp_path, CLASSIFIER, **phone.where, status="USER_ERROR", batch=10**11).error
    assert "they take more than the device's 204.8 kB of memory" in error
    assert not pushed


def test_a_phone_with_androids_own_linker_is_given_the_build_for_android(tmp_path, phone):
    phone.machine.write("system/bin/linker64", "")
    error = run(tmp_path, CLASSIFIER, **phone.where, status="USER_ERROR").error
    assert "onnxruntime-android" in error


def test_the_build_for_android_runs_an_aars_library_through_adb(tmp_path, monkeypatch, rack):
    files = android_files("x86_64")
    phone = rack.phone()
    shutil.copytree(files / "system", phone.root / "system", dirs_exist_ok=True)
    members = {"jni/x86_64/libonnxruntime.so": (files / "libonnxruntime.so").read_bytes()}
    products(tmp_path / "m.onnx", 2, rows=300, size=300)
    np.save(tmp_path / "x.npy", np.random.default_rng(0).random((300, 300), np.float32))
    model = {"format": "onnx", "files": {"model": "m.onnx"}}
    spec = write_spec(tmp_path, model, input_files=["x.npy"], golden={"y": "x.npy"}, **QUICK)

    with Repository(tmp_path / "served") as repository:
        repository.publish_aar("onnxruntime-android", installed("onnxruntime").version, members)
        monkeypatch.setenv("AILAB_MAVEN_CENTRAL", repository.env["AILAB_MAVEN_CENTRAL"])
        done = run(tmp_path, spec, platform="android")
    assert "The runtime's library is from onnxruntime-android-" in done.log
    assert done.net["max_abs_error"].values == [0]
    assert [operator.type for operator in done.operators] == ["product0", "product1"]

    work = plan_comparison(spec, max_pairs=2, control_settings={"threads": "2"})
    (job,) = run_local(work, platform="android").jobs
    assert job.outcome.comparisons[0].turns


@pytest.mark.parametrize("on_host", [True, False])
def test_litert_finds_a_chip_makers_library_among_the_models(tmp_path, phone, on_host):
    need(shutil.which("gcc"), "gcc is not installed")
    plugin = launches.shared_library(tmp_path / "libLiteRtCompilerPlugin_Acme.so", NPU_PLUGIN)
    relu_tflite(tmp_path / "m.tflite")
    model = {"format": "tflite", "files": {"graph": "m.tflite"}}
    spec = write_spec(tmp_path, model | {"libraries": [plugin.name]}, **QUICK)
    where = {} if on_host else phone.where
    assert run(tmp_path, spec, **where).batch.conditions["compute_units"] == "1 operator on cpu"
    done = run(tmp_path, spec, **where, status="USER_ERROR", accelerator="npu")
    assert "Acme is off" in done.log
    assert "The npu took no operator" in done.error


def test_a_decoder_generates_the_tokens_of_a_plain_loop(tmp_path, device):
    decoder(tmp_path / "m.onnx")
    np.save(tmp_path / "prompt.npy", [PROMPT])
    np.save(tmp_path / "tokens.npy", [plain_tokens(PROMPT, 21)])
    model = {"format": "onnx", "files": {"model": "m.onnx"}}
    test = {"input_files": ["prompt.npy"], "golden": {"tokens": "tokens.npy"}, **QUICK}
    done = run(tmp_path, write_spec(tmp_path, model, generated_tokens=20, **test), **device.where)
    assert done.net["max_abs_error"].values == [0]
    assert len(done.net["time_between_tokens"].values) == 60
    assert {found.identifier for found in done.operators} == {"m/prefill", "m/decoding"}
