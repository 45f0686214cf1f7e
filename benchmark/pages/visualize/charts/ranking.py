"""Which of a panel's points come first, and which is the best."""

from collections.abc import Sequence

from benchmark.pages.visualize.charts.data import Panel, Point


def ranked(panel: Panel, points: Sequence[Point]) -> list[Point]:
    """Whole models with the best first. Of operators, people look for the largest."""
    return sorted(points, key=lambda point: point.value, reverse=panel.better != "lower")


def ranking_word(panel: Panel) -> str:
    return "best" if panel.better else "largest"


def by_interest(panel: Panel) -> tuple[list[Point], str]:
    """The points for a chart that has room for few, and the word for those that come first."""
    if panel.prefer == "newest":
        return panel.points, "newest"
    return ranked(panel, panel.points), ranking_word(panel)


def best_of(panel: Panel, points: Sequence[Point]) -> list[Point]:
    """Those that no other beats. There are none unless there is a choice to be made."""
    if not panel.better or len({point.series for point in points}) < 2:
        return []
    value = ranked(panel, points)[0].value
    best = [point for point in points if point.value == value]
    # Which side of a comparison is better is for its verdict to say.
    if len(best) == len(points) or any(point.texts.side for point in best):
        return []
    return best
