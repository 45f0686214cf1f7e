"""Preloads a test's AddressSanitizer runtime. A fault's report becomes the command's error."""

from collections.abc import Iterator
from contextlib import contextmanager

from benchmark.core.errors import UserError
from lab_agent.launch.launch import Launch
from lab_agent.probes.wrapping import why_not_wrappable

# The runtime is loaded into every program of the command, and the shell's own tools leak on
# purpose.
_OPTIONS = "detect_leaks=0"


@contextmanager
def address_sanitizer(launch: Launch) -> Iterator[None]:
    runtime = launch.cell.test.asan
    if not runtime:
        yield
        return
    reason = why_not_wrappable(launch)
    if reason:
        raise UserError(f'"asan" cannot be preloaded: {reason}.')
    for command in launch.commands:
        # LD_PRELOAD splits at spaces, which the folder's path may hold, so the runtime is found by
        # its name.
        _prepend(command.env, "LD_LIBRARY_PATH", launch.folder)
        _prepend(command.env, "LD_PRELOAD", runtime.filename)
        _prepend(command.env, "ASAN_OPTIONS", _OPTIONS)
    yield
    # glibc only warns, and a run that checked nothing would pass as clean.
    if "from LD_PRELOAD cannot be preloaded" in launch.output:
        raise UserError(
            f'"asan": {runtime.filename} could not be preloaded. '
            "Give the runtime for this device's ABI."
        )
    launch.conditions["asan"] = True
    launch.conditions["asan_note"] = "Run under AddressSanitizer, which adds to time and memory."


def _prepend(env: dict[str, str], name: str, value: str) -> None:
    if env.get(name):
        value = f"{value}:{env[name]}"
    env[name] = value
