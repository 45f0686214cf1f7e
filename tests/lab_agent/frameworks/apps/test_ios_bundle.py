import threading
import zipfile

import pytest

from ailab.examples import FOLDER
from ailab.planning.plans import plan
from lab_agent.config.schema import RackConfig
from lab_agent.deadline import Deadline
from lab_agent.devices import open_platform
from lab_agent.execution.job import run_job
from lab_agent.launch.file_cache import FileCache
from tests.lab_agent.frameworks.runs import run, standin, write_spec
from tests.rig.iphones import attach_iphones, iphone

PRODUCTS = ("Products/Benchmark.xctestrun", "Products/Release-iphoneos/Benchmark.app/Benchmark")
WITH_MODEL = {"format": "executorch", "files": {"model": "add.pte"}}


@pytest.fixture(autouse=True)
def attached(tmp_path, monkeypatch):
    attach_iphones(monkeypatch, tmp_path, iphone())
    (tmp_path / "add.pte").write_text("program")


def bundle(folder, names=PRODUCTS):
    with zipfile.ZipFile(folder / "Benchmark.zip", "w") as archive:
        for name in names:
            archive.writestr(name, "")
    return folder / "Benchmark.zip"


def test_a_bundle_runs_on_the_phone_that_the_lab_chose(tmp_path):
    attributes = ("Products/._Benchmark.xctestrun", "__MACOSX/Products/._Benchmark.xctestrun")
    done = run(
        tmp_path,
        FOLDER / "executorch_ios.yaml",
        bundle(tmp_path, PRODUCTS + attributes),
        platform="ios",
    )
    assert done.net["latency"].values == pytest.approx([10_000, 11_000, 12_000, 13_000, 14_000])
    assert (done.batch.device, done.batch.framework) == ("D73AP-17.6.1", "executorch")


def test_the_model_is_put_into_the_app_before_it_is_signed(tmp_path):
    codesign = tmp_path / "xcode/codesign"
    codesign.write_text('#!/bin/sh\necho "Signed as $4: $(cat "$5/aatp/data/add.pte")"\n')
    codesign.chmod(0o755)
    spec = write_spec(tmp_path, WITH_MODEL, signing_identity="Apple Development")
    assert (
        "Signed as Apple Development: program"
        in run(tmp_path, spec, bundle(tmp_path), platform="ios").log
    )


def test_a_tests_environment_reaches_the_phone(tmp_path):
    spec = write_spec(tmp_path, WITH_MODEL, env={"UNITS": "all"})
    assert "The test sees UNITS=all" in run(tmp_path, spec, bundle(tmp_path), platform="ios").log


def test_a_bundle_without_a_test_plan_is_refused(tmp_path):
    spec, program = write_spec(tmp_path, WITH_MODEL), bundle(tmp_path, PRODUCTS[1:])
    assert (
        "holds 0 .xctestrun files"
        in run(tmp_path, spec, program, platform="ios", status="USER_ERROR").error
    )
    assert "is for ios" in run(tmp_path, spec, program, status="USER_ERROR").error


def test_an_agent_without_host_commands_runs_a_bundle_and_nothing_else(tmp_path):
    class Recorder:
        log = progress = store = staticmethod(lambda anything: None)

    def error(model, program, **test):
        work = plan(write_spec(tmp_path, model, **test), program=program)
        cache = FileCache(
            tmp_path / "cache", 10**9, lambda sha256, _: iter([work.paths[sha256].read_bytes()])
        )
        return run_job(
            work.plans[0],
            phone,
            tmp_path,
            cache,
            Recorder(),
            threading.Event(),
            host_commands=False,
        ).error

    (phone,) = open_platform("ios", RackConfig(), tmp_path).discover(Deadline(30))
    assert error(WITH_MODEL, bundle(tmp_path)) == ""
    assert "--host-commands" in error(
        WITH_MODEL, bundle(tmp_path), signing_identity="Apple Development"
    )
    assert "--host-commands" in error(
        WITH_MODEL | {"format": "tflite"}, standin(tmp_path, "benchmark_model")
    )
    assert "--host-commands" in error(WITH_MODEL, None, python="/bin/sh")
