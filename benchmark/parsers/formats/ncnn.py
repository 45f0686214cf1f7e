"""ncnn's `benchncnn`."""

import re

from benchmark.core.fields import Scalar
from benchmark.parsers.findings import Case, Findings, Format, Pairs, Statistics, pairs
from benchmark.parsers.log import NUMBER, Log
from benchmark.parsers.readers.gpus import GpuFaults

_ROW = re.compile(rf"(\S++)\s++min =\s*+({NUMBER})\s++max =\s*+({NUMBER})\s++avg =\s*+({NUMBER})")
_ROW_START = re.compile(r"\S++\s++min =")
_SETTING = re.compile(r"(loop_count|num_threads|powersave|gpu_device|cooling_down) = (-?\d{1,9})$")
_GPU = re.compile(r"\[(\d{1,2}) ([^\]]{1,200}+)\]\s++queueC")


class _Run:
    """One start of the tool."""

    def __init__(self, loops: int | None = None) -> None:
        self.loops = loops
        self.given: dict[str, Scalar] = {}
        self.settings: Pairs = ()
        self.faults = GpuFaults()
        self.has_rows = False

    def set(self, name: str, value: Scalar) -> None:
        self.given[name] = value
        self.settings = pairs(self.given)

    def report(self, row: re.Match[str], found: Findings) -> None:
        self.has_rows = True
        model, fastest, slowest, mean = row.groups()
        fault = self.faults.of_result()
        if fault:
            found.fail(f"The GPU failed while {model} ran: {fault}")
        elif not float(slowest):
            found.fail(f"{model} did not run: its times are 0.")
        else:
            times: Statistics = {
                "p0": float(fastest),
                "p100": float(slowest),
                "mean": float(mean),
                "num_runs": self.loops,
            }
            found.summary("latency", "ms", times, Case(net_name=model, settings=self.settings))

    def end(self, found: Findings) -> None:
        if "gpu_device" in self.given and not self.has_rows:
            found.cut_short()


def read(log: Log, found: Findings) -> None:
    found.conditions["framework"] = "ncnn"
    run = _Run()
    open_line = log.open_line()
    gpus: dict[int, str] = {}
    for line in log.lines():
        if " min =" in line:
            row = _ROW.match(line)
            if row and not (line == open_line and _is_cut(row)):
                run.report(row, found)
            elif _ROW_START.match(line):
                found.skip(line)
        elif setting := _SETTING.match(line):
            name = setting[1]
            value = int(setting[2])
            if name == "loop_count":
                run.end(found)
                run = _Run(value)
            else:
                run.set(name, value)
            if name == "gpu_device" and value in gpus:
                run.set("gpu", gpus[value])
        elif gpu := _GPU.match(line):
            gpus[int(gpu[1])] = gpu[2]
        elif "vk" in line and run.given.get("gpu_device") != -1:
            run.faults.take(line)
    run.end(found)


def _is_cut(row: re.Match[str]) -> bool:
    """Whether the mean has lost some of the decimals that the other figures have."""
    _, _, slowest, mean = row.groups()
    return _decimals(mean) < _decimals(slowest)


def _decimals(figure: str) -> int:
    _, _, fraction = figure.partition(".")
    return len(fraction)


FORMAT = Format("ncnn", (" avg =", "gpu_device = "), read)
