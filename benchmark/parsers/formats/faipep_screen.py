"""The lines of FAI-PEP's screen reporter."""

import re

from benchmark.parsers.findings import ONLY_CASE, Case, Findings, Format, Statistics
from benchmark.parsers.formats.observer import CAFFE2_OPERATOR, part_named
from benchmark.parsers.log import NUMBER, Log

_HEADING = re.compile(r"NET: (.{0,200}?)\s++METRIC: \S++\s++ID: (.{0,200})")
_FIGURES = re.compile(rf"(median|mean) ({NUMBER})(?:\s++(MAD|stdev): ({NUMBER}))?")
_TIMES = ("latency", "delay")

Lines = dict[tuple[str, str], Statistics]


def read(log: Log, found: Findings) -> None:
    case, previous = ONLY_CASE, ""
    lines: Lines = {}
    open_line = log.open_line()
    for line in log.lines():
        if heading := _HEADING.match(line):
            _report(lines, case, found)
            case, lines, previous = Case(heading[2], heading[1]), {}, ""
            continue
        key, mark, rest = line.partition(": value ")
        if not mark:
            continue
        name, _, metric = key.rpartition(" ")
        figures = _FIGURES.match(rest)
        # The spread follows the value, so without it the value itself may be cut.
        if not (figures and name) or (line == open_line and not figures[3]):
            found.skip(line)
        elif key == previous:
            found.note("The differences from the control are left out.")
        else:
            if (name, metric) in lines:
                _report(lines, case, found)
                lines = {}
            lines[name, metric] = {"p50" if figures[1] == "median" else "mean": float(figures[2])}
            if figures[3]:
                lines[name, metric][figures[3]] = float(figures[4])
        previous = key
    _report(lines, case, found)


def _report(lines: Lines, case: Case, found: Findings) -> None:
    for name, metric in sorted(lines, key=lambda key: _position(key[0])):
        if metric in _TIMES:
            found.note("FAI-PEP prints no unit. Latency is read as us, which is Caffe2's.")
        found.summary(
            metric, "us" if metric in _TIMES else "", lines[name, metric], case, part_named(name)
        )


def _position(name: str) -> int:
    """The screen sorts operators as text, with ID_100 before ID_2."""
    operator = CAFFE2_OPERATOR.match(name)
    return int(operator[1]) if operator else -1


FORMAT = Format("faipep-screen", (": value median ", ": value mean "), read)
