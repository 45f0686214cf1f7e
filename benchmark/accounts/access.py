"""Who a request comes from, and whether it may read."""

import base64
from dataclasses import dataclass

from django.conf import settings
from django.http import HttpRequest
from django.http.request import split_domain_port

from benchmark.core.protocol.addresses import is_loopback
from benchmark.models import Role, Token

# The name under which the lab files the jobs that it queues itself.
LAB_USER = "ailab"
_PROXY_HEADERS = ("HTTP_FORWARDED", "HTTP_X_FORWARDED", "HTTP_X_REAL_IP", "HTTP_VIA")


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
            _, _, password = base64.b64decode(credential).decode().partition(":")
        except ValueError:
            return ""
        return password
    if scheme.lower() == "bearer":
        return credential.strip()
    return None


def reading_is_open(request: HttpRequest) -> bool:
    """Whether this request may read with no token and no sign-in."""
    if settings.AILAB_OPEN_READING:
        return True
    if settings.AILAB_PUBLIC_URL or not settings.AILAB_BOUND_TO_LOOPBACK:
        return False
    # A request that came through a proxy on this machine may be from anywhere.
    if any(name.startswith(_PROXY_HEADERS) for name in request.META):
        return False
    # The Host must be loopback too, or a web page could read the lab through a name of its own
    # that it points at this machine.
    host, _ = split_domain_port(request.META.get("HTTP_HOST", ""))
    return is_loopback(request.META.get("REMOTE_ADDR", "")) and is_loopback(host)


def absolute_url(request: HttpRequest, path: str) -> str:
    if settings.AILAB_PUBLIC_URL:
        return f"{settings.AILAB_PUBLIC_URL}{path}"
    return request.build_absolute_uri(path)
