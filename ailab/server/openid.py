"""Reads the settings of sign-in by OpenID Connect."""

import re
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from ailab.server import environment as env
from benchmark.core.errors import UserError
from benchmark.core.protocol.addresses import is_loopback

_URL = re.compile(r"https?://([\w.-]+|\[::1\])(:\d{1,5})?(/[^\s?#]*)?")
_ENTRY = re.compile(r"anyone|group:.+|[^@\s]*@[^@\s]+")
_WHO = (
    "List who may sign in, with commas between: addresses, @DOMAIN, group:NAME, "
    'or "anyone" for all whom the provider knows.'
)


@dataclass(frozen=True)
class Provider:
    issuer: str
    name: str
    client_id: str
    client_secret: str = field(repr=False)
    scopes: str
    allowed: frozenset[str]


def provider() -> Provider | None:
    issuer = env.text("AILAB_OIDC_ISSUER").removesuffix("/.well-known/openid-configuration")
    if not issuer:
        return None
    host = _host(issuer)
    env.require_extra("oidc", "AILAB_OIDC_ISSUER names a provider", "authlib")
    return Provider(
        issuer=issuer.rstrip("/"),
        name=host,
        client_id=_required("AILAB_OIDC_CLIENT_ID"),
        client_secret=_required("AILAB_OIDC_CLIENT_SECRET"),
        scopes=env.text("AILAB_OIDC_SCOPES"),
        allowed=_allowed(),
    )


def _host(issuer: str) -> str:
    host = urlsplit(issuer).hostname if _URL.fullmatch(issuer) else None
    if not host or not (issuer.startswith("https://") or is_loopback(host)):
        raise UserError(
            f'AILAB_OIDC_ISSUER is "{issuer}". Write it like https://login.example.com/realms/lab.'
        )
    return host


def _required(name: str) -> str:
    if not env.text(name):
        raise UserError(f"AILAB_OIDC_ISSUER needs {name}, which the provider gives.")
    return env.text(name)


def _allowed() -> frozenset[str]:
    """There is no default, since a provider such as Google knows everyone."""
    allowed = set()
    for typed in env.text("AILAB_OIDC_ALLOW").split(","):
        entry = typed.strip()
        if entry and not _ENTRY.fullmatch(entry):
            raise UserError(f'AILAB_OIDC_ALLOW has "{entry}". {_WHO}')
        if entry:
            allowed.add(entry if entry.startswith("group:") else entry.lower())
    if not allowed:
        raise UserError(f"AILAB_OIDC_ISSUER needs AILAB_OIDC_ALLOW. {_WHO}")
    return frozenset(allowed)
