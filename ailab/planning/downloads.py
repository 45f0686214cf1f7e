"""The client's copies of the files that specs name by URL."""

import hashlib
import json
import os
from collections.abc import Mapping
from datetime import datetime, timedelta
from email.utils import parsedate_to_datetime
from pathlib import Path

from ailab.home import home
from benchmark.core.spec.files import FileEntry
from lab_agent.checksums import save
from lab_agent.web import SourceAway, ask

_VERSION_HEADERS = ("ETag", "Last-Modified", "Content-Length")
# Servers count a file's time in whole seconds, and many make its ETag from that.
_SETTLED = timedelta(seconds=2)


def copy_of(entry: FileEntry) -> Path:
    # The sums are part of the name, so a file that changed at its address is fetched again once
    # they are updated.
    name = hashlib.sha256(f"{entry.location} {entry.md5} {entry.sha256}".encode()).hexdigest()
    return home() / "downloads" / name


def bring_up_to_date(entry: FileEntry) -> list[str]:
    """Gives notes for the user.

    A checksum vouches for a copy; with none, the source is asked each time.
    """
    path = copy_of(entry)
    if path.exists() and (entry.md5.strip() or entry.sha256):
        return []
    try:
        _fetch_if_changed(entry, path)
    except SourceAway:
        if not path.exists():
            raise
        fetched = datetime.fromtimestamp(path.stat().st_mtime)
        return [
            f"{entry.location} cannot be reached, so the copy of {fetched:%F %R} is "
            "used. It may be out of date."
        ]
    return []


def _fetch_if_changed(entry: FileEntry, path: Path) -> None:
    version_file = path.with_suffix(".version")
    known = _read_version(version_file) if path.exists() else {}
    # Not If-Modified-Since, to which a file that was rolled back to an older one counts as
    # unchanged.
    condition = {"If-None-Match": known["ETag"]} if "ETag" in known else {}
    with ask(entry.location, condition) as answer:
        version = _version(answer.headers)
        if known and (answer.status_code == 304 or version == known):
            return
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(f".{os.getpid()}")
        try:
            save(entry, answer.iter_content(2**16), partial)
            version_file.unlink(missing_ok=True)
            partial.replace(path)
            version_file.write_text(json.dumps(version))
        finally:
            partial.unlink(missing_ok=True)


def _read_version(version_file: Path) -> dict[str, str]:
    try:
        return dict(json.loads(version_file.read_text()))
    except (FileNotFoundError, ValueError):
        return {}


def _version(headers: Mapping[str, str]) -> dict[str, str]:
    """The headers that change whenever the file does. Empty if there are none to rely on."""
    if not _is_dependable(headers):
        return {}
    return {name: headers[name] for name in _VERSION_HEADERS if name in headers}


def _is_dependable(headers: Mapping[str, str]) -> bool:
    """A file that has only just changed may change again under the same time."""
    if "Last-Modified" not in headers:
        return "ETag" in headers
    try:
        now = parsedate_to_datetime(headers["Date"])
        age = now - parsedate_to_datetime(headers["Last-Modified"])
    except (KeyError, ValueError, TypeError):
        return False
    return age >= _SETTLED
