"""The builds for other processors and systems, under QEMU."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from benchmark.core.errors import AilabError, UserError
from lab_agent.frameworks.native import TARGETS, runner_for, targets
from tests.lab_agent.frameworks.native.launches import Runner, installed_library
from tests.lab_agent.frameworks.native.models import (
    IMAGE,
    ROWS,
    chain,
    convolution,
    onnx_answers,
    tflite_answer,
)
from tests.rig.needs import android_files, need
from tests.rig.paths import ROOT

ARM64_LIBRARIES = ROOT / ".rig/arm64"
# By Android's names for them.
EMULATORS = {
    "arm64-v8a": ["qemu-aarch64-static", "-cpu", "cortex-a72"],
    "armeabi-v7a": ["qemu-arm-static"],
    "x86_64": ["qemu-x86_64-static", "-cpu", "max"],
}
# The runtimes crash if /proc/cpuinfo describes another kind of processor, as the host's does.
CORTEX_A72 = """processor : {}
Features : fp asimd
CPU implementer : 0x41
CPU architecture: 8
CPU variant : 0x0
CPU part : 0xd08
CPU revision : 3

"""


def emulated(program, abi, system_folder, folder):
    """The program sees `system_folder` at the top of its file system."""
    emulator = EMULATORS[abi]
    need(shutil.which(emulator[0]), "qemu-user-static is not installed")
    need(system_folder.is_dir(), f"{system_folder} is missing")
    root = folder / "root"
    (root / "proc").mkdir(parents=True)
    (root / system_folder.name).symlink_to(system_folder)
    if abi != "x86_64":
        processors = [CORTEX_A72.format(number) for number in range(os.cpu_count())]
        (root / "proc/cpuinfo").write_text("".join(processors))
    return Runner([*emulator, "-L", root, program], folder)


def readelf(flag, path):
    need(shutil.which("readelf"), "binutils is not installed")
    return subprocess.check_output(["readelf", "--wide", flag, path], text=True)


def assert_runs_onnx(runner, library, *flags):
    model = convolution(runner.folder / "m.onnx")
    flags += ("--threads", 2, "--bind-threads", "--runs", 2, "--later-load")
    flags += ("--profile", "profile.json", "--optimized-model", "graph.onnx")
    (output,) = runner.outputs(model, *flags, inputs=[IMAGE], library=library)
    # Another processor's kernels round differently.
    np.testing.assert_allclose(output, onnx_answers(model, [IMAGE])[0], atol=1e-5)
    report = runner.read_report()
    assert min(report["latency"]) > 0
    assert report["phases"]["steady"]["peak"] > report["phases"]["start"]["peak"] > 0
    assert "erf_kernel_time" in (runner.folder / "profile.json").read_text()
    assert (runner.folder / "graph.onnx").exists()


def test_a_runner_goes_by_any_usual_name_of_its_abi():
    assert runner_for("Linux", "arm64") == runner_for("Linux", "aarch64")
    assert runner_for("Linux", "armhf") == runner_for("Linux", "armv7l")
    assert len({runner_for(target.os, target.abi) for target in TARGETS}) == len(TARGETS)


def test_a_target_with_no_build_is_one_line(monkeypatch, tmp_path):
    with pytest.raises(UserError, match=r"no build for Linux on riscv64\. It has: Android arm64"):
        runner_for("Linux", "riscv64")
    monkeypatch.setattr(targets, "FOLDER", tmp_path)
    with pytest.raises(AilabError, match="make runner"):
        runner_for("Linux", "x86_64")


@pytest.mark.parametrize("abi", EMULATORS)
def test_an_android_build_is_relocatable_and_aligned_to_16_kb(abi):
    headers = readelf("--program-headers", runner_for("Android", abi))
    assert "file type is DYN" in headers
    assert set(re.findall(r"LOAD .* (0x\w+)$", headers, re.MULTILINE)) == {"0x4000"}


@pytest.mark.parametrize("abi", ["aarch64", "armv7l", "x86_64"])
def test_a_linux_build_needs_no_glibc_after_2_17(abi):
    versions = readelf("--version-info", runner_for("Linux", abi))
    assert max(int(minor) for minor in re.findall(r"GLIBC_2\.(\d+)", versions)) <= 17


@pytest.fixture
def arm64_board(tmp_path):
    need(ARM64_LIBRARIES.is_dir(), "run tests/rig/fetch-arm64-runtimes.sh")
    glibc = Path("/usr/aarch64-linux-gnu/lib")
    return emulated(runner_for("Linux", "aarch64"), "arm64-v8a", glibc, tmp_path)


def test_the_aarch64_build_runs_the_aarch64_wheel_of_onnx_runtime(arm64_board):
    assert_runs_onnx(arm64_board, next(ARM64_LIBRARIES.glob("onnxruntime/capi/libonnxruntime.*")))


def test_the_aarch64_build_runs_the_aarch64_wheel_of_litert(arm64_board, tmp_path):
    model = chain(tmp_path / "m.tflite", "ABS", "SIGN", "TANH")
    library = ARM64_LIBRARIES / "ai_edge_litert/libLiteRt.so"
    flags = ["--profile", "profile.jsonl"]
    (output,) = arm64_board.outputs(model, *flags, inputs=[ROWS], library=library)
    np.testing.assert_allclose(output, tflite_answer(model, [ROWS]), atol=1e-6)
    assert '"tag": "SIGN"' in (tmp_path / "profile.jsonl").read_text()


def test_the_armv7_build_starts_and_refuses_an_aarch64_library(tmp_path):
    need(ARM64_LIBRARIES.is_dir(), "run tests/rig/fetch-arm64-runtimes.sh")
    glibc = Path("/usr/arm-linux-gnueabihf/lib")
    board = emulated(runner_for("Linux", "armv7l"), "armeabi-v7a", glibc, tmp_path)
    said = board.refusal(3, "m.tflite", library=ARM64_LIBRARIES / "ai_edge_litert/libLiteRt.so")
    assert said == "libLiteRt.so is built for arm64, but the device needs a build for 32-bit ARM."


def android_phone(abi, folder):
    files = android_files(abi)
    phone = emulated(runner_for("Android", abi), abi, files / "system", folder)
    # 32-bit Bionic refuses a process number above 65,535.
    phone.program = [
        "unshare",
        "--map-root-user",
        "--pid",
        "--fork",
        "--mount-proc",
        *phone.program,
    ]
    phone.env = {"ANDROID_ROOT": "/system", "ANDROID_DATA": "/data"}
    phone.libraries["onnxruntime"] = files / "libonnxruntime.so"
    return phone


@pytest.mark.parametrize("abi", EMULATORS)
def test_an_android_build_runs_under_androids_linker_and_libc(abi, tmp_path):
    assert_runs_onnx(android_phone(abi, tmp_path), None)


def test_an_android_build_refuses_a_library_for_linux(tmp_path):
    phone = android_phone("x86_64", tmp_path)
    said = phone.refusal(3, "m.onnx", library=installed_library("onnxruntime"))
    assert "It seems to be built for Linux, and the device runs Android." in said
