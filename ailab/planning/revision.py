"""The commit and branch that a submission measures."""

import subprocess
from datetime import datetime

from benchmark.core.results.batch import Revision

# Prints a line each for the hash, the time and the names that point to the commit.
_GIT_LOG = ["git", "log", "-1", "--no-show-signature", "--format=%H%n%cI%n%D", "--end-of-options"]


def find_revision(commit: str | None = None, branch: str | None = None) -> Revision:
    """What is given, completed from the git checkout where that knows the commit."""
    command = [*_GIT_LOG, commit or "HEAD", "--"]
    try:
        shown = subprocess.run(command, capture_output=True, text=True, timeout=10, check=True)
        full_hash, time, names = shown.stdout.split("\n")[:3]
    except (OSError, subprocess.SubprocessError, ValueError):
        return Revision(commit=commit or "", branch=branch or "")
    # A hash stays as it was typed, so that the same text finds it again. A name such as HEAD~2
    # would move.
    if not (commit and full_hash.startswith(commit)):
        commit = full_hash
    if not branch:
        after_head = names.partition("HEAD -> ")[2]
        branch = after_head.partition(",")[0]
    return Revision(commit=commit, branch=branch, commit_time=datetime.fromisoformat(time))
