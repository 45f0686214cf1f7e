"""Which server to talk to, and with which token."""

import os
from contextlib import suppress
from urllib.parse import urlsplit

from ailab.home import public_marker, token_file
from ailab.variables import default_of
from benchmark.core.errors import UserError
from benchmark.core.protocol.addresses import is_loopback
from lab_agent.service.server_api import Connection

DEFAULT_SERVER = default_of("AILAB_SERVER")


def connect(role: str, server: str | None = None, token: str | None = None) -> Connection:
    """By the arguments, else AILAB_SERVER and AILAB_TOKEN, else the defaults.

    The default token is this home's own for the role.
    """
    url = server or os.environ.get("AILAB_SERVER") or DEFAULT_SERVER
    url = url.strip().rstrip("/")
    if not _is_server_address(url):
        # An address with an @ may hold a password, which is not repeated.
        fault = "holds a login, which goes in AILAB_TOKEN" if "@" in url else f'is "{url}"'
        raise UserError(f"The server's address {fault}. Write AILAB_SERVER like {DEFAULT_SERVER}.")
    given = (token or os.environ.get("AILAB_TOKEN") or "").strip()
    if not (given.isascii() and given.isprintable()):
        raise UserError("AILAB_TOKEN holds characters that no token has. Copy it again.")

    def find_token() -> str | None:
        return given or _home_token(role, url)

    return Connection(url, find_token)


def is_lab_unset(url: str) -> bool:
    """Whether no server was named and none has run here, as on a machine for local runs only."""
    return url == DEFAULT_SERVER and not token_file("user").exists()


def _is_server_address(url: str) -> bool:
    try:
        address = urlsplit(url)
        port = address.port
    except ValueError:
        return False
    if address.scheme not in ("http", "https") or address.username:
        return False
    return bool(address.hostname) and port != 0


def _home_token(role: str, url: str) -> str | None:
    """This home's tokens are for its own server, and are sent to no other."""
    host = urlsplit(url).hostname or ""
    with suppress(OSError):
        if is_loopback(host) or public_marker().read_text() == url:
            return token_file(role).read_text().strip()
    return None
