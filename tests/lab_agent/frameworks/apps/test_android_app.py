"""On a real adbd with mksh and toybox.

am, pm, run-as and logcat are stand-ins, and an "APK" is a shell script.
"""

import json
import os
import subprocess

import pytest

from ailab.examples import FOLDER
from lab_agent.deadline import Deadline
from tests.lab_agent.frameworks.runs import STANDINS, run, write_spec
from tests.rig.lab import AILAB, SAMPLE
from tests.rig.namespace import wait_until
from tests.rig.rack import open_rack

MINIBENCH = "org.pytorch.minibench"
RECORD = {
    "benchmarkModel": {"name": "mv3", "backend": "xnnpack", "quantization": "fp32"},
    "deviceInfo": {"device": "rig", "arch": "Rig", "os": "Android 14"},
    "metric": "avg_inference_latency(ms)",
    "actualValue": 12.5,
    "targetValue": 0,
}
ASLEEP = {"wakefulness": "Asleep", "keyguard": "true", "timeout": "30000"}
WITH_FILE = {
    "app": {
        "package": "com.example.benchmark",
        "activity": ".BenchmarkActivity",
        "result_file": "files/out",
    }
}


@pytest.fixture(scope="module")
def plugged(tmp_path_factory):
    with open_rack(tmp_path_factory.mktemp("rack")) as rack:
        phone = rack.phone()
        for name in ("am", "pm", "run-as", "logcat"):
            phone.tool(name, (STANDINS / name).read_text())
        for name in ("input", "wm", "settings", "dumpsys"):
            phone.tool(name, (STANDINS / "screen").read_text())
        yield phone


@pytest.fixture
def phone(plugged):
    plugged.write("data/calls", "")
    plugged.write("log", "")
    for name, value in ASLEEP.items():
        plugged.write(f"data/screen/{name}", f"{value}\n")
    (plugged.root / "data/screen/secure").unlink(missing_ok=True)
    return plugged


def screen(phone):
    return {name: (phone.root / "data/screen" / name).read_text().strip() for name in ASLEEP}


def apk(folder, script, package="com.example.benchmark", marks="# debuggable"):
    (folder / "app.apk").write_text(
        f"# package: {package}\n# activity: .BenchmarkActivity\n{marks}\n{script}\n"
    )
    return folder / "app.apk"


def app_has_stopped(phone):
    return wait_until(lambda: not any("base.apk" in line for line in phone.programs()))


def test_executorchs_app_is_installed_once_and_its_result_file_is_read(tmp_path, phone):
    (tmp_path / "m.pte").write_text("program")
    script = 'echo "$@" $(cat "$3"/*.pte) >given; '
    script += f"echo '{json.dumps([RECORD])}' >files/benchmark_results.json"
    program = apk(tmp_path, f"{script}; sleep 60; true", MINIBENCH)
    example = FOLDER / "executorch_android.yaml"
    done = run(
        tmp_path,
        example,
        program,
        platform="android",
        MODEL=tmp_path / "m.pte",
        launches=2,
        pin="0",
        prompt="Once upon",
    )
    assert "cores" not in done.batch.conditions
    assert "an app is started by Android" in done.batch.conditions["pinning_note"]
    assert done.net["latency"].values == [12_500, 12_500]
    assert len(done.net["peak_memory"].values) == 2
    given = (phone.root / f"data/data/{MINIBENCH}/given").read_text()
    assert given.endswith(
        " --es prompt Once upon --ei num_iter 50 --ei num_warm_up_iter 10 program\n"
    )
    assert (phone.root / "data/calls").read_text().count("pm install") == 1
    assert app_has_stopped(phone)


def test_a_fai_pep_app_gets_its_arguments_as_json_and_reports_to_logcat(tmp_path, phone):
    (tmp_path / "m.ptl").write_text("program")
    sample = 'PyTorchObserver {"type": "NET", "metric": "latency", "unit": "ms", "value": 4}'
    log = 'log() { echo "$EPOCHREALTIME 01-02 03:04:05.678 10123 $$ $$ I app: $1" >>/log; }'
    program = apk(tmp_path, f"{log}; log '{sample}'; log '{sample}'; log BENCHMARK_DONE")
    phone.write(
        "log", f"1000000000.0 01-01 00:00:00.000 10123 7 7 I app: {sample} BENCHMARK_DONE\n"
    )
    more = r"""--fast --title='say "hi" \ there' --last"""
    example = FOLDER / "android_app.yaml"
    done = run(
        tmp_path, example, program, platform="android", MODEL=tmp_path / "m.ptl", command_args=more
    )
    assert done.net["latency"].values == [4000, 4000]
    given = json.loads((phone.root / "data/local/tmp/benchmark.json").read_text())
    assert given.pop("model").endswith("/model.ptl")
    assert given == {"iter": "20", "fast": "true", "title": r'say "hi" \ there', "last": "true"}


