"""What every page has: a check of who reads it, a content security policy, and refusals shown as messages."""

import sys
from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.template.loader import render_to_string

from benchmark.accounts import access, tokens
from benchmark.core.errors import UserError
from benchmark.db import outages
from benchmark.exceptions import Refusal

View = Callable[..., HttpResponseBase]

# Plotly styles its figures inline. Scripts come only from files of this server.
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_TITLES = {401: "The token was refused", 403: "Not allowed", 404: "Not found"}


def with_policy(view: View) -> View:
    @wraps(view)
    def guarded(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        response = view(request, *args, **kwargs)
        response.headers.setdefault("Content-Security-Policy", POLICY)
        return response

    return guarded


def page(view: View) -> View:
    """Let only readers in, and show a UserError as a message. A view that writes must check for more than this."""

    @with_policy
    @wraps(view)
    def framed(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        if not (access.reading_is_open(request) or request.user.is_authenticated):
            secret = access.presented_token(request)
            if secret is None:
                return redirect_to_login(request.get_full_path())
            if not tokens.find(secret):
                return message(
                    request, "The token is unknown here, or revoked. Sign in, or use another.", 401
                )
        try:
            if any("\0" in name + "".join(values) for name, values in request.GET.lists()):
                raise UserError(
                    "The address holds a NUL character (%00), which no name can have. Take it out."
                )
            return view(request, *args, **kwargs)
        except UserError as error:
            return message(
                request, str(error), error.http_status if isinstance(error, Refusal) else 400
            )

    return framed


def failure(request: HttpRequest) -> HttpResponse:
    """Django's `handler500`. It draws without the request, since the user would be read from the database."""
    error = sys.exception()
    if error and outages.is_outage(error):
        context = {"title": "The lab is away", "text": f"{outages.MESSAGE} Try again later."}
        return HttpResponse(render_to_string("base/message.html", context), status=503)
    return HttpResponse(render_to_string("500.html"), status=500)


def message(request: HttpRequest, text: str, status: int) -> HttpResponse:
    context = {"title": _TITLES.get(status, "That did not work"), "text": text}
    response = render(request, "base/message.html", context, status=status)
    if status == 401:
        response.headers["WWW-Authenticate"] = 'Bearer realm="ailab"'
    return response
