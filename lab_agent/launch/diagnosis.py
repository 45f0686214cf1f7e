"""Says in plain words why a command, or the lab, failed."""

import re

from benchmark.parsers.formats.tflite_flags import misread_flags

# Linux's numbers, which are those of Android and of boards, whatever the agent's host is.
_SIGNALS = {
    4: "SIGILL (illegal instruction)",
    5: "SIGTRAP (trap)",
    6: "SIGABRT (abort)",
    7: "SIGBUS (bus error)",
    8: "SIGFPE (arithmetic error)",
    9: "SIGKILL (killed, often for want of memory)",
    11: "SIGSEGV (segmentation fault)",
    13: "SIGPIPE (broken pipe)",
    15: "SIGTERM (terminated)",
}
_SHELL_WORDS = {"Illegal instruction": 4, "Aborted": 6, "Bus error": 7, "Segmentation fault": 11}
# What a shell or Android's logger prints for a crash that the exit status hides, as in `program | tee log`.
_CRASH = re.compile(
    rf"^(?:\S+: line \d+: +\d+ )?({'|'.join(_SHELL_WORDS)})(?::? \d+| \(core dumped\)|  .*)? *\r?$"
    r"|Fatal signal (\d+) \(SIG",
    re.MULTILINE,
)
_SANITIZER = re.compile(r"==\d+==ERROR: \w+Sanitizer")
_SEARCHED = 2**20


def last_lines(output: str, count: int = 8) -> str:
    """The end of a program's output, to follow an error's first sentence."""
    lines = [line[:300] for line in output[-20_000:].splitlines() if line.strip()][-count:]
    return "".join(f"\n  {line}" for line in lines)


def failure(status: int, output: str) -> str | None:
    """What went wrong with a command that ended like this, to follow its name; None if nothing did."""
    output = output[-_SEARCHED:]
    if report := _SANITIZER.search(output):
        lines = [line[:300] for line in output[report.start() :].splitlines()]
        shown = lines[:12] + [line for line in lines[12:] if line.startswith("SUMMARY:")][:1]
        return "failed a sanitizer's check:" + "".join(
            f"\n  {line}" for line in shown if line.strip()
        )
    if status - 128 in _SIGNALS:
        return f"crashed with {_SIGNALS[status - 128]}.{last_lines(output)}"
    if crash := _CRASH.search(output):
        number = _SHELL_WORDS[crash[1]] if crash[1] else int(crash[2])
        named = _SIGNALS.get(number, f"signal {number}")
        return f"crashed with {named}, although its exit status is {status}.{last_lines(output)}"
    if status == 126:
        return f"is not executable. Check that it is built for this device, or begins with #!.{last_lines(output)}"
    if status == 127:
        return f"needs a program, interpreter or library that the device lacks (exit status 127).{last_lines(output)}"
    if status:
        return f"ended with exit status {status}.{last_lines(output)}"
    # Its numbers are those of other work, so they are not stored.
    return misread_flags(output)


def lab_fault(serial: str, fault: Exception) -> str:
    """A device's own faults come as DeviceError, so an OSError, such as a full disk, is never the device's."""
    if not isinstance(fault, OSError):
        return f"{serial}: {fault}"
    where = f" ({fault.filename2 or fault.filename})" if fault.filename else ""
    return f"The machine that runs jobs for {serial} failed: {fault.strerror or fault}{where}."
