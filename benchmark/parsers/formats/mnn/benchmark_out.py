"""MNN's `benchmark.out`."""

import re

from benchmark.core.fields import Scalar
from benchmark.parsers.findings import Case, Findings, Format, Statistics, pairs
from benchmark.parsers.log import COUNT, NUMBER, Log
from benchmark.parsers.readers.gpus import GpuFaults

_MS = rf"= *+({NUMBER}) ?ms"
_ROW = re.compile(rf"\[ [-–—] \] (\S.{{0,300}}?) max {_MS}\s++min {_MS}\s++avg {_MS}")
_BACKEND = re.compile(r"Forward type: \**+([\w/]{1,40}+)")
_SETTING = re.compile(r"(thread|precision|sparsity|enableKleidiAI)=([\d.]{1,20}+)")
_LOOPS = re.compile(rf"Benchmarking\.\.\. loop = ({COUNT})")
_FALLBACK = re.compile(r"Can't Find type=\d++ backend, use (\d++) instead")


def read(log: Log, found: Findings) -> None:
    found.conditions["framework"] = "mnn"
    settings: dict[str, Scalar] = {}
    loops: int | None = None
    faults = GpuFaults()
    awaits_rows = False
    for line in log.lines():
        if row := _ROW.match(line):
            awaits_rows = False
            _report(row, Case(settings=pairs(settings)), loops, faults.of_result(), found)
        elif line.startswith("[ - ]") and "max =" in line:
            found.skip(line)
        elif backend := _BACKEND.match(line):
            settings = dict(_SETTING.findall(line)) | {"backend": backend[1]}
            faults = GpuFaults()
        elif counted := _LOOPS.search(line):
            if awaits_rows:
                found.cut_short()
            loops = int(counted[1])
            awaits_rows = True
        elif fallback := _FALLBACK.search(line):
            settings.setdefault("declined_backend", settings.get("backend", ""))
            settings["backend"] = "CPU" if fallback[1] == "0" else f"type {fallback[1]}"
        else:
            faults.take(line)
    if awaits_rows:
        found.cut_short()


def _report(row: re.Match[str], case: Case, loops: int | None, fault: str, found: Findings) -> None:
    file_name, slowest, fastest, mean = row.groups()
    model = file_name.strip().removesuffix(".mnn")
    if fault:
        found.fail(f"The GPU failed while {model} ran: {fault}")
    elif not float(mean):
        found.fail(f"{model} did not run: its times are 0.")
    else:
        times: Statistics = {
            "p0": float(fastest),
            "p100": float(slowest),
            "mean": float(mean),
            "num_runs": loops,
        }
        found.summary("latency", "ms", times, case._replace(net_name=model))


FORMAT = Format("mnn", ("[ - ] ", "[ – ] ", "> Benchmarking... loop"), read)
