"""XCTest's `measured` lines, and what ExecuTorch's test names say of the model and the device."""

import re
from functools import lru_cache
from typing import NamedTuple

from benchmark.parsers.findings import Case, Findings, Format, pairs, snake_case
from benchmark.parsers.log import Log

_EVENT = re.compile(
    r"(?:Test [Cc]ase\s++'|'(?=-\[))([^']{1,900}+)'\s++(started|measured|passed|failed|skipped)"
)
_MEASURED = re.compile(r"\s++\[([^\]]{1,200}+)\]\s++average:[^\[]{0,200}+\[([^\]]*+)\]")
_METHOD = r"(?P<test>test_(?P<method>load|forward|generate|prediction)_"
# test_forward_models_llama2_iPhone_iPhone14,2_iOS_17.6.1
_DEVICE_FIRST = re.compile(
    rf"{_METHOD}(?:[^_]++_)?(?P<model>.+?))_(?:iPhone|iPad|Mac)_"
    r"(?P<device>[A-Za-z]++\d++,\d++|arm64|x86_64)_(?P<os>[A-Za-z]++)_(?P<version>[\d.]++)"
)
# test_generate_llama2_pte_tokenizer_bin_iOS_17_2_1_iPhone15_4
_SYSTEM_FIRST = re.compile(
    rf"{_METHOD}(?P<model>.+?)(?:_(?:pte|mlpackage)(?:_.{{1,100}}?)??)?)_"
    r"(?P<os>iOS|iPadOS|macOS)_(?P<version>\d++(?>(?:_\d++){0,2}))_(?P<device>\w++)"
)
_CLOCKS = ("Clock Monotonic Time", "Time")
_CLOCK_MEANS = {"load": "load_time", "generate": "generate_time"}
_METRICS = {
    "Memory Peak Physical": "peak_memory",
    "Memory Physical": "memory_change",
    "CPU Instructions Retired": "instructions",
}
_THOUSANDS = ("kC", "kI")


class _Measured(NamedTuple):
    label: str
    unit: str
    values: list[float]


def read(log: Log, found: Findings) -> None:
    # A test's values wait for its verdict.
    waiting: dict[str, list[_Measured]] = {}
    for line in log.lines():
        event = "'" in line and _EVENT.search(line)
        if not event:
            continue
        quoted_name, verb = event.groups()
        name = quoted_name.removeprefix("-[").removesuffix("]")
        if verb == "started":
            waiting.setdefault(name, [])
            continue
        if verb == "measured":
            try:
                waiting.setdefault(name, []).append(_measured(line, event.end()))
            except ValueError:
                found.skip(line)
            continue
        measured = waiting.pop(name, [])
        if verb == "failed":
            found.fail(f"{name} failed.")
        elif verb == "skipped":
            found.note(f"{name} was skipped.")
        if verb != "passed":
            # Swift on Linux fails a test for its spread after printing good values, so only zeros
            # are dropped.
            measured = [metric for metric in measured if any(metric.values)]
        _report(name, measured, found)
    for name, measured in waiting.items():
        if not measured:
            found.cut_short(name)
        _report(name, measured, found)


def _measured(line: str, start: int) -> _Measured:
    match = _MEASURED.match(line, start)
    if not match:
        raise ValueError(line)
    label, _, unit = match[1].rpartition(",")
    values = [float(value) for value in match[2].split(",")]
    return _Measured(label.strip(), unit.strip(), values)


def _report(name: str, measured: list[_Measured], found: Findings) -> None:
    for label, unit, values in measured:
        case, method = _case(name)
        if label in _CLOCKS:
            metric = _CLOCK_MEANS.get(method, "latency")
        else:
            metric = _METRICS.get(label) or snake_case(label)
        if unit in _THOUSANDS:
            unit = "count"
            values = [value * 1000 for value in values]
        found.samples(metric, unit, values, case)


@lru_cache(maxsize=1024)
def _case(name: str) -> tuple[Case, str]:
    """The test, and the method that it calls if it is one of ExecuTorch's."""
    _, _, own_name = name.rpartition(" ")
    match = _DEVICE_FIRST.fullmatch(own_name) or _SYSTEM_FIRST.fullmatch(own_name)
    if not match:
        return Case(name), ""
    method = match["method"]
    is_coreml = method == "prediction" or "_mlpackage" in own_name
    version = match["version"].replace("_", ".")
    settings = {
        # A test's name has iPhone15_4 for iPhone15,4.
        "device": re.sub(r"^((?:iPhone|iPad|Mac)[A-Za-z]*\d+)_", r"\1,", match["device"]),
        "os": f"{match['os']} {version}",
        "framework": "coreml" if is_coreml else "executorch",
    }
    case = Case(match["test"], match["model"], pairs({"method": method}), pairs(settings))
    return case, method


FORMAT = Format("xctest", ("Test Case '", "Test case '", "' measured ["), read)
