"""Addresses that the server's callers need to know.

The client and the agent run without Django, so they cannot reverse a route by its name. A test
holds these paths to the server's routes.
"""

import ipaddress
from urllib.parse import urlencode

VISUALIZE_PATH = "/benchmark/visualize"
STORE_RESULT_PATH = "/benchmark/store-result"
# Where `run_bench` posts its forms.
ACTIONS_PATH = "/benchmark/"


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def result_path(user_identifier: str) -> str:
    """The Result URL, less the server's address."""
    query = urlencode({"user_identifier": user_identifier})
    return f"{VISUALIZE_PATH}?{query}"
