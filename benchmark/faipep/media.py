"""Stored files as FAI-PEP's tools know them: by a URL that ends in their name, and by their md5."""

import hashlib
import re
from functools import partial
from urllib.parse import urlsplit

from benchmark.faipep.models import Checksum
from benchmark.storage import files

_PATH = re.compile(r"/media/([0-9a-f]{64})/[^/]+$")


def media_path(sha256: str, name: str) -> str:
    """Relative, since FAI-PEP's client joins it to the server's address."""
    # Its lab takes no escapes out of a name, so the name must need none.
    plain_name = re.sub(r"[^A-Za-z0-9_.-]", "_", name).lstrip(".") or "file"
    return f"media/{sha256}/{plain_name}"


def hash_in(url: str) -> str | None:
    """The file that an upload's URL stands for, by whatever name the client reached this server."""
    found = _PATH.search(urlsplit(url).path)
    if not found:
        return None
    return found[1]


def md5_of(sha256: str) -> str:
    known = Checksum.objects.filter(pk=sha256).first()
    if known:
        return known.md5
    new_md5 = partial(hashlib.md5, usedforsecurity=False)
    with files.local_copy(sha256) as path, path.open("rb") as file:
        md5 = hashlib.file_digest(file, new_md5).hexdigest()
    Checksum.objects.bulk_create([Checksum(file_id=sha256, md5=md5)], ignore_conflicts=True)
    return md5
