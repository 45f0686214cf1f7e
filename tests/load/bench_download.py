"""The time of a download, and the server's memory for it, at two sizes.

Run from the project's root: python -m tests.load.bench_download
"""

import subprocess
import sys
import tempfile
import time

import psutil
import requests

from tests.load.figures import peak_megabytes, report
from tests.rig.lab import Lab

SIZES = (20_000, 200_000)
_SEED = "import django; django.setup(); from tests.load.seeding import seed; seed({}, 199)"


def measure(results):
    with tempfile.TemporaryDirectory() as folder, Lab(folder) as lab:
        server = lab.start_server("--workers", "1")
        env = lab.env | {"DJANGO_SETTINGS_MODULE": "ailab.settings"}
        subprocess.run([sys.executable, "-c", _SEED.format(results)], env=env, check=True)
        (worker,) = psutil.Process(server.pid).children()
        start = time.perf_counter()
        address = f"{lab.url}/benchmark/visualize.csv?scope=all&sort=-p50"
        with requests.get(address, stream=True, timeout=600) as answer:
            lines = sum(piece.count(b"\n") for piece in answer.iter_content(2**16))
        assert lines == results + 1, lines
        report(f"CSV of {results:,} results", time.perf_counter() - start, "s")
        report("  the server's peak memory", peak_megabytes(worker.pid), "MB")


if __name__ == "__main__":
    for size in SIZES:
        measure(size)
