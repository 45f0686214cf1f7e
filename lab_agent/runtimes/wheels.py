"""Downloads a runtime's wheel for another machine.

pip does it, so that the index, mirror, proxy and certificates are those that the user has set up.
It checks the wheel against the sum that the index publishes.
"""

import os
import re
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from benchmark.core.errors import UserError
from lab_agent.deadline import Deadline
from lab_agent.runtimes.catalog import Product, Unpublished
from lab_agent.runtimes.library import Target
from lab_agent.web import without_password

# The system and the machine in a wheel's platform tag, by operating system and processor.
PLATFORMS = {
    ("Linux", "x86_64"): ("manylinux", "x86_64"),
    ("Linux", "arm64"): ("manylinux", "aarch64"),
    ("macOS", "x86_64"): ("macosx", "x86_64"),
    ("macOS", "arm64"): ("macosx", "arm64"),
}
_GLIBC_MINORS = range(17, 50)
# pip takes the wheels for every earlier macOS too.
_NEWEST_MACOS = "40_0"
# A wheel's library is the same for every Python, but older releases have none for a new Python.
_OLDEST_PYTHON = "3.11"
# These rules are about the user's environment, into which nothing is installed.
_RULES_OFF = {"PIP_CONSTRAINT": os.devnull, "PIP_REQUIRE_HASHES": "0"}


@dataclass(frozen=True)
class Wheel:
    product: Product
    version: str
    target: Target

    def __str__(self) -> str:
        system, machine = self._platform
        return f"the wheel {self.product.wheel}-{self.version}-*-{system}*_{machine}.whl"

    def find_in(self, folder: Path) -> Path | None:
        system, machine = self._platform
        machines = [machine, "universal2"] if system == "macosx" else [machine]
        for name in machines:
            pattern = f"{self.product.wheel}-{self.version}-*-{system}*_{name}*.whl"
            for path in sorted(folder.glob(pattern)):
                return path
        return None

    def download(self, folder: Path, deadline: Deadline) -> Path:
        python = f"{sys.version_info.major}.{sys.version_info.minor}"
        if python != _OLDEST_PYTHON:
            with suppress(Unpublished):
                return self._download_for(python, folder, deadline)
        return self._download_for(_OLDEST_PYTHON, folder, deadline)

    @property
    def _platform(self) -> tuple[str, str]:
        return PLATFORMS[self.target.os, self.target.processor]

    def _download_for(self, python: str, folder: Path, deadline: Deadline) -> Path:
        arguments = [
            f"{self.product.wheel}=={self.version}",
            f"--dest={folder}",
            f"--python-version={python}",
            *(f"--platform={tag}" for tag in self._tags()),
        ]
        status, output = _pip_download(arguments, deadline)
        path = self.find_in(folder)
        if status or not path:
            raise self._failure(output)
        return path

    def _tags(self) -> list[str]:
        system, machine = self._platform
        if system == "macosx":
            return [f"macosx_{_NEWEST_MACOS}_{machine}"]
        return [f"manylinux_2_{minor}_{machine}" for minor in _GLIBC_MINORS]

    def _failure(self, output: str) -> UserError:
        release = f"{self.product.title} {self.version}"
        offered = re.search(r"\(from versions: ([0-9].*)\)", output)
        if offered:
            newest = ", ".join(offered[1].split(", ")[-4:])
            return Unpublished(
                f"{release} is not published for {self.target}. "
                f"Choose another runtime_version, such as {newest}, or give runtime_library."
            )
        if "DO NOT MATCH THE HASHES" in output:
            return UserError(
                f"The wheel of {release} does not have its published sum, so it is not used."
            )
        if "(from versions: none)" in output:
            return UserError(f"pip reaches no index that has {release} for {self.target}.")
        last_line = output.strip().rpartition("\n")[2].removeprefix("ERROR: ").rstrip(".")
        return UserError(f"pip cannot download {release}: {without_password(last_line):.200}.")


def _pip_download(arguments: list[str], deadline: Deadline) -> tuple[int, str]:
    """pip's exit status and its complaints."""
    command = [sys.executable, "-P", "-m", "pip", "download", *arguments]
    command += ["--no-deps", "--only-binary=:all:", "--ignore-requires-python"]
    command += ["--no-input", "--no-color", "--disable-pip-version-check", "--retries=2"]
    with subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        env=os.environ | _RULES_OFF,
        text=True,
        errors="replace",
    ) as pip:
        try:
            while True:
                with suppress(subprocess.TimeoutExpired):
                    _, complaints = pip.communicate(timeout=min(0.1, deadline.remaining()))
                    return pip.returncode, complaints
        finally:
            pip.kill()
