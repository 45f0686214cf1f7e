"""Small disks that can be filled, mounted where only one thread and what it starts can see them."""

import ctypes
import os
import shutil
import subprocess
from contextlib import contextmanager

CLONE_NEWNS = 0x20000


def keep_mounts_private():
    """For the rest of the calling thread's life."""
    if ctypes.CDLL(None, use_errno=True).unshare(CLONE_NEWNS):
        raise OSError(ctypes.get_errno(), "unshare failed")
    subprocess.run(["mount", "--make-rprivate", "/"], check=True)


class Disk:
    def __init__(self, folder, mebibytes):
        self.folder = folder
        folder.mkdir(parents=True)
        subprocess.run(
            ["mount", "-t", "tmpfs", "-o", f"size={mebibytes}m", "tmpfs", folder], check=True
        )

    @contextmanager
    def full(self):
        """Gives a function that takes up whatever room has been freed since."""
        with (self.folder / "filler").open("wb", buffering=0) as filler:

            def top_up():
                # Room is taken page by page, since others may be taking and freeing it too.
                try:
                    while True:
                        filler.write(
                            bytes(min(max(shutil.disk_usage(self.folder).free, 4096), 2**22))
                        )
                except OSError:
                    return

            try:
                top_up()
                yield top_up
            finally:
                os.unlink(filler.name)
