"""Titles that tell one view of the results from another, in a browser's tabs and history."""

from benchmark.pages.base.wording import join_names, shorten
from benchmark.results.query.form import Query

# Their values say what they are. Any other parameter is shown with its name.
_SELF_EXPLAINING = {"model", "device", "metric", "identifier", "framework", "q", "where", "chart"}
_OF_THE_TABLE = {"sort", "columns", "limit", "cursor"}
_LABELS = {"user_identifier": "submission"}


def results_title(query: Query) -> str:
    """What was chosen comes first, since a tab shows only the start."""
    parts = []
    for name, value in query.pairs():
        if name in _SELF_EXPLAINING:
            parts.append(shorten(value))
        elif name not in _OF_THE_TABLE:
            parts.append(f"{_LABELS.get(name, name)} {shorten(value)}")
    return join_names([shorten(", ".join(parts), 200), "Results"])
