"""The commit and branch that a submission measures."""

import subprocess
from datetime import datetime

from benchmark.core.results.batch import Revision


def find_revision(commit: str | None = None, branch: str | None = None) -> Revision:
    """What is given, completed from the git checkout where that knows the commit."""
    asked = [
        "git",
        "log",
        "-1",
        "--no-show-signature",
        "--format=%H%n%cI%n%D",
        "--end-of-options",
        commit or "HEAD",
    ]
    try:
        shown = subprocess.run(
            [*asked, "--"], capture_output=True, text=True, timeout=10, check=True
        )
        found, time, names = shown.stdout.split("\n")[:3]
    except (OSError, subprocess.SubprocessError, ValueError):
        return Revision(commit=commit or "", branch=branch or "")
    checked_out = names.partition("HEAD -> ")[2].partition(",")[0]
    # A hash stays as it was typed, so that the same text finds it again; a name such as HEAD~2 would move.
    kept = commit if commit and found.startswith(commit) else found
    return Revision(
        commit=kept, branch=branch or checked_out, commit_time=datetime.fromisoformat(time)
    )
