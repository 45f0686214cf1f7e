"""Who a request comes from, and whether it may read."""

import base64
from dataclasses import dataclass

from django.conf import settings
from django.http import HttpRequest
from django.http.request import split_domain_port

from benchmark.core.protocol.addresses import is_loopback
from benchmark.models import Role, Token

_FORWARDING = ("HTTP_FORWARDED", "HTTP_X_FORWARDED", "HTTP_X_REAL_IP", "HTTP_VIA")


@dataclass(frozen=True)
class Actor:
    """Someone who changes things: by a token, or signed in to the pages."""

    name: str
    is_admin: bool = False

    @classmethod
    def of_token(cls, token: Token) -> "Actor":
        return cls(token.user, token.role == Role.ADMIN)


def presented_token(request: HttpRequest) -> str | None:
    """A bearer token, or the password of HTTP Basic."""
    scheme, _, credential = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() == "basic":
        try:
            return base64.b64decode(credential).decode().partition(":")[2]
        except ValueError:
            return ""
    return credential.strip() if scheme.lower() == "bearer" else None


def reading_is_open(request: HttpRequest) -> bool:
    """Whether this request may read with no token and no sign-in.

    On a private lab the Host must be loopback too: else a web page could read it through a name that it points here.
    """
    if settings.AILAB_OPEN_READING:
        return True
    return (
        settings.AILAB_BOUND_TO_LOOPBACK
        and not settings.AILAB_PUBLIC_URL
        and is_loopback(request.META.get("REMOTE_ADDR", ""))
        and is_loopback(split_domain_port(request.META.get("HTTP_HOST", ""))[0])
        and not any(name.startswith(_FORWARDING) for name in request.META)
    )


def absolute_url(request: HttpRequest, path: str) -> str:
    return (
        f"{settings.AILAB_PUBLIC_URL}{path}"
        if settings.AILAB_PUBLIC_URL
        else request.build_absolute_uri(path)
    )
