"""Why a query found nothing, and what to try instead."""

from dataclasses import dataclass, field

from django.urls import reverse

from benchmark import models
from benchmark.curation.absences import missing_job, missing_submission
from benchmark.pages.base.links import Link, visualize_url
from benchmark.pages.visualize.defaults import scope_of, with_defaults
from benchmark.pages.visualize.filter_bar import SCOPE_TITLES, describe_filter
from benchmark.results.query.columns import find_column
from benchmark.results.query.form import Query
from benchmark.results.query.ordering import first

# Trying the query without a filter may cost a pass over the archive.
_MOST_FILTERS_TRIED = 8
_INDEXED_COLUMNS = ("id", "job", "user_identifier", "user", "commit", "time")


@dataclass(frozen=True)
class NoResults:
    """With no `reason`, the lab has no results at all."""

    reason: str = ""
    suggestions: list[Link] = field(default_factory=list)


def explain_no_results(query: Query) -> NoResults:
    missing = _missing_work(query)
    if missing:
        return NoResults(missing, [Link("See recent results", reverse("visualize"))])
    if not models.Result.objects.exists():
        return NoResults()
    if query.cursor:
        first_page = Link("Go to the first page", visualize_url(query.but()))
        return NoResults("There are no results past this point.", [first_page])
    return _blame_hiding(query) or _blame_scope(query) or _blame_filters(query)


def _blame_hiding(query: Query) -> NoResults | None:
    if query.hidden or not _is_indexed(query):
        return None
    with_hidden = query.but(hidden="include")
    if not first(with_defaults(with_hidden).but(sort=""), 1):
        return None
    link = Link("Show hidden runs", visualize_url(with_hidden))
    return NoResults("All results that match are hidden.", [link])


def _missing_work(query: Query) -> str:
    """What became of a Result URL's job or submission, if the lab has nothing of it."""
    job = query.only("job")
    if job is not None and not models.Job.objects.filter(pk=int(job)).exists():
        return str(missing_job(int(job)))
    identifier = query.only("user_identifier")
    if identifier is None:
        return ""
    has_jobs = models.Job.objects.filter(submission__user_identifier=identifier).exists()
    if has_jobs or models.Batch.objects.filter(user_identifier=identifier).exists():
        return ""
    return str(missing_submission(identifier))


def _blame_scope(query: Query) -> NoResults | None:
    scope = scope_of(query)
    # Other scopes are tried only where that is quick.
    if scope == "all" or not _is_indexed(query):
        return None
    found = first(query.having("scope", "all").but(sort=""), 1)
    if not found:
        return None
    other_scope = models.Result.objects.get(pk=found[0]).scope
    asked = SCOPE_TITLES[scope].lower()
    other = SCOPE_TITLES[other_scope].lower()
    link = Link(f"Show {other}", visualize_url(query.having("scope", other_scope)))
    return NoResults(f"No {asked} match, but {other} do.", [link])


def _is_indexed(query: Query) -> bool:
    if query.where:
        return False
    others = query.filters.keys() - _INDEXED_COLUMNS
    return all(find_column(name).table == "series" for name in others)


def _blame_filters(query: Query) -> NoResults:
    names = [name for name in query.filters if name != "scope"]
    names += [name for name in ("q", "where", "since", "until", "hidden") if getattr(query, name)]

    culprits = []
    removals = []
    for name in names[:_MOST_FILTERS_TRIED]:
        without = query.without(name)
        if first(with_defaults(without).but(sort=""), 1):
            described = describe_filter(query, name)
            culprits.append(described)
            removals.append(Link(f"Remove “{described}”", visualize_url(without)))

    if len(culprits) == 1:
        return NoResults(f"The filter “{culprits[0]}” leaves nothing.", removals)
    if culprits:
        reason = "These filters match nothing together. Without any one of them there are results."
        return NoResults(reason, removals)
    listed = "; ".join(describe_filter(query, name) for name in names)
    reason = f"Nothing matches, even with any one of these filters left out: {listed}."
    return NoResults(reason, [Link("Clear all filters", reverse("visualize"))])
