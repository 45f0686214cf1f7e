"""Remembers how far a branch has been benchmarked, and lists the commits that have come since."""

from dataclasses import dataclass
from pathlib import Path

from ailab.commits.repository import GitError, Repository


@dataclass(frozen=True)
class Watch:
    """`bookmark` is a file that holds the last commit dealt with."""

    repository: Repository
    branch: str
    bookmark: Path

    def new_commits(self) -> list[str]:
        """Oldest first.

        A watch begins at the branch's tip, and again there if its last commit has vanished.
        """
        remote, name = self.repository.split_remote(self.branch)
        if remote:
            self.repository.fetch(remote, name)
        tip = self.repository.resolve(self.branch)
        try:
            last = self.repository.resolve(self.bookmark.read_text())
        except (FileNotFoundError, GitError):
            return [tip]
        return self.repository.commits(last, tip)

    def mark_done(self, commit: str) -> None:
        draft = self.bookmark.with_suffix(".draft")
        draft.write_text(commit)
        draft.replace(self.bookmark)
