"""What every write from a page has: POST, a signed-in account, and a message on the next page."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib import messages
from django.contrib.auth.forms import AuthenticationForm
from django.http import HttpRequest, HttpResponseBase, HttpResponseRedirect
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme

from benchmark.accounts.access import Actor
from benchmark.core.errors import UserError
from benchmark.exceptions import RequestError
from benchmark.pages.base.decorators import View, page, with_policy

# Every page that has a form is below this, and a form may lead back nowhere else.
_PAGES_PREFIX = "/benchmark/"


def signed_in(request: HttpRequest) -> Actor | None:
    user = request.user
    if not user.is_authenticated:
        return None
    return Actor(user.get_username(), is_admin=user.is_staff)


def action(home: str) -> Callable[[View], View]:
    """The view is given the actor after the request. Open reading and tokens never suffice.

    `home` names the route of the page to which the action's own address leads.
    """

    def decorate(view: View) -> View:
        shown = page(_with_errors_as_messages(view))

        @with_policy
        @wraps(view)
        def wrapper(request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
            if request.method != "POST":
                # A browser comes here from its history, or from a sign-in that began here.
                return redirect(home)
            actor = signed_in(request)
            if not actor:
                return _ask_to_sign_in(request)
            return shown(request, actor, **kwargs)

        return wrapper

    return decorate


def redirect_back(request: HttpRequest, message: str = "") -> HttpResponseRedirect:
    """To the page whose form was sent."""
    if message:
        messages.success(request, message)
    return HttpResponseRedirect(_page_of_form(request))


def _with_errors_as_messages(view: View) -> View:
    def wrapper(request: HttpRequest, actor: Actor, **kwargs: Any) -> HttpResponseBase:
        try:
            return view(request, actor, **kwargs)
        except RequestError:
            # It has a status of its own, so `page` shows it.
            raise
        except UserError as error:
            messages.error(request, str(error))
            return redirect_back(request)

    return wrapper


def _ask_to_sign_in(request: HttpRequest) -> HttpResponseBase:
    """The sign-in leads back to the page that has the button, and does not press it."""
    context = {
        "form": AuthenticationForm(request),
        "next": _page_of_form(request),
        "refusal": "Nothing was changed, because you are not signed in. Sign in, and try again.",
    }
    return render(request, "accounts/sign_in.html", context, status=403)


def _page_of_form(request: HttpRequest) -> str:
    path = request.POST.get("back", "")
    is_a_page = path.startswith(_PAGES_PREFIX) and path.isprintable()
    if is_a_page and url_has_allowed_host_and_scheme(path, None):
        return path
    return reverse("queue")
