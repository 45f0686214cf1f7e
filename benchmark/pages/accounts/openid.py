"""Signing in through an OpenID Connect provider: the way there, and the way back.

Authlib finds the provider's addresses, and checks the state, the nonce and the ID token.
"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, wraps
from typing import Any

import requests
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.models import User
from django.core.signing import Signer
from django.http import Http404, HttpRequest, HttpResponseBase
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.crypto import constant_time_compare
from django.utils.http import url_has_allowed_host_and_scheme

from benchmark.accounts import openid
from benchmark.accounts.access import absolute_url
from benchmark.exceptions import RequestError
from benchmark.pages.base.decorators import View, with_policy
from benchmark.pages.base.errors import error_page
from benchmark.templatetags.accounts import openid_provider

logger = logging.getLogger(__name__)

_SECONDS = 10
# In the session, while the person is at the provider.
_NEXT = "openid next"
_LINKING = "openid linking"


def _openid_view(view: View) -> View:
    @with_policy
    @wraps(view)
    def wrapper(request: HttpRequest) -> HttpResponseBase:
        if not settings.AILAB_OIDC:
            raise Http404
        try:
            return view(request)
        except RequestError as error:
            return error_page(request, str(error), error.http_status)

    return wrapper


@_openid_view
def begin(request: HttpRequest) -> HttpResponseBase:
    destination = request.GET.get("next", "")
    if not url_has_allowed_host_and_scheme(destination, None) or not destination.startswith("/"):
        destination = reverse("home")
    request.session[_NEXT] = destination
    request.session[_LINKING] = constant_time_compare(
        request.GET.get("link", ""), link_key(request)
    )
    with _talking_to_provider():
        callback = absolute_url(request, reverse("openid-callback"))
        response: HttpResponseBase = _provider().authorize_redirect(request, callback)
    return response


@_openid_view
def finish(request: HttpRequest) -> HttpResponseBase:
    with _talking_to_provider():
        claims = _claims(request)
    destination = request.session.pop(_NEXT, reverse("home"))
    if request.session.pop(_LINKING, False) and isinstance(request.user, User):
        openid.account_of(claims, linking=request.user)
        messages.success(request, f"You can now sign in with {openid_provider()} too.")
    else:
        login(request, openid.account_of(claims))
    return redirect(destination)


def link_key(request: HttpRequest) -> str:
    """Only the account's own page shows this, so no other site can have the account linked."""
    return Signer(salt="openid link").signature(str(request.user.pk))


def _claims(request: HttpRequest) -> openid.Claims:
    token = _provider().authorize_access_token(request)
    if "userinfo" not in token:
        raise ValueError("it gave no ID token")
    claims = dict(token["userinfo"])
    # Some providers put little more than `sub` in the ID token.
    if "userinfo_endpoint" in _provider().load_server_metadata():
        details = _provider().userinfo(token=token)
        if details.get("sub") == claims["sub"]:
            claims |= details
    return openid.Claims.model_validate(claims)


@cache
def _provider() -> Any:
    # It is an extra, which only a lab with a provider has.
    from authlib.integrations.django_client import OAuth

    provider = settings.AILAB_OIDC
    assert provider
    return OAuth().register(
        "provider",
        client_id=provider.client_id,
        client_secret=provider.client_secret,
        server_metadata_url=f"{provider.issuer}/.well-known/openid-configuration",
        client_kwargs={
            "scope": provider.scopes,
            "code_challenge_method": "S256",
            "default_timeout": _SECONDS,
        },
    )


class _ProviderAway(RequestError):
    http_status = 502


@contextmanager
def _talking_to_provider() -> Iterator[None]:
    from authlib.common.errors import AuthlibBaseError
    from joserfc.errors import JoseError

    name = openid_provider()
    try:
        yield
    except requests.RequestException as error:
        logger.warning("The OpenID provider gave no answer: %s", error)
        raise _ProviderAway(
            f"{name} does not answer as an OpenID provider. Try again later, or use a password."
        ) from None
    except (AuthlibBaseError, JoseError, ValueError) as error:
        logger.warning("A sign-in through the OpenID provider failed: %r", error)
        raise RequestError(
            f"The sign-in with {name} failed ({error!s:.200}). Start again."
        ) from None
