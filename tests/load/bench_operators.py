"""What it costs to profile 10,000 operators, lead them back to their model and show them.

Run from the project's root: python -m tests.load.bench_operators
"""

import tempfile
import time
from functools import partial
from pathlib import Path
from unittest.mock import patch

import requests

from lab_agent.frameworks.builtin.onnxruntime import OnnxRuntime
from tests.lab_agent.frameworks.runs import run
from tests.load.figures import median_seconds, report
from tests.rig.lab import Lab
from tests.rig.onnx_models import blocks

# The runtime makes seven operators of each.
BLOCKS = 1430


def measure_run(folder, model):
    seconds = []
    explain = OnnxRuntime.explain

    def timed(*arguments):
        start = time.perf_counter()
        facts = explain(*arguments)
        seconds.append(time.perf_counter() - start)
        return facts

    with patch.object(OnnxRuntime, "explain", timed):
        start = time.perf_counter()
        done = run(folder, model, threads=1)
        whole = time.perf_counter() - start
    assert all(operator.facts.nodes for operator in done.operators)
    report(f"A run of {len(done.operators):,} operators", whole, "s")
    report("Of that, leading them back", sum(seconds), "s")


def measure_page(folder, model):
    with Lab(folder / "lab") as lab:
        lab.start_server()
        lab.start_agent()
        (job,) = lab.json("run", model, "--set", "threads=1")["jobs"]
        address = f"{lab.url}/benchmark/results/{job['results'][0]['id']}/operators"
        get = partial(requests.get, address, timeout=60)
        assert "layers.*" in get().text
        report("The page of where their time goes", median_seconds(get, 3), "s")


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        model = blocks(folder / "deep.onnx", count=BLOCKS, rows=4, size=8)
        measure_run(folder, model)
        measure_page(folder, model)


if __name__ == "__main__":
    main()
