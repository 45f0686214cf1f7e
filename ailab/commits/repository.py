"""Asks a git repository about its commits, and keeps a worktree of it."""

import os
import shutil
import subprocess
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Self

from benchmark.core.errors import UserError
from benchmark.core.results.batch import Revision

# A git hook sets these. They would point every command, in any folder, at the user's own checkout.
_REDIRECTS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")
_GIT_SECONDS = 1800


class GitError(UserError):
    """A git command failed."""


@dataclass(frozen=True)
class Repository:
    git_dir: Path
    folder: Path

    @classmethod
    def at(cls, folder: Path) -> Self:
        try:
            git_dir = _git(folder, "rev-parse", "--path-format=absolute", "--git-common-dir")
        except GitError as error:
            raise GitError(
                f"{folder.absolute()} cannot be used as a git repository: {error} Use --repo."
            ) from None
        return cls(Path(git_dir), folder)

    def resolve(self, name: str) -> str:
        try:
            return self._git("rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}")
        except GitError:
            raise GitError(
                f'"{name}" is not a commit or a branch of {self.folder.absolute()}.'
            ) from None

    def commits(self, after: str, until: str) -> list[str]:
        """Oldest first. A merge counts as one, since its branch's commits never stood on this."""
        listed = self._git("rev-list", "--first-parent", "--reverse", f"{after}..{until}", "--")
        return listed.split()

    def describe(self, commit: str) -> str:
        return self._git("log", "-1", "--no-show-signature", "--format=%h %s", commit, "--")

    def revision(self, commit: str, branch: str | None) -> Revision:
        time = self._git("log", "-1", "--no-show-signature", "--format=%cI", commit, "--")
        return Revision(
            commit=commit, branch=branch or "", commit_time=datetime.fromisoformat(time)
        )

    def is_merge(self, commit: str) -> bool:
        parents = self._git("rev-parse", f"{commit}^@").split()
        return len(parents) > 1

    def split_remote(self, branch: str) -> tuple[str, str]:
        """`origin/main` as its remote and its name there. A local branch has the remote `""`."""
        remote, _, name = branch.partition("/")
        if name and remote in self._git("remote").split():
            return remote, name
        return "", branch

    def fetch(self, remote: str, name: str) -> None:
        refspec = f"+refs/heads/{name}:refs/remotes/{remote}/{name}"
        self._git("fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--", remote, refspec)

    def check_out(self, commit: str, tree: Path) -> None:
        """Untracked files stay in the worktree, so that its next build is incremental."""
        if not self._moved(tree, commit):
            shutil.rmtree(tree, ignore_errors=True)
            self._git(
                "worktree", "add", "--quiet", "--force", "--force", "--detach", str(tree), commit
            )
        if (tree / ".gitmodules").exists():
            _git(tree, "submodule", "update", "--init", "--recursive", "--force")

    def _moved(self, tree: Path, commit: str) -> bool:
        """False if the worktree is missing or damaged, as by a lock that a killed git left."""
        # Without a link of its own, git would take the folder for a part of whatever checkout
        # lies above it.
        if not (tree / ".git").is_file():
            return False
        try:
            _git(tree, "checkout", "--quiet", "--force", "--detach", commit, "--")
        except GitError:
            return False
        return True

    def _git(self, *arguments: str) -> str:
        return _git(self.folder, *arguments)


def undirected_environment() -> dict[str, str]:
    """This process's environment, in which git goes by its working folder alone."""
    return {name: value for name, value in os.environ.items() if name not in _REDIRECTS}


def _git(folder: Path, *arguments: str) -> str:
    try:
        ended = subprocess.run(
            ["git", "-C", str(folder), "-c", f"core.hooksPath={os.devnull}", *arguments],
            env=undirected_environment() | {"GIT_TERMINAL_PROMPT": "0"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=_GIT_SECONDS,
        )
    except FileNotFoundError:
        raise UserError("git is not installed, or is not on the PATH.") from None
    except subprocess.TimeoutExpired:
        raise GitError(f"git {arguments[0]} did not end within {_GIT_SECONDS} s.") from None
    if ended.returncode:
        complaint = " ".join(ended.stderr.split())[-500:].removesuffix(".")
        raise GitError(f"git {arguments[0]} says: {complaint}.")
    return ended.stdout.strip()
