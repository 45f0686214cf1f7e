"""Removes the folders that programs have worked in."""

import os
import shutil
from pathlib import Path


def remove_tree(root: Path) -> None:
    """Remove a folder if it is there, even where a program took away the permission to."""
    for folder, names, _ in os.walk(root):
        for name in names:
            path = Path(folder, name)
            if not path.is_symlink():
                path.chmod(0o700)
    if root.exists():
        shutil.rmtree(root)
