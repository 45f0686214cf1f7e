"""The runner that needs no Python on the device. README.md gives its command line and its files."""

from pathlib import Path

from benchmark.core.errors import AilabError, UserError
from lab_agent.frameworks.native.targets import TARGETS, Target

__all__ = ["TARGETS", "Target", "runner_for", "target_for"]


def target_for(os: str, abi: str) -> Target | None:
    for target in TARGETS:
        if target.os == os and abi in (target.abi, *target.other_names):
            return target
    return None


def runner_for(os: str, abi: str) -> Path:
    target = target_for(os, abi)
    if target is None:
        known = ", ".join(f"{built.os} {built.abi}" for built in TARGETS)
        raise UserError(
            f"The built-in runner has no build for {os} on {abi}. It has: {known}. "
            "Give a benchmark binary with --program."
        )
    if not target.path.is_file():
        raise AilabError(
            f"This installation of ailab lacks its runner for {target.os} on {target.abi}. "
            "Install ailab again, or in a checkout run: make runner"
        )
    return target.path
