"""Which series, and which of their branches, get the few lines of a history."""

from collections.abc import Sequence
from functools import partial
from operator import itemgetter

from benchmark.core.results.keys import branch_key
from benchmark.pages.visualize.charts.data import Point
from benchmark.results.query.figures import figure
from benchmark.results.query.history import Line, read_lines
from benchmark.results.query.selection import Selection

MOST_LINES = 6
# A series that was only ever compared gives no line, and the next is tried.
_MOST_SERIES_TRIED = 50


def choose_lines(
    points: Sequence[Point], selection: Selection, stat: str, by_commit: bool, is_one_run: bool
) -> tuple[list[tuple[Point, Line]], int]:
    """The lines to draw, and how many more branches their series have.

    Each series first gets its longest branch, or that of the run. The newest others fill up.
    """
    value = figure(stat or "p50")
    leading: list[tuple[Point, Line]] = []
    others: list[tuple[int, Point, Line]] = []
    for point in points[:_MOST_SERIES_TRIED]:
        lines = read_lines(selection.of_series(point.series), value, by_commit)
        if not lines:
            continue
        longest = max(lines, key=lambda line: len(line.ids))
        wanted = [longest.branch_key]
        if is_one_run:
            wanted.insert(0, branch_key(point.texts.branch))
        first, *rest = sorted(lines, key=partial(_place_among, wanted))
        leading.append((point, first))
        others += [(place, point, line) for place, line in enumerate(rest)]
        if len(leading) == MOST_LINES:
            break
    # The series take turns, so that one with many branches does not fill the chart.
    others.sort(key=itemgetter(0))
    candidates = leading + [(point, line) for _, point, line in others]
    return candidates[:MOST_LINES], len(candidates[MOST_LINES:])


def _place_among(branch_keys: list[int], line: Line) -> int:
    if line.branch_key in branch_keys:
        return branch_keys.index(line.branch_key)
    return len(branch_keys)
