"""Says in plain words why a command, or the lab, failed."""

import re

from benchmark.core.jobs.quotes import quote
from benchmark.parsers.cleaning.prefixes import strip_escapes
from benchmark.parsers.formats.tflite.flags import misread_flags

# How many of an output's last characters are searched for its last lines.
SEARCHED_TAIL = 20_000
_SEARCHED_FOR_CRASHES = 2**20
_SANITIZER_LINES = 12
_QUOTED_LINES = 8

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
_SHELL_STATUSES = {
    126: "is not executable. Check that it is built for this device, or begins with #!.",
    127: "needs a program, interpreter or library that the device lacks (exit status 127).",
}
_SHELL_WORDS = {"Illegal instruction": 4, "Aborted": 6, "Bus error": 7, "Segmentation fault": 11}
# What a shell or Android's logger prints for a crash that the exit status hides, as in
# `program | tee log`.
_CRASH = re.compile(
    rf"^(?:\S+: line \d+: +\d+ )?(?P<words>{'|'.join(_SHELL_WORDS)})"
    r"(?::? \d+| \(core dumped\)|  .*)? *\r?$"
    r"|Fatal signal (?P<number>\d+) \(SIG",
    re.MULTILINE,
)
_SANITIZER = re.compile(r"==\d+==ERROR: \w+Sanitizer")


def last_lines(output: str, stderr: str = "") -> str:
    """The end of a program's output, to follow an error's first sentence.

    `output` has both streams. Where its end leaves out that of `stderr`, both are quoted.
    """
    ending = _ending(output)
    complaints = _ending(stderr)
    if set(complaints) <= set(ending):
        return quote(ending)
    others = [line for line in ending if line not in complaints]
    if not others:
        return quote(complaints)
    return f"\nThe end of stderr:{quote(complaints)}\nThe end of stdout:{quote(others)}"


def failure(status: int, output: str, stderr: str = "") -> str | None:
    """What went wrong with a command that ended like this, to follow its name."""
    output = strip_escapes(output[-_SEARCHED_FOR_CRASHES:])
    report = _SANITIZER.search(output)
    if report:
        return "failed a sanitizer's check:" + _sanitizer_summary(output[report.start() :])
    cause = _cause(status, output)
    if cause:
        return cause + last_lines(output, stderr)
    # A tool that ignored a flag has measured other work, so its numbers are not stored.
    return misread_flags(output)


def lab_fault(serial: str, fault: Exception) -> str:
    """A device's own faults come as DeviceError. So an OSError, such as a full disk, is ours."""
    if not isinstance(fault, OSError):
        return f"{serial}: {fault}"
    cause = str(fault.strerror or fault)
    if fault.filename:
        cause += f" ({fault.filename2 or fault.filename})"
    return f"The machine that runs jobs for {serial} failed: {cause}."


def _cause(status: int, output: str) -> str:
    # A shell gives 128 plus the number of the signal that ended a program.
    if status - 128 in _SIGNALS:
        return f"crashed with {_SIGNALS[status - 128]}."
    crash = _CRASH.search(output)
    if crash:
        number = _SHELL_WORDS.get(crash["words"]) or int(crash["number"])
        signal = _SIGNALS.get(number, f"signal {number}")
        return f"crashed with {signal}, although its exit status is {status}."
    if status:
        return _SHELL_STATUSES.get(status, f"ended with exit status {status}.")
    return ""


def _sanitizer_summary(report: str) -> str:
    lines = report.splitlines()
    shown = [line for line in lines[:_SANITIZER_LINES] if line.strip()]
    for line in lines[_SANITIZER_LINES:]:
        if line.startswith("SUMMARY:"):
            shown.append(line)
            break
    return quote(shown)


def _ending(output: str) -> list[str]:
    lines = strip_escapes(output[-SEARCHED_TAIL:]).splitlines()
    filled = [line for line in lines if line.strip()]
    return filled[-_QUOTED_LINES:]
