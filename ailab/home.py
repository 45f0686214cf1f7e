"""AILAB_HOME: the folder for the database, files and secrets, and an agent's cache and spool."""

import os
import tempfile
from contextlib import suppress
from pathlib import Path

import platformdirs

from benchmark.core.errors import UserError


def home() -> Path:
    chosen = os.environ.get("AILAB_HOME") or platformdirs.user_data_dir("ailab")
    folder = Path(chosen).expanduser().absolute()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise UserError(
            f"AILAB_HOME {folder} cannot be made: {error.strerror}. Set it to a folder of yours."
        ) from None
    return folder


def token_file(role: str) -> Path:
    """Where a server on this home leaves its first token of a role."""
    return home() / f"{role}.token"


def public_marker() -> Path:
    """Exists while the server of this home is set up to be reached from other machines."""
    return home() / "public"


def write_secret(path: Path, text: str, *, replace: bool = True) -> None:
    """Write a file, whole or not at all, that only this account can read."""
    with tempfile.NamedTemporaryFile("w", dir=path.parent) as temporary:
        temporary.write(text + "\n")
        temporary.flush()
        if replace:
            path.unlink(missing_ok=True)
        # Unlike a rename, a link keeps the file of a process that got there first.
        with suppress(FileExistsError):
            os.link(temporary.name, path)
