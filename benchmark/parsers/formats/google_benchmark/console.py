"""Google Benchmark's console output, as the entries that its JSON would hold."""

import re
from collections.abc import Iterator

from benchmark.parsers.findings import Findings
from benchmark.parsers.log import COUNT, NUMBER, Log

_FIGURES = re.compile(rf"(?<=\S) ++({NUMBER}) (ns|us|ms|s|%) ++({NUMBER}) \2 ++({COUNT})(?!\S)")
_SOME_FIGURES = re.compile(r"\d (?:ns|us|ms|s)(?: ++[\d.]++ ?\w{0,2})?$")
_HEADER = re.compile(r"Benchmark ++Time ++CPU ++Iterations(.*)")
_STOPPED = re.compile(r"(?<=\S) ++(ERROR OCCURRED|SKIPPED): '(.*)'")
_COUNTER = re.compile(rf"({NUMBER})([kKMGTPmunpf]?)(i?)B?(/s|s|%)?")
# Old versions print these two without their names.
_OLD_RATES = re.compile(rf"(?<!\S)({NUMBER}[kMGT]?)(B| items)/s")
_POWERS = {"f": -5, "p": -4, "n": -3, "u": -2, "m": -1}
_POWERS |= {"": 0, "k": 1, "K": 1, "M": 2, "G": 3, "T": 4, "P": 5}
_AGGREGATES = ("_mean", "_median", "_stddev", "_cv", "_min", "_max")

Entry = dict[str, object]


def entries(log: Log, found: Findings) -> Iterator[tuple[Entry, Entry]]:
    """Each entry, after the context of its run."""
    context: Entry = {}
    previous = ""
    columns: list[str] = []
    is_headed = is_empty = False
    for line in log.lines():
        # Without the header, only its name or its wide columns tell a row from other output.
        is_ours = is_headed or line.startswith("BM_") or line.count("s      ") == 2
        if is_ours and (figures := _FIGURES.search(line)):
            is_empty = False
            yield context, _entry(line, figures, columns)
        elif is_ours and (stopped := _STOPPED.search(line)):
            is_empty = False
            yield context, _stopped_entry(line, stopped)
        elif header := _HEADER.match(line):
            columns = header[1].replace("UserCounters...", "").split()
            is_headed = is_empty = True
        elif line.startswith("Run on (") and previous.startswith("Running "):
            context = {"executable": previous.removeprefix("Running ")}
        previous = line
    if "  " in previous and _SOME_FIGURES.search(previous[-60:]) and not _FIGURES.search(previous):
        found.skip(previous)
    if is_empty:
        found.cut_short()


def _stopped_entry(line: str, stopped: re.Match[str]) -> Entry:
    name = line[: stopped.start()]
    outcome, message = stopped.groups()
    if outcome == "SKIPPED":
        return {"name": name, "skipped": True, "skip_message": message}
    return {"name": name, "error_occurred": True, "error_message": message}


def _entry(line: str, figures: re.Match[str], columns: list[str]) -> Entry:
    name = line[: figures.start()]
    real, unit, cpu, iterations = figures.groups()
    entry: Entry
    if unit == "%":
        entry = {"name": name, "real_time": float(real) / 100, "cpu_time": float(cpu) / 100}
    else:
        entry = {"name": name, "real_time": float(real), "cpu_time": float(cpu), "time_unit": unit}
    if name.endswith(_AGGREGATES):
        _, _, entry["aggregate_name"] = name.rpartition("_")
        # An aggregate's "iterations" are its repetitions.
        entry["repetitions"] = int(iterations)
    return _counters(line[figures.end() :], columns) | entry


def _counters(text: str, columns: list[str]) -> Entry:
    words = text.split()
    printed = dict(zip(columns, words, strict=False))
    for word in words:
        name, equals, value = word.rpartition("=")
        if equals:
            printed[name] = value
    counters: Entry = {}
    for name, value in printed.items():
        if counter := _COUNTER.fullmatch(value):
            # Bytes are counted in 1024s, also by the versions that print no "i".
            counters[name] = _value(counter, is_binary=name == "bytes_per_second")
    if not columns:
        for value, kind in _OLD_RATES.findall(text):
            if counter := _COUNTER.fullmatch(value):
                name = "bytes_per_second" if kind == "B" else "items_per_second"
                counters[name] = _value(counter, is_binary=True)
    return counters


def _value(counter: re.Match[str], is_binary: bool) -> float:
    figure, prefix, binary_mark, unit = counter.groups()
    if unit == "%":
        return float(figure) / 100
    thousand = 1024.0 if is_binary or binary_mark else 1000.0
    return float(figure) * thousand ** _POWERS[prefix]
