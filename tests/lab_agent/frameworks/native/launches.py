"""Starts a build of the native runner by hand, with no lab."""

import json
import os
import subprocess
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from lab_agent.frameworks.native.targets import FOLDER
from tests.rig.needs import need

SOURCE = FOLDER / "src"
_PACKAGES = {
    "onnxruntime": ("onnxruntime", "capi/libonnxruntime.*"),
    "litert": ("ai_edge_litert", "libLiteRt.*"),
}


def runtime_of(model):
    return "litert" if Path(model).suffix == ".tflite" else "onnxruntime"


def installed_library(runtime):
    package, pattern = _PACKAGES[runtime]
    found = find_spec(package)
    need(found, f"{package} is not installed")
    return next(Path(found.origin).parent.glob(pattern))


def shared_library(path, source, *flags, compiler="gcc"):
    command = [compiler, "-shared", "-fPIC", *flags, "-o", path, "-x", "c", "-"]
    subprocess.run(command, input=source, text=True, check=True)
    return path


def start_taking_turns(command, folder, env=None, **options):
    """The process, once it waits for its first turn."""
    # The answers come on the standard output, which the runner itself does not use.
    command = ["sh", "-c", 'exec "$@" 3>&1', "sh", *command]
    env = os.environ | {"AILAB_TURNS": "1"} | (env or {})
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    process = subprocess.Popen(command, cwd=folder, env=env, **pipes, **options)
    assert process.stdout.readline() == b"ready\n"
    return process


def take_turn(process, runs):
    process.stdin.write(b"%d\n" % runs)
    assert process.stdout.readline() == b"ready\n"


def _raw(tensor):
    if tensor.dtype != object:
        return tensor.tobytes()
    return b"".join(text.encode() + b"\0" for text in tensor.flat)


@dataclass
class Runner:
    program: list
    folder: Path
    # By runtime. The default is the installed wheel's.
    libraries: dict = field(default_factory=dict)
    env: dict = field(default_factory=dict)

    def command(self, model, *flags, inputs=(), library=None):
        runtime = runtime_of(model)
        library = library or self.libraries.get(runtime) or installed_library(runtime)
        command = [*self.program, runtime, library, model, "--report", "report.json"]
        for position, tensor in enumerate(inputs):
            name = f"input:{position}.bin"
            (self.folder / name).write_bytes(_raw(tensor))
            shape = ",".join(str(size) for size in tensor.shape)
            command += ["--input", f"{shape}:{name}"]
        (self.folder / "report.json").unlink(missing_ok=True)
        return [str(word) for word in (*command, *flags)]

    def launch(self, model, *flags, **given):
        command = self.command(model, *flags, **given)
        env = os.environ | self.env
        return subprocess.run(command, cwd=self.folder, env=env, capture_output=True, text=True)

    def read_report(self):
        return json.loads((self.folder / "report.json").read_bytes())

    def report(self, model, *flags, **given):
        ended = self.launch(model, *flags, **given)
        assert (ended.returncode, ended.stderr) == (0, ""), ended.stderr
        return self.read_report()

    def outputs(self, model, *flags, count=1, **given):
        for position in range(count):
            flags += ("--output", f"{position}:output{position}.bin")
        described = self.report(model, *flags, **given)["outputs"]
        tensors = []
        for position, output in enumerate(described[:count]):
            data = (self.folder / f"output{position}.bin").read_bytes()
            if output["type"] == "string":
                values = np.array(data.decode().split("\0")[:-1], object)
            else:
                values = np.frombuffer(data, output["type"])
            tensors.append(values.reshape(output["shape"]))
        return tensors

    def refusal(self, status, model, *flags, **given):
        """The one line of a launch that must end with this status."""
        ended = self.launch(model, *flags, **given)
        assert ended.returncode == status, ended.stderr
        assert not (self.folder / "report.json").exists()
        (line,) = ended.stderr.splitlines()
        assert line.startswith("ailab error: ")
        return line.removeprefix("ailab error: ")
