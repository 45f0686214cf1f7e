"""Serves plotly.js from the plotly wheel, so that a lab needs no connection to the outside."""

import gzip
from functools import cache
from importlib import metadata, resources

from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.views.decorators.cache import cache_control
from django.views.decorators.http import require_safe
from django.views.decorators.vary import vary_on_headers

_CONTENT_TYPE = "text/javascript; charset=utf-8"


def script_path() -> str:
    return reverse("plotly", args=[_version()])


@require_safe
@vary_on_headers("Accept-Encoding")
@cache_control(public=True, max_age=365 * 86400, immutable=True)
def serve(request: HttpRequest, version: str) -> HttpResponse:
    """The version is in the path only so that browsers fetch the script again after an upgrade."""
    if "gzip" in request.headers.get("Accept-Encoding", ""):
        headers = {"Content-Encoding": "gzip"}
        return HttpResponse(_compressed(), content_type=_CONTENT_TYPE, headers=headers)
    return HttpResponse(_source(), content_type=_CONTENT_TYPE)


@cache
def _version() -> str:
    return metadata.version("plotly")


def _source() -> bytes:
    return resources.files("plotly").joinpath("package_data", "plotly.min.js").read_bytes()


@cache
def _compressed() -> bytes:
    return gzip.compress(_source(), compresslevel=5)
