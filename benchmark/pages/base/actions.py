"""What every write from a page has: POST, a signed-in account, and its outcome as a message on the next page."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponseBase, HttpResponseRedirect
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST

from benchmark.accounts.access import Actor
from benchmark.core.errors import UserError
from benchmark.exceptions import Forbidden, Refusal
from benchmark.pages.frame import View, page


def signed_in(request: HttpRequest) -> Actor | None:
    user = request.user
    return Actor(user.get_username(), is_admin=user.is_staff) if user.is_authenticated else None


def action(view: Callable[..., HttpResponseBase]) -> View:
    """The view is given the actor after the request. Open reading and tokens never suffice."""

    @page
    @require_POST
    @wraps(view)
    def acting(request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
        if not (actor := signed_in(request)):
            raise Forbidden("Nothing was changed: this needs an account. Sign in, and try again.")
        try:
            return view(request, actor, **kwargs)
        except Refusal:
            raise
        except UserError as error:
            messages.error(request, str(error))
            return back(request)

    return acting


def back(request: HttpRequest, news: str = "") -> HttpResponseRedirect:
    """To the page whose form was sent."""
    if news:
        messages.success(request, news)
    path = request.POST.get("back", "")
    is_ours = (
        path.startswith("/benchmark/")
        and path.isprintable()
        and url_has_allowed_host_and_scheme(path, None)
    )
    return HttpResponseRedirect(path if is_ours else "/benchmark/queue")
