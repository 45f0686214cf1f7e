"""Plotly figures as plain data, and the script that draws them, served from the plotly wheel."""

import gzip
import html
from dataclasses import dataclass, field
from functools import cache
from importlib import metadata, resources

from django.http import HttpRequest, HttpResponse
from django.views.decorators.cache import cache_control
from django.views.decorators.http import require_safe
from django.views.decorators.vary import vary_on_headers

# Plotly's own attributes. A colour may be one of the stylesheet's, as in "var(--accent)".
Attributes = dict[str, object]


@dataclass(frozen=True)
class Figure:
    """`description` is read out in its place. A point whose `customdata` is a path leads there when clicked."""

    description: str
    data: list[Attributes]
    layout: Attributes = field(default_factory=dict)
    height: int = 320


def plain(text: str) -> str:
    """Users' text for a label or a hover, where Plotly would otherwise read tags and templates in it."""
    return html.escape(text, quote=False).replace("%{", "&#37;{")


@cache
def script_path() -> str:
    return f"/plotly/{metadata.version('plotly')}/plotly.min.js"


@require_safe
@vary_on_headers("Accept-Encoding")
@cache_control(public=True, max_age=365 * 86400, immutable=True)
def script(request: HttpRequest, version: str) -> HttpResponse:
    """The version is in the path only so that browsers fetch the script again after an upgrade."""
    kind = "text/javascript; charset=utf-8"
    if "gzip" in request.headers.get("Accept-Encoding", ""):
        return HttpResponse(_compressed(), content_type=kind, headers={"Content-Encoding": "gzip"})
    return HttpResponse(_source(), content_type=kind)


def _source() -> bytes:
    return resources.files("plotly").joinpath("package_data", "plotly.min.js").read_bytes()


@cache
def _compressed() -> bytes:
    return gzip.compress(_source(), compresslevel=5)
