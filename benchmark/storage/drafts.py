"""Files on their way into or out of storage, which lie in the home of the node that handles them."""

import fcntl
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from django.conf import settings
from filelock import FileLock


@contextmanager
def draft() -> Iterator[Path]:
    # Not a duty, which only one of the nodes would do.
    remove_abandoned()
    folder = settings.AILAB_HOME / "incoming"
    folder.mkdir(exist_ok=True)
    with ExitStack() as stack:
        with _sole_access():
            file = stack.enter_context(tempfile.NamedTemporaryFile(dir=folder, delete=False))
            stack.callback(Path(file.name).unlink, missing_ok=True)
            fcntl.flock(file, fcntl.LOCK_EX)
        yield Path(file.name)


def remove_abandoned() -> None:
    """Those whose process was killed, and so no longer holds their lock."""
    with suppress(OSError), _sole_access():
        for path in (settings.AILAB_HOME / "incoming").glob("*"):
            with suppress(OSError), path.open("rb") as file:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                path.unlink()


def _sole_access() -> FileLock:
    """Else a draft could be taken for abandoned between its making and its lock."""
    return FileLock(settings.AILAB_HOME / "incoming.lock")
