"""Moves files between this machine and the server."""

import hashlib
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import BinaryIO

from ailab.client.following import outlasting_restarts
from ailab.planning.plans import Work
from benchmark.core.errors import LabError, UserError
from benchmark.core.protocol.client_messages import Hashes, SubmissionRequest
from lab_agent.service.server_api import Connection


def upload_missing(
    connection: Connection,
    request: SubmissionRequest,
    work: Work,
    on_upload: Callable[[str, int, int], None],
    on_trouble: Callable[[str], None],
) -> None:
    """The server checks the request first, so that a mistake in it costs no upload."""
    missing = set(connection.post("/api/v1/submissions/check", Hashes, request).hashes)
    names: dict[str, str] = {}
    for plan in work.plans:
        names |= plan.files()

    def show_progress(sha256: str, sent: int, size: int) -> None:
        on_upload(names[sha256], sent, size)

    # One file at a time, so that each has the whole patience: one may take longer to send.
    for sha256, path in work.paths.items():
        if sha256 in missing:
            upload = partial(connection.upload, {sha256: path}, show_progress)
            outlasting_restarts(upload, on_trouble)


def download_file(connection: Connection, sha256: str, to: str | Path) -> None:
    """`to` changes only once the file's hash has been checked."""
    digest = hashlib.sha256()
    with replacing(to) as file:
        for piece in connection.download(sha256):
            digest.update(piece)
            file.write(piece)
        if digest.hexdigest() != sha256:
            raise LabError(
                f"The file {sha256} came with another hash. "
                "Try again, or check the server's storage."
            )


@contextmanager
def replacing(to: str | Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `to` only if the block ends well."""
    target = Path(to).resolve()
    if target.exists() and not target.is_file():
        raise UserError(f"{to} is not a regular file. Give the path of a file to write.")
    if not target.parent.is_dir():
        raise UserError(f"{to} cannot be written: there is no folder {target.parent}.")
    draft = target.with_name(f".ailab-{secrets.token_hex(8)}.part")
    try:
        with draft.open("xb") as file:
            yield file
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
