"""What every write from a page has: POST, a signed-in account, and a message on the next page."""

from functools import wraps
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponseBase, HttpResponseRedirect
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST

from benchmark.accounts.access import Actor
from benchmark.core.errors import UserError
from benchmark.exceptions import Forbidden, RequestError
from benchmark.pages.base.decorators import View, page

# Every page that has a form is below this, and a form may lead back nowhere else.
_PAGES_PREFIX = "/benchmark/"


def signed_in(request: HttpRequest) -> Actor | None:
    user = request.user
    if not user.is_authenticated:
        return None
    return Actor(user.get_username(), is_admin=user.is_staff)


def action(view: View) -> View:
    """The view is given the actor after the request. Open reading and tokens never suffice."""

    @page
    @require_POST
    @wraps(view)
    def wrapper(request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
        actor = signed_in(request)
        if not actor:
            raise Forbidden("Nothing was changed: this needs an account. Sign in, and try again.")
        try:
            return view(request, actor, **kwargs)
        except RequestError:
            # It has a status of its own, so `page` shows it.
            raise
        except UserError as error:
            messages.error(request, str(error))
            return redirect_back(request)

    return wrapper


def redirect_back(request: HttpRequest, message: str = "") -> HttpResponseRedirect:
    """To the page whose form was sent."""
    if message:
        messages.success(request, message)
    path = request.POST.get("back", "")
    is_a_page = path.startswith(_PAGES_PREFIX) and path.isprintable()
    if is_a_page and url_has_allowed_host_and_scheme(path, None):
        return HttpResponseRedirect(path)
    return HttpResponseRedirect(reverse("queue"))
