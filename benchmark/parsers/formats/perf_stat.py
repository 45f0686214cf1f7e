"""Linux's `perf stat`, as text in any locale, as the CSV of `-x` or as the JSON lines of `-j`."""

import re
from functools import lru_cache

from benchmark.parsers.findings import Findings, Format, snake_case
from benchmark.parsers.log import Log

_TITLE = "Performance counter stats for"
_INTERVAL_HEADING = " counts unit events"
_MISSING = r"<not (?:supported|counted)>"
_GROUPED = (
    rf"(?P<count>\d{{1,20}}+(?>(?:[.,'’]\d{{1,12}}+|[ \u202f]\d{{3}}(?!\d)){{0,8}})|{_MISSING})"
)
_PLAIN = rf"(?P<count>\d{{1,20}}+(?:[.,]\d{{1,12}}+)?|{_MISSING})"
_EVENT = r"(?P<event>\w{1,40}+/[\w:.=,-]{1,150}+/\w{0,10}+|[A-Za-z][\w:./=@-]{0,150}+)"
_UNIT = r"(?P<unit>msec|ns|us|Joules|MiB|Bytes)"
# A row may be one part of a count: that of an interval, a CPU, or a socket, core or node with its
# number of CPUs.
_PART = (
    r"(?P<part>(?:\d++\.\d{9}[\s,;]++(?=[\d<CSN]))?"
    r"(?:CPU\d++[\s,;]++|[SN]\d[\w-]*+[\s,;]++\d++[\s,;]++)?)"
)
_TEXT_ROW = re.compile(
    rf"{_PART}{_GROUPED}\s++(?:{_UNIT}\s++)?{_EVENT}(?: \(msec\))?\s*+(?:[#(\[]|$)"
)
_CSV_ROW = re.compile(rf"{_PART}{_PLAIN}[,;]{_UNIT}?[,;]{_EVENT}[,;](?:[\d.,]++%[,;]?)?\d")
# Matched as text, since a locale with a decimal comma makes these lines invalid JSON.
_JSON_ROW = re.compile(
    rf'\{{(?P<part>.{{0,200}}?)"counter-value" ?: "{_PLAIN}", '
    rf'"unit" ?: "{_UNIT}?", "event" ?: "{_EVENT}"'
)
_USUAL_EVENT = re.compile(
    r"-clock|cycles|instructions|branch|cache-|-faults|-switches|-migrations|-loads|-misses"
)
_SECONDS = re.compile(
    r"(\d{1,12}+(?:[.,]\d{1,12}+)?)(?: ++\+- ++\S++)? ++seconds (time elapsed|user|sys)"
)
_DECIMALS = re.compile(r"[.,](\d{1,2}|\d{4,})$")
_NO_SEPARATORS = str.maketrans("", "", ".,'’ \u202f")
_TIMES = {"time elapsed": "total_time", "user": "user_time", "sys": "system_time"}
# perf's short names for events that simpleperf knows by the long ones.
_LONG_NAMES = {"cycles": "cpu-cycles", "cs": "context-switches", "faults": "page-faults"}


def read(log: Log, found: Findings) -> None:
    counts: dict[tuple[str, str], float] = {}
    in_table = False
    untitled = not log.holds(_TITLE, _INTERVAL_HEADING)
    for line in log.lines():
        if _TITLE in line or line.startswith("# started on"):
            _report(counts, found)
            counts = {}
            in_table = _TITLE in line
        elif _INTERVAL_HEADING in line:
            # It comes again on every screenful.
            in_table = True
        elif " seconds " in line and (seconds := _SECONDS.match(line)):
            figure, label = seconds.groups()
            counts[_TIMES[label], "s"] = float(figure.replace(",", "."))
            in_table = False
        elif row := _match_row(line, in_table, untitled):
            if row["count"].startswith("<"):
                found.note(f"{row['event']} was {row['count'].strip('<>')}.")
                continue
            metric, unit, value = _count(row["event"], row["unit"], row["count"])
            if row["part"]:
                value += counts.get((metric, unit), 0)
            elif (metric, unit) in counts and not in_table:
                _report(counts, found)
                counts = {}
            counts[metric, unit] = value
        elif in_table and line[0].isdigit():
            found.skip(line)
    _report(counts, found)


def _match_row(line: str, in_table: bool, untitled: bool) -> re.Match[str] | None:
    if in_table:
        return _TEXT_ROW.match(line)
    if untitled:
        # In an excerpt without the title, only its event tells a row from other output.
        row = _TEXT_ROW.match(line)
        if row and _USUAL_EVENT.search(row["event"]):
            return row
    return _CSV_ROW.match(line) or _JSON_ROW.match(line)


def _count(event: str, unit: str | None, figure: str) -> tuple[str, str, float]:
    """The metric, the unit and the value of a row."""
    # perf never prints three decimals, so a last group of three digits is thousands in any locale.
    decimals = _DECIMALS.search(figure)
    places = len(decimals[1]) if decimals else 0
    value = int(figure.translate(_NO_SEPARATORS)) / 10**places
    metric = _metric(event)
    if unit:
        return metric, unit, value
    if not metric.startswith(("task_clock", "cpu_clock")):
        return metric, "count", value
    # The oldest versions print ms with no unit, and the newest ns.
    if decimals:
        return metric, "ms", value
    return metric, "ms", value / 1e6


@lru_cache(maxsize=1024)
def _metric(event: str) -> str:
    name, colon, modifiers = event.partition(":")
    name = name.removesuffix("-msecs")
    return snake_case(_LONG_NAMES.get(name, name) + colon + modifiers)


def _report(counts: dict[tuple[str, str], float], found: Findings) -> None:
    for (metric, unit), value in counts.items():
        found.value(metric, unit, value)


_TEXT_MARKS = (_TITLE, _INTERVAL_HEADING, "seconds time elapsed", "CPUs utilized", "insn per cycle")
_CSV_MARKS = ("# started on ", ",100.00,", ";100.00;", ",,cycles", ",,instructions")
FORMAT = Format("perf-stat", (*_TEXT_MARKS, *_CSV_MARKS, '"counter-value"'), read)
