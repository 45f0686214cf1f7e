"""Addresses that the client and the server agree on."""

import ipaddress
from urllib.parse import urlencode


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def result_path(user_identifier: str) -> str:
    """The Result URL, less the server's address."""
    return f"/benchmark/visualize?{urlencode({'user_identifier': user_identifier})}"
