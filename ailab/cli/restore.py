"""`ailab restore`. It works on the database itself, so it runs where the server does."""

from pathlib import Path

import click

from ailab.cli.display.output import first_and_more, say
from ailab.server.preparation import open_database, using_database


@click.command()
@click.argument("archive", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def restore(archive: Path) -> None:
    """Fill an empty lab from an ARCHIVE of `ailab backup`, whole or not at all.

    Run this before the server starts, with its settings. They may name another kind of database
    or storage.
    """
    with using_database():
        # Django's models can be imported only once it is set up.
        from benchmark.operations.backup.restoring import restore_archive

        contents = restore_archive(archive)
    open_database()
    say(
        f"Restored {contents.summary()} from {contents.time:%F %R} UTC. "
        "Tokens and accounts are as they were then."
    )
    if lost := contents.lost_files:
        say(f"The archive lacks the file {first_and_more(lost)}, already lost when it was made.")
