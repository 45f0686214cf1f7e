"""`ailab backup`. It works on the database itself, so it runs where the server does."""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import click

from ailab.cli.display.output import first_and_more, say
from ailab.server.preparation import using_database
from benchmark.core.errors import LabError, UserError


@click.command()
@click.argument("archive", type=click.Path(dir_okay=False, allow_dash=True, path_type=Path))
def backup(archive: Path) -> None:
    """Write the whole lab to ARCHIVE, a new zip file or - for a pipe. The server may keep running.

    Run this where the server runs, with its settings.
    """
    with using_database(), _new_archive(archive) as output:
        # Django's models can be imported only once it is set up.
        from benchmark.operations.backup.writing import write_archive

        contents = write_archive(output)
    say(f"Backed up {contents.summary()}.")
    if lost := contents.lost_files:
        raise LabError(
            f"The archive lacks the file {first_and_more(lost)}, "
            "missing from storage or damaged there. All else is in it. Check AILAB_STORAGE_URL."
        )


@contextmanager
def _new_archive(path: Path) -> Iterator[IO[bytes]]:
    """A file that only this account can read, and that gets its name once it is whole."""
    if str(path) == "-":
        if sys.stdout.isatty():
            raise UserError(
                "An archive cannot be written to a terminal. Give a file's name, or a pipe."
            )
        yield sys.stdout.buffer
        return
    if path.exists():
        raise UserError(f"{path} exists. Give the archive a new name.")
    if not os.access(path.parent, os.W_OK | os.X_OK):
        raise UserError(
            f"{path} cannot be written: "
            f"{path.parent} is not a folder that this account can write to."
        )
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=".ailab-backup-")
    try:
        with open(descriptor, "wb") as file:
            yield file
            file.flush()
            os.fsync(descriptor)
        os.rename(draft, path)
    finally:
        Path(draft).unlink(missing_ok=True)
