"""The page on which people make and revoke their own tokens."""

from datetime import timedelta

from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache

from benchmark.accounts import tokens
from benchmark.accounts.access import Actor, absolute_url
from benchmark.core.errors import UserError
from benchmark.exceptions import Forbidden, NotFound
from benchmark.models import Role, Token
from benchmark.pages.base.actions import action, redirect_back, signed_in
from benchmark.pages.base.decorators import page

_LIFETIMES = {
    "never": None,
    "in 7 days": timedelta(days=7),
    "in 30 days": timedelta(days=30),
    "in 90 days": timedelta(days=90),
    "in a year": timedelta(days=365),
}
_MOST_ENDED = 20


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
    expiry = request.POST.get("expires", "never")
    if expiry not in _LIFETIMES:
        raise UserError(f"Choose when the token expires: {', '.join(_LIFETIMES)}.")
    assert isinstance(request.user, User)
    name = request.POST.get("name", "").strip()
    secret = tokens.create_once(name, role, request.user, _LIFETIMES[expiry])
    return _listing(request, secret)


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
        own = Token.objects.filter(owner__username=actor.name).order_by("-pk")
        valid = own.filter(pk__in=tokens.valid())
        ended = own.exclude(pk__in=tokens.valid())[:_MOST_ENDED]
        context["tokens"] = [*valid, *ended]
        context["roles"] = _roles(actor)
        context["expiries"] = list(_LIFETIMES)
    return render(request, "accounts/tokens.html", context)
