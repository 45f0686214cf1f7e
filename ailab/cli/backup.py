"""`ailab backup` and `ailab restore`. Both work on the database itself, so they run where the server does."""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import click

from ailab.cli.display.output import say
from ailab.server.preparation import open_database, using_database
from benchmark.core.errors import LabError, UserError


@click.command()
@click.argument("archive", type=click.Path(dir_okay=False, allow_dash=True, path_type=Path))
def backup(archive: Path) -> None:
    """Write the whole lab to ARCHIVE, a new zip file or - for a pipe. The server may keep running.

    Run this where the server runs, with its settings.
    """
    with using_database(), _new_archive(archive) as output:
        from benchmark.operations.backup.writing import write_archive

        contents = write_archive(output)
    say(f"Backed up {contents.summary()}.")
    if lost := contents.lost_files:
        raise LabError(
            f"The archive lacks {_name_files(lost)}, missing from storage or damaged there. All else is in it. "
            "Check AILAB_STORAGE_URL."
        )


@click.command()
@click.argument("archive", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def restore(archive: Path) -> None:
    """Fill an empty lab from an ARCHIVE of `ailab backup`, whole or not at all.

    Run this before the server starts, with its settings. They may name another kind of database or storage.
    """
    with using_database():
        from benchmark.operations.backup.restoring import restore_archive

        contents = restore_archive(archive)
    open_database()
    say(
        f"Restored {contents.summary()} from {contents.time:%F %R} UTC. Tokens and accounts are as they were then."
    )
    if lost := contents.lost_files:
        say(f"The archive lacks {_name_files(lost)}, already lost when it was made.")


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
            f"{path} cannot be written: {path.parent} is not a folder that this account can write to."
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


def _name_files(hashes: list[str]) -> str:
    return f"the file {hashes[0]}" + (f" and {len(hashes) - 1:,} more" if hashes[1:] else "")
