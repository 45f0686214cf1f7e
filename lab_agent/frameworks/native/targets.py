"""The systems and processors that the runner is built for.

The package's build reads this file, so it imports nothing of the project.
"""

from dataclasses import dataclass
from pathlib import Path

FOLDER = Path(__file__).parent
PROGRAM = "ailab-runner"


@dataclass(frozen=True)
class Target:
    """`os` is as a device's facts give it, and `abi` as the runtimes' makers name it there."""

    os: str
    abi: str
    triple: str
    other_names: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return f"{self.os.lower()}-{self.abi}"

    @property
    def path(self) -> Path:
        return FOLDER / "bin" / self.name / PROGRAM


TARGETS = (
    Target("Android", "arm64-v8a", "aarch64-linux-android", ("arm64", "aarch64")),
    Target("Android", "armeabi-v7a", "arm-linux-androideabi"),
    Target("Android", "x86_64", "x86_64-linux-android"),
    Target("Linux", "aarch64", "aarch64-linux-gnu.2.17", ("arm64",)),
    Target("Linux", "armv7l", "arm-linux-gnueabihf.2.17", ("armhf", "armv7", "armv8l")),
    Target("Linux", "x86_64", "x86_64-linux-gnu.2.17", ("amd64",)),
    Target("macOS", "arm64", "aarch64-macos.11.0", ("aarch64",)),
    Target("macOS", "x86_64", "x86_64-macos.11.0"),
)
