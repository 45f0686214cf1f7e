"""Why a query found nothing."""

from dataclasses import dataclass, field

from benchmark import models
from benchmark.pages.base.links import PATH, Link, address
from benchmark.pages.visualize.defaults import in_full, scope_of
from benchmark.pages.visualize.filter_bar import describe_filter
from benchmark.results.query.columns import find_column
from benchmark.results.query.form import Query
from benchmark.results.query.ordering import first

# Each may cost a pass over the archive.
_MOST_TRIED = 8
_INDEXED = ("id", "job", "user_identifier", "user", "commit", "time")
_SCOPES = {"net": "whole models", "operator": "operators", "op_type": "operator types"}


@dataclass(frozen=True)
class Emptiness:
    """With no `reason`, the lab has no results at all."""

    reason: str = ""
    cures: list[Link] = field(default_factory=list)


def explain_emptiness(query: Query) -> Emptiness:
    if not models.Result.objects.exists():
        return Emptiness()
    if query.cursor:
        return Emptiness(
            "There are no results past this point.",
            [Link("Go to the first page", address(query.but()))],
        )
    names = [name for name in query.filters if name != "scope"]
    names += [name for name in ("q", "where", "since", "until") if getattr(query, name)]
    scope = scope_of(query)
    # Other scopes are tried only where that is quick.
    unindexed = query.where or any(
        find_column(n).table != "series" and n not in _INDEXED for n in query.filters
    )
    if (
        scope != "all"
        and not unindexed
        and (found := first(query.having("scope", "all").but(sort=""), 1))
    ):
        other = models.Result.objects.get(pk=found[0].id).scope
        reason = f"No {_SCOPES[scope]} match, but {_SCOPES[other]} do."
        return Emptiness(
            reason, [Link(f"Show {_SCOPES[other]}", address(query.having("scope", other)))]
        )
    culprits = [
        name for name in names[:_MOST_TRIED] if first(in_full(query.without(name)).but(sort=""), 1)
    ]
    if not culprits:
        described = "; ".join(describe_filter(query, name) for name in names)
        reason = f"Nothing matches, even with any one of these filters left out: {described}."
        return Emptiness(reason, [Link("Clear all filters", PATH)])
    cures = [
        Link(f"Remove “{describe_filter(query, name)}”", address(query.without(name)))
        for name in culprits
    ]
    if len(culprits) > 1:
        return Emptiness(
            "These filters match nothing together. Without any one of them there are results.",
            cures,
        )
    return Emptiness(f"The filter “{describe_filter(query, culprits[0])}” leaves nothing.", cures)
