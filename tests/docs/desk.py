"""The files that the manual's commands name, and a shell in which to type those commands."""

import json
import re
import shlex
import shutil
import subprocess

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from lab_agent.runtimes.installed import installed
from tests.docs.manual import ROOT
from tests.rig.gguf_models import write_llama
from tests.rig.lab import AILAB, SAMPLE, write_spec
from tests.rig.needs import need
from tests.rig.onnx_decoders import decoder


def write_model(path, width):
    shape = ["batch_size", "sequence_length", 8]
    weights = [
        numpy_helper.from_array(np.ones(size, np.float32), name)
        for name, size in (("a", (8, width)), ("b", (width, 8)))
    ]
    nodes = [
        helper.make_node("MatMul", ["x", "a"], ["h"]),
        helper.make_node("MatMul", ["h", "b"], ["y"]),
    ]
    x, y = (helper.make_tensor_value_info(name, TensorProto.FLOAT, shape) for name in "xy")
    mask = helper.make_tensor_value_info("attention_mask", TensorProto.INT64, shape[:2])
    graph = helper.make_graph(nodes, "net", [x, mask], [y], weights)
    onnx.save(
        helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 17)]), path
    )


def write_program(path, latency=7):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{SAMPLE.replace('7', str(latency))}\n")
    path.chmod(0o755)


def write_history(folder):
    """A repository, its own origin, whose `make bench` got slower after v1.4."""
    need(shutil.which("git"), "git is not installed")
    git = ["git", "-C", folder, "-c", "user.name=ci", "-c", "user.email=ci@example.com"]
    subprocess.run([*git, "init", "-qb", "main"], check=True)
    subprocess.run([*git, "remote", "add", "origin", folder], check=True)
    (folder / "Makefile").write_text(".PHONY: bench\nbench:\n\tcp source bench\n")
    for latency, tag in ((7, "v1.4"), (70, "v1.5")):
        write_program(folder / "source", latency)
        for command in (["add", "Makefile", "source"], ["commit", "-qm", tag], ["tag", tag]):
            subprocess.run([*git, *command], check=True)


def write_old_results(folder):
    """A dump of FAI-PEP's database, and its local reporter's folder."""
    net = {"type": "NET", "metric": "latency", "unit": "us"}
    row = net | {"model": "old", "platform": "Pixel", "time": 1_600_000_000, "values": "[1.5]"}
    (folder / "results.json").write_text(
        json.dumps([{"model": "benchmark.benchmarkresult", "pk": 1, "fields": row}])
    )
    (reporter := folder / ".aibench/git/reporter/old").mkdir(parents=True)
    (reporter / "data.txt").write_text(
        json.dumps({"NET latency": net | {"values": [1.5]}, "meta": {}})
    )


def write_files(folder):
    write_history(folder)
    write_old_results(folder)
    write_model(folder / "model.onnx", 20_000)
    write_model(folder / "new.onnx", 8)
    decoder(folder / "decoder.onnx")
    for name in ("bench", "main/bench", "build/bench", "arm64/bench", "benchmark_model"):
        write_program(folder / name)
    (folder / "build/libonnxruntime.so").symlink_to(installed("onnxruntime").main.path)
    for name in ("model", "q4", "q8"):
        write_llama(folder / f"{name}.gguf")
    (folder / "model.tflite").write_bytes(b"\0\0\0\0TFL3")
    write_spec(folder, "{program}", name="bench")
    shutil.copy(write_spec(folder, "{program}", name="mobilenet"), folder / "mobilenet.yaml")
    shutil.copy(write_spec(folder, name="nightly"), folder / "nightly.yaml")
    (folder / "suite.yaml").write_text("benchmarks: [nightly.yaml]\n")
    logs = shutil.copytree(
        ROOT / "tests/benchmark/parsers/logs", folder / "tests/benchmark/parsers/logs"
    )
    shutil.copy(logs / "tflite.log", folder / "benchmark_model.log")
    shutil.copy(logs / "onnx-mlir.log", folder / "run.log")


def type_in(lab, line, status=0):
    """Run a line to its end, in a shell. An absolute path is taken to start in the lab's folder."""
    typed = re.sub(r"(?<=[ =])~?/", "./", line).replace("duration=10min", "duration=1s")
    script = f'ailab() {{ {shlex.join(AILAB)} "$@"; }}\n{typed}'
    done = subprocess.run(
        ["sh", "-c", script],
        cwd=lab.folder,
        env=lab.env,
        input="a fair password\n",
        capture_output=True,
        text=True,
    )
    assert done.returncode == status, f"{line}\n{done.stdout}{done.stderr}"
    assert "Traceback" not in done.stderr
    return done.stdout


def leave_running(lab, line):
    """Start a line that stays up. Its output goes to the log that has its command's name."""
    settings, _, rest = line.partition("ailab ")
    words = shlex.split(rest, comments=True)
    return lab.start(words[0], *words, **dict(pair.split("=", 1) for pair in shlex.split(settings)))
