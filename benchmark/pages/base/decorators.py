"""What wraps every page: a check of who reads it, a content security policy, and error pages."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponseBase

from benchmark.accounts import access, tokens
from benchmark.core.errors import UserError
from benchmark.exceptions import RequestError
from benchmark.pages.base.errors import error_page

View = Callable[..., HttpResponseBase]

# Plotly styles its figures inline. Scripts come only from files of this server.
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data:; connect-src 'self'; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'"
)


def with_policy(view: View) -> View:
    @wraps(view)
    def wrapper(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        response = view(request, *args, **kwargs)
        response.headers.setdefault("Content-Security-Policy", POLICY)
        return response

    return wrapper


def page(view: View) -> View:
    """Lets only readers in, and shows a UserError as a page. A view that writes needs `action`."""

    @with_policy
    @wraps(view)
    def wrapper(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        refusal = _refuse_stranger(request)
        if refusal is not None:
            return refusal
        try:
            _refuse_nul(request)
            return view(request, *args, **kwargs)
        except RequestError as error:
            return error_page(request, str(error), error.http_status)
        except UserError as error:
            return error_page(request, str(error), 400)

    return wrapper


def _refuse_stranger(request: HttpRequest) -> HttpResponseBase | None:
    """None for someone who may read."""
    if access.reading_is_open(request) or request.user.is_authenticated:
        return None
    secret = access.presented_token(request)
    if secret is None:
        return redirect_to_login(request.get_full_path())
    if tokens.find(secret):
        return None
    return error_page(request, f"{tokens.why_refused(secret)} Sign in, or use another.", 401)


def _refuse_nul(request: HttpRequest) -> None:
    """PostgreSQL would fail on a query that holds one."""
    for name, values in request.GET.lists():
        if "\0" in name + "".join(values):
            raise UserError(
                "The address holds a NUL character (%00), which no name can have. Take it out."
            )
