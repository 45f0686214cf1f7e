"""Starts one of FAI-PEP's programs, unchanged, so that its POSTs send the token in ~/.netrc.

Usage: python with_netrc.py FAI-PEP/benchmarking/run_bench.py ARGUMENTS...

FAI-PEP reads ~/.netrc only for downloads. A token in --server_addr would reach the server too, but
FAI-PEP prints that address in Result URLs and logs. This file needs only what FAI-PEP needs, so it
can be copied to a machine that has no ailab.
"""

import runpy
import sys
from pathlib import Path
from typing import Any

import aiohttp
import requests
from requests.utils import get_netrc_auth

plain_post = requests.Session.post
plain_async_post = aiohttp.ClientSession.post


def with_token(url: str, options: dict[str, Any]) -> dict[str, Any]:
    login = get_netrc_auth(url)
    if not login:
        return options
    _, token = login
    headers = options.get("headers", {}) | {"Authorization": f"Bearer {token}"}
    return options | {"headers": headers}


def post(session: requests.Session, url: str, **options: Any) -> requests.Response:
    return plain_post(session, url, **with_token(url, options))


def async_post(session: Any, url: str, **options: Any) -> Any:
    """A lab's heartbeats go this way."""
    return plain_async_post(session, url, **with_token(url, options))


def main() -> None:
    if len(sys.argv) < 2 or not Path(sys.argv[1]).is_file():
        sys.exit("Usage: python with_netrc.py FAI-PEP/benchmarking/run_bench.py ARGUMENTS...")
    program = Path(sys.argv[1]).resolve()

    requests.Session.post = post  # type: ignore[assignment, method-assign]
    aiohttp.ClientSession.post = async_post

    # The program sees the arguments and the import path that it would have if started directly.
    sys.argv = sys.argv[1:]
    sys.path[0] = str(program.parent)
    runpy.run_path(str(program), run_name="__main__")


if __name__ == "__main__":
    main()
