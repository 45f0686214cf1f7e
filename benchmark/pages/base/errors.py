"""The pages that say why a request was refused, or that the server failed."""

import sys

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.template.loader import render_to_string

from benchmark.db import outages

_TITLES = {401: "The token was refused", 403: "Not allowed", 404: "Not found"}


def error_page(request: HttpRequest, text: str, status: int) -> HttpResponse:
    context = {"title": _TITLES.get(status, "That did not work"), "text": text}
    response = render(request, "base/message.html", context, status=status)
    if status == 401:
        response.headers["WWW-Authenticate"] = 'Bearer realm="ailab"'
    return response


def server_error(request: HttpRequest) -> HttpResponse:
    """Django's `handler500`.

    It renders without the request, whose user would have to be read from the database.
    """
    error = sys.exception()
    if error and outages.is_outage(error):
        context = {"title": "The lab is away", "text": f"{outages.MESSAGE} Try again later."}
        return HttpResponse(render_to_string("base/message.html", context), status=503)
    return HttpResponse(render_to_string("500.html"), status=500)
