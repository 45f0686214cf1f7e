"""Files on their way into or out of storage. They lie in the home of the node that handles them."""

import fcntl
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from django.conf import settings
from filelock import FileLock


@contextmanager
def temp_file() -> Iterator[Path]:
    """An empty file, which is locked while the block lasts and then removed."""
    # A periodic task cannot do this, since it runs on only one of the nodes.
    remove_abandoned()
    folder = settings.AILAB_HOME / "incoming"
    folder.mkdir(exist_ok=True)
    with ExitStack() as stack:
        with _folder_lock():
            file = stack.enter_context(tempfile.NamedTemporaryFile(dir=folder, delete=False))
            path = Path(file.name)
            stack.callback(path.unlink, missing_ok=True)
            fcntl.flock(file, fcntl.LOCK_EX)
        yield path


def remove_abandoned() -> None:
    """Remove the files whose process was killed, and so no longer holds their lock."""
    with suppress(OSError), _folder_lock():
        for path in (settings.AILAB_HOME / "incoming").glob("*"):
            with suppress(OSError), path.open("rb") as file:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                path.unlink()


def _folder_lock() -> FileLock:
    """Without it, a new file could be taken for abandoned before it is locked."""
    return FileLock(settings.AILAB_HOME / "incoming.lock")
