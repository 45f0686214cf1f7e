"""Keeps credentials out of what is stored.

FAI-PEP's tools repeat their own command line in results and logs.
"""

import re

_TOKEN = re.compile(r"ailab_[\w-]{43}(?![\w-])", re.ASCII)
_FLAG = re.compile(r"""(--remote_access_token(?:['"]?,? ['"]?|=))(?!--)[^\s'"\\]+""")
_LOGIN = r"""(https?://)[^\s/@'"\\]{1,500}+@"""


def scrubbed(text: str) -> str:
    text = _FLAG.sub(r"\1REDACTED", text)
    text = re.sub(_LOGIN, r"\1", text)
    return _TOKEN.sub("REDACTED", text)


def without_upload_logins(text: str) -> str:
    """A password in the client's --server_addr ends up in the URL of each file that it uploads."""
    return re.sub(_LOGIN + r"(?=[^\s/]{1,300}+/+media/[0-9a-f]{64}/)", r"\1", text)


def holds_token(text: str) -> bool:
    return bool(_TOKEN.search(text))
