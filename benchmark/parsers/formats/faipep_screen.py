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
    case = ONLY_CASE
    previous = ""
    lines: Lines = {}
    open_line = log.open_line()
    for line in log.lines():
        if heading := _HEADING.match(line):
            _report(lines, case, found)
            net_name, identifier = heading.groups()
            case = Case(identifier, net_name)
            lines = {}
            previous = ""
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
            lines[name, metric] = _statistics(figures)
        previous = key
    _report(lines, case, found)


def _statistics(figures: re.Match[str]) -> Statistics:
    centre_name, centre, spread_name, spread = figures.groups()
    statistic = "p50" if centre_name == "median" else "mean"
    statistics: Statistics = {statistic: float(centre)}
    if spread_name:
        statistics[spread_name] = float(spread)
    return statistics


def _report(lines: Lines, case: Case, found: Findings) -> None:
    for name, metric in sorted(lines, key=_position):
        unit = ""
        if metric in _TIMES:
            unit = "us"
            found.note("FAI-PEP prints no unit. Latency is read as us, which is Caffe2's.")
        found.summary(metric, unit, lines[name, metric], case, part_named(name))


def _position(key: tuple[str, str]) -> int:
    """The screen sorts operators as text, with ID_100 before ID_2."""
    name, _ = key
    operator = CAFFE2_OPERATOR.match(name)
    return int(operator[1]) if operator else -1


FORMAT = Format("faipep-screen", (": value median ", ": value mean "), read)
