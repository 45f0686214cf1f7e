"""Requests to web servers other than the lab's own."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING

from benchmark.core.errors import UserError

if TYPE_CHECKING:
    from requests import Response


class SourceAway(UserError):
    """An address's server gave no answer, or could not serve just now."""


class NotFound(UserError):
    """An address's server has no such file."""


def without_password(text: str) -> str:
    """Messages go into a job's log, which every reader of the lab can see."""
    return re.sub(r"(?<=://)[^/\s]*@", "", text)


@contextmanager
def ask(
    url: str, headers: Mapping[str, str], cure: str = "Check it, or name a local copy."
) -> Iterator["Response"]:
    """An answer whose body has not been read yet."""
    # Importing it takes 100 ms, which a local run does not need to spend.
    import requests

    shown = without_password(url)
    answer = None
    with requests.Session() as session:
        # Else ~/.netrc, which may hold the lab's token, would be read for a stranger's address.
        session.trust_env = False
        session.proxies = requests.utils.get_environ_proxies(url)
        session.verify = os.environ.get("REQUESTS_CA_BUNDLE") or True
        try:
            with session.get(url, headers=headers, stream=True, timeout=(5, 60)) as answer:
                _require_success(shown, answer)
                yield answer
        except (requests.RequestException, ValueError) as error:
            message = f"{shown} cannot be downloaded ({type(error).__name__}). {cure}".strip()
            if answer is None and isinstance(error, requests.ConnectionError | requests.Timeout):
                raise SourceAway(message) from None
            raise UserError(message) from None


def _require_success(url: str, answer: "Response") -> None:
    message = f"{url} answers {answer.status_code} {answer.reason}."
    if answer.status_code >= 500 or answer.status_code == 429:
        raise SourceAway(message)
    if answer.status_code == 404:
        raise NotFound(message)
    if not answer.ok:
        raise UserError(message)
