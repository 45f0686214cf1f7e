"""Android's `simpleperf stat`, as text or CSV."""

import re

from benchmark.parsers.findings import Case, Findings, Format, Pairs, pairs, snake_case
from benchmark.parsers.log import NUMBER, Log

_TITLE = "Performance counter statistics"
_EVENT = r"(?P<event>[A-Za-z][\w:./-]{0,150}+)"
_TEXT_ROW = re.compile(
    rf"(?:^|\s)(?P<count>\d[\d,]{{0,30}}+(?:\.\d{{1,20}}+)?)(?P<ms>\(ms\))?\s++{_EVENT}\s*+(?:#|$)"
)
_CSV_ROW = re.compile(rf"(?:^|,)(?P<count>\d{{1,30}}+(?:\.\d{{1,20}}+)?)(?P<ms>\(ms\))?,{_EVENT},")
_SHARE = re.compile(r"\((\d{1,3})%\),?$")
_PART_TIME = 'Some events were counted part of the time. Their "_scaled" metrics are estimates.'
_TOTAL = re.compile(rf"Total test time[:,] ?({NUMBER})")

# By metric, unit, and the core or thread where the rows are split.
Counts = dict[tuple[str, str, Pairs], float]


def read(log: Log, found: Findings) -> None:
    counts: Counts = {}
    # In an excerpt without the title, only its comment tells a row from other output.
    untitled = not log.holds(_TITLE)
    pattern: re.Pattern[str] | None = None
    places: list[str] = []
    for line in log.lines():
        if untitled and pattern is None and "#" in line and _TEXT_ROW.match(line):
            _report(counts, found)
            counts = {}
            pattern = _TEXT_ROW
        if _TITLE in line:
            _report(counts, found)
            counts = {}
            places = []
            pattern = _CSV_ROW if line.endswith(",") else _TEXT_ROW
        elif (counts or not untitled) and (total := _TOTAL.match(line)):
            counts["total_time", "s", ()] = float(total[1])
            pattern = None
        elif "multiplexing" in line:
            found.note("The counters were multiplexed, so counts are lower than the true ones.")
        elif pattern is None:
            continue
        elif "event_name" in line:
            before_count, _, _ = line.partition("count")
            places = before_count.replace(",", " ").lstrip("#").split()
        elif row := pattern.search(line):
            _take_row(row, places, counts, found)
        elif line[0].isdigit():
            found.skip(line)
    _report(counts, found)


def _take_row(row: re.Match[str], places: list[str], counts: Counts, found: Findings) -> None:
    line = row.string
    separator = "," if row.re is _CSV_ROW else None
    place = _place(line[: row.start()], places, separator)
    metric = snake_case(row["event"])
    unit = "ms" if row["ms"] else "count"
    # An event that stands in two groups is counted twice, and the first count is kept.
    count = counts.setdefault((metric, unit, place), float(row["count"].replace(",", "")))
    share = _SHARE.search(line[-8:])
    if share and 0 < int(share[1]) < 100:
        counts.setdefault((f"{metric}_scaled", unit, place), count * 100 / int(share[1]))
        found.note(_PART_TIME)


def _place(cells: str, columns: list[str], separator: str | None) -> Pairs:
    """What stands before the count: `cpu`, or `thread_name pid tid`. A name may hold spaces."""
    if not cells.strip():
        return ()
    columns = columns or ["where"]
    values = cells.strip().rsplit(separator, len(columns) - 1)
    return pairs(dict(zip(columns, values, strict=False)))


def _report(counts: Counts, found: Findings) -> None:
    totals: dict[tuple[str, str], float] = {}
    for (metric, unit, _), count in counts.items():
        totals[metric, unit] = totals.get((metric, unit), 0) + count
    for (metric, unit), total in totals.items():
        found.value(metric, unit, total)
    for (metric, unit, place), count in counts.items():
        if place:
            found.value(metric, unit, count, Case(params=place))


FORMAT = Format("simpleperf", (_TITLE, "Total test time: ", "(ms)  task-clock"), read)
