"""Which server to talk to, and with which token."""

import os
from contextlib import suppress
from urllib.parse import urlsplit

from ailab.home import public_marker, token_file
from benchmark.core.errors import UserError
from benchmark.core.protocol.addresses import is_loopback
from lab_agent.service.server_api import Connection

DEFAULT_SERVER = "http://127.0.0.1:8000"


def connect(role: str, server: str | None = None, token: str | None = None) -> Connection:
    """By the arguments, else AILAB_SERVER and AILAB_TOKEN, else the defaults and this home's token for the role."""
    url = (server or os.environ.get("AILAB_SERVER") or DEFAULT_SERVER).strip().rstrip("/")
    try:
        address = urlsplit(url)
        valid = (
            address.scheme in ("http", "https")
            and address.hostname
            and address.port != 0
            and not address.username
        )
    except ValueError:
        valid = False
    if not valid:
        # An address with an @ may hold a password, which is not repeated.
        fault = "holds a login, which goes in AILAB_TOKEN" if "@" in url else f'is "{url}"'
        raise UserError(f"The server's address {fault}. Write AILAB_SERVER like {DEFAULT_SERVER}.")
    given = (token or os.environ.get("AILAB_TOKEN") or "").strip()
    if not (given.isascii() and given.isprintable()):
        raise UserError("AILAB_TOKEN holds characters that no token has. Copy it again.")

    def find_token() -> str | None:
        if given:
            return given
        # This home's tokens are for its own server, and are sent to no other.
        with suppress(OSError):
            if is_loopback(address.hostname or "") or public_marker().read_text() == url:
                return token_file(role).read_text().strip()
        return None

    return Connection(url, find_token)
