"""Time and memory of `ailab report --json` on a 100 MB log of each format, or of those named."""

import json
import os
import subprocess
import sys
import tempfile
import time
from itertools import chain
from pathlib import Path

from tests.rig.paths import LOGS

SIZE = 100_000_000
TARGET_SECONDS, TARGET_MB = 15, 500
FIXTURES = LOGS


def repeated(text):
    """A log as a loop would write it. It comes in pieces, so that this process stays small."""
    piece = text * (1_000_000 // len(text) + 1)
    return (piece for _ in range(round(SIZE / len(piece.encode()))))


def observer_lines():
    prefix = "I0102 10:00:00.000001 77 observer.cc:9] Caffe2Observer"
    names = ["NET", *(f"ID_{n}_Conv_out" for n in range(49))] * 20
    samples = [
        {"type": name, "metric": "latency", "unit": "us", "value": f"{100 + n * 0.37:.2f}"}
        for n, name in enumerate(names)
    ]
    return "".join(f"{prefix} {json.dumps(sample)}\n" for sample in samples)


def pytest_document():
    stats = {"mean": 1e-3, "rounds": 10_000, "data": [1e-3 + n / 7e9 for n in range(10_000)]}
    entry = json.dumps(stats, indent=4)
    yield '{"machine_info": {}, "benchmarks": ['
    for n in range(SIZE // len(entry)):
        yield f'{"," if n else ""}{{"name": "test_{n}", "stats": {entry}}}\n'
    yield "]}"


def onnxruntime_profile(text):
    """One session of many runs, where the fixture repeated would be many sessions."""
    events = [line.rstrip(",") + ",\n" for line in text.splitlines() if line.startswith("{")]
    return chain(
        ["[\n", *events[:2]], repeated("".join(events[2:])), [events[-1].rstrip(",\n"), "]"]
    )


def logs():
    fixtures = {path.stem: path.read_text(encoding="utf-8") for path in sorted(FIXTURES.iterdir())}
    noise = (
        "05-30 15:16:44.857  3380  3380 D ActivityManager: "
        "Start proc 4242 for a service of org.example\n"
    ) * 5000
    return {name: repeated(text) for name, text in fixtures.items()} | {
        "observer": repeated(observer_lines()),
        "onnxruntime-profile": onnxruntime_profile(fixtures["onnxruntime-profile"]),
        "pytest-benchmark": pytest_document(),
        "tflite-in-logcat": repeated(noise + fixtures["tflite"]),
    }


def measure(path):
    command = [
        sys.executable,
        "-c",
        "from ailab.cli import main; main()",
        "report",
        str(path),
        "--json",
    ]
    start = time.monotonic()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    return (
        process.returncode,
        time.monotonic() - start,
        usage.ru_utime + usage.ru_stime,
        usage.ru_maxrss * 1024 / 1e6,
    )


def main():
    missed = False
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "run.log"
        for name, pieces in logs().items():
            if sys.argv[1:] and name not in sys.argv[1:]:
                continue
            with path.open("w", encoding="utf-8") as file:
                file.writelines(pieces)
            status, seconds, cpu, peak = measure(path)
            verdict = (
                f"exit {status}"
                if status
                else "ok"
                if seconds < TARGET_SECONDS and peak < TARGET_MB
                else "MISSED"
            )
            missed |= verdict != "ok"
            print(
                f"{name:18} {path.stat().st_size / 1e6:4.0f} MB  {seconds:5.1f} s (CPU "
                f"{cpu:4.1f} s, "
                f"target {TARGET_SECONDS} s)  {peak:4.0f} MB (target {TARGET_MB} MB)  {verdict}",
                flush=True,
            )
    return missed


if __name__ == "__main__":
    sys.exit(main())