def test_an_app_whose_name_sounds_like_a_failure_is_started(tmp_path, phone):
    package = "com.example.exceptional"
    spec = write_spec(tmp_path, {"app": WITH_FILE["app"] | {"package": package}})
    program = apk(tmp_path, f"echo '{json.dumps([RECORD])}' >files/out", package)
    assert (
        run(tmp_path, spec, program, platform="android").net["latency"].statistics().mean == 12_500
    )


def test_an_app_that_hangs_is_stopped(tmp_path, phone):
    spec = write_spec(tmp_path, WITH_FILE, timeout=2)
    run(tmp_path, spec, apk(tmp_path, "sleep 60; true"), platform="android", status="TIMEOUT")
    assert app_has_stopped(phone)


def test_the_next_agent_stops_the_app_of_one_that_died(tmp_path, phone):
    spec, program = write_spec(tmp_path, WITH_FILE), apk(tmp_path, "sleep 60; true")
    command = [
        *AILAB,
        "run",
        spec,
        "--program",
        program,
        "--local",
        "--platform",
        "android",
        "--out",
        tmp_path,
    ]
    with subprocess.Popen(command, env=os.environ | {"AILAB_HOME": str(tmp_path)}) as died:
        try:
            wait_until(lambda: any(": >started" in line for line in phone.programs()), 60)
        finally:
            died.kill()
    phone.device().clear(Deadline(30))
    assert app_has_stopped(phone)
    assert screen(phone) == ASLEEP


def test_an_app_runs_with_the_screen_held_on_and_the_screen_is_put_back(tmp_path, phone):
    script = f"cat /data/screen/* >seen; echo '{json.dumps([RECORD])}' >files/out"
    run(tmp_path, write_spec(tmp_path, WITH_FILE), apk(tmp_path, script), platform="android")
    seen = (phone.root / "data/data/com.example.benchmark/seen").read_text()
    assert seen.split() == ["false", "2147483647", "Awake"]
    assert screen(phone) == ASLEEP


def test_nothing_is_stored_from_a_locked_phone_or_one_whose_screen_went_off(tmp_path, phone):
    spec = write_spec(tmp_path, WITH_FILE)
    script = f"echo Dozing >/data/screen/wakefulness; echo '{json.dumps([RECORD])}' >files/out"
    dark = run(tmp_path, spec, apk(tmp_path, script), platform="android", status="FAILED")
    assert "Its screen does not stay on" in dark.error
    phone.write("data/screen/secure", "")
    locked = run(tmp_path, spec, apk(tmp_path, script), platform="android", status="FAILED")
    assert "Its screen is locked" in locked.error
    assert (dark.batches, locked.batches, screen(phone)) == ([], [], ASLEEP)


def test_an_app_that_a_specs_own_command_starts_is_woken_measured_and_stopped(tmp_path, phone):
    holding = "held=$(head -c 30000000 /dev/zero | tr '\\0' x); : >files/holds; sleep 60; true"
    commands = [
        "pm install -t {program}; am start -S -W -n com.example.own/.BenchmarkActivity",
        "until [ -e /data/data/com.example.own/files/holds ]; do sleep 0.05; done",
        f"grep -q Awake /data/screen/wakefulness && {SAMPLE}",
    ]
    program = apk(tmp_path, holding, "com.example.own")
    done = run(tmp_path, write_spec(tmp_path, {}, commands=commands), program, platform="android")
    assert done.net["peak_memory"].values[0] > 30e6
    assert app_has_stopped(phone)


@pytest.mark.parametrize(
    ("app", "activity", "said"),
    [
        (
            {"package": ""},
            ".BenchmarkActivity",
            "cannot be installed: Failure [INSTALL_PARSE_FAILED_NOT_APK",
        ),
        (
            {"package": "com.example.other"},
            ".BenchmarkActivity",
            "is not the package com.example.benchmark",
        ),
        ({"marks": ""}, ".BenchmarkActivity", "must be debuggable"),
        ({"marks": "# debuggable\n# not exported"}, ".BenchmarkActivity", "not exported from uid"),
        ({}, ".Missing", "cannot be started: "),
        ({}, ".BenchmarkActivity", "ended before it wrote files/out"),
    ],
)
def test_what_stops_an_app_is_one_line(tmp_path, phone, app, activity, said):
    spec = write_spec(tmp_path, {"app": WITH_FILE["app"] | {"activity": activity}})
    error = run(
        tmp_path, spec, apk(tmp_path, "exit 1", **app), platform="android", status="USER_ERROR"
    ).error
    assert said in error
    assert "\n" not in error
