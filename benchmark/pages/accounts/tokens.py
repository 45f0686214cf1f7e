"""The page on which people make and revoke their own tokens."""

from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache

from benchmark.accounts import tokens
from benchmark.accounts.access import Actor, absolute_url
from benchmark.exceptions import Forbidden, NotFound
from benchmark.models import Role, Token
from benchmark.pages.base.actions import action, redirect_back, signed_in
from benchmark.pages.base.decorators import page


@page
def show(request: HttpRequest) -> HttpResponse:
    return _listing(request)


@never_cache
@action("tokens")
def create(request: HttpRequest, actor: Actor) -> HttpResponse:
    """Only this answer has the secret. A redirect would have to keep it in a cookie or session."""
    role = request.POST.get("role", Role.USER)
    if role not in _roles(actor):
        raise Forbidden(f"You can make tokens with the role {' or '.join(_roles(actor))}.")
    assert isinstance(request.user, User)
    name = request.POST.get("name", "").strip()
    return _listing(request, secret=tokens.create_once(name, role, request.user))


@action("tokens")
def revoke(request: HttpRequest, actor: Actor, number: int) -> HttpResponse:
    own = Token.objects.filter(pk=number, owner__username=actor.name)
    token = own.first()
    if not token:
        raise NotFound(f"You have no token {number}.")
    tokens.revoke(own)
    return redirect_back(request, f'"{token.name}" is revoked.')


def _roles(actor: Actor) -> list[str]:
    return Role.values if actor.is_admin else [Role.USER.value]


def _listing(request: HttpRequest, secret: str = "") -> HttpResponse:
    context: dict[str, object] = {
        "secret": secret,
        "server": absolute_url(request, "/").removesuffix("/"),
    }
    actor = signed_in(request)
    if actor:
        own = Token.objects.filter(owner__username=actor.name, revoked_at=None)
        context |= {"tokens": own.order_by("-pk"), "roles": _roles(actor)}
    return render(request, "accounts/tokens.html", context)
