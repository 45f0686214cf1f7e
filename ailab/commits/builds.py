"""Builds commits with the user's command, in a worktree of its own, and keeps what they make."""

import hashlib
import os
import shutil
import signal
import subprocess
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from ailab.commits.repository import GitError, Repository, undirected_environment
from ailab.home import home
from benchmark.core.errors import UserError
from benchmark.core.spec.files import inside_folder
from lab_agent.launch.diagnosis import last_lines
from lab_agent.runtimes import llama_cpp
from lab_agent.runtimes.program_libraries import libraries_of

KEPT_BUILDS = 100


class BuildFailed(UserError):
    """A commit does not build. That is not remembered, since the cause may lie elsewhere."""


class Builder:
    """`command` runs at the top of the worktree, and leaves the file `product` there."""

    def __init__(
        self,
        repository: Repository,
        command: str,
        product: str,
        timeout: float = 3600,
        say: Callable[[str], None] = lambda line: None,
    ) -> None:
        try:
            self.product = inside_folder(product)
        except ValueError:
            raise UserError(
                f'--product "{product}" should be a path from the top of the repository.'
            ) from None
        self.repository = repository
        self.command = command
        self.timeout = timeout
        self.say = say
        self.folder = home() / "builds" / digest(repository.git_dir, command, self.product)
        self.folder.mkdir(parents=True, exist_ok=True)

    def build(self, commit: str) -> Path:
        kept = self.folder / "commits" / commit / Path(self.product).name
        lock = FileLock(self.folder / "lock")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            self.say("Waiting for another ailab command to finish its build.")
            lock.acquire()
        try:
            kept.parent.mkdir(parents=True, exist_ok=True)
            os.utime(kept.parent)
            self._evict()
            if not kept.exists():
                self.say(f"Building {self.repository.describe(commit)}")
                made = self._make(commit, log=kept.with_name(".build.log"))
                self._keep_libraries(made, kept.parent)
                # It gets its name once it is whole, so that an interrupted copy is never taken
                # for a build.
                draft = kept.with_name(".partial")
                shutil.copy(made, draft)
                draft.replace(kept)
        finally:
            lock.release()
        return kept

    def _keep_libraries(self, product: Path, folder: Path) -> None:
        """llama-bench's work is done in libraries, which the next commit's build will replace."""
        if product.name != llama_cpp.PROGRAM:
            return
        tree = (self.folder / "tree").resolve()
        for name, library in libraries_of(product).items():
            if library.is_relative_to(tree):
                (folder / name).unlink(missing_ok=True)
                shutil.copy(library, folder / name)

    def _make(self, commit: str, log: Path) -> Path:
        tree = self.folder / "tree"
        # Otherwise a build that makes nothing would pass the last commit's product off as its own.
        with suppress(FileNotFoundError, IsADirectoryError, NotADirectoryError):
            (tree / self.product).unlink()
        try:
            self.repository.check_out(commit, tree)
        except GitError as error:
            raise BuildFailed(f"{commit[:10]} cannot be checked out: {error}") from None
        fault = self._run(tree, log)
        if not fault and not (tree / self.product).is_file():
            fault = f'left no file "{self.product}"'
        if fault:
            with log.open("rb") as file:
                file.seek(max(0, log.stat().st_size - 20_000))
                tail = last_lines(file.read().decode(errors="replace"))
            raise BuildFailed(f"The build of {commit[:10]} {fault}. Its log is {log}{tail}")
        return tree / self.product

    def _run(self, tree: Path, log: Path) -> str:
        """How the build failed, or nothing if it ended well."""
        environment = undirected_environment()
        environment.pop("AILAB_TOKEN", None)
        with log.open("wb") as file:
            process = subprocess.Popen(
                ["sh", "-c", self.command],
                cwd=tree,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=file,
                start_new_session=True,
            )
        try:
            status = process.wait(self.timeout)
        except subprocess.TimeoutExpired:
            return f"did not end within {self.timeout:g} s (--build-timeout)"
        finally:
            # Nothing of a build may run on beside the benchmark.
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        if status:
            return f"ended with exit status {status}"
        return ""

    def _evict(self) -> None:
        by_use = sorted((self.folder / "commits").iterdir(), key=os.path.getmtime)
        for folder in by_use[:-KEPT_BUILDS]:
            shutil.rmtree(folder)


def digest(*parts: object) -> str:
    """A short name for these values, the same in every run."""
    text = ascii([str(part) for part in parts])
    return hashlib.sha256(text.encode()).hexdigest()[:16]
