"""Runs two commands on a device under turns.sh, and reads what became of each."""

import re
import secrets
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files as package_files

from benchmark.core.errors import UserError
from lab_agent.devices.base import STDOUT, Command, DeviceError, Exit
from lab_agent.devices.remote.staging import write_file
from lab_agent.execution.rounds import Turn
from lab_agent.launch.context import JobContext
from lab_agent.launch.state import Launch
from lab_agent.launch.transcript import Transcript

# mksh reads its input a byte at a time, so comments are not sent.
_SCRIPT = re.sub(
    r"(?m)^ *#.*\n|^ +", "", package_files(__package__).joinpath("turns.sh").read_text()
)
_NOTES = ".turns"
_PROCESS_FACT = re.compile(r"^/proc/(\d+)/status:(PPid|VmHWM):\s*(\d+)", re.MULTILINE)


@dataclass(frozen=True)
class Ending:
    """Of one program. It has no exit if it was never started."""

    exit: Exit | None
    output: str


@dataclass(frozen=True)
class Conducted:
    endings: list[Ending]
    # How many turns were begun, once both programs had started.
    turns_given: int
    # The program that was given the last line.
    last: int
    # Whether both programs answered every line.
    is_complete: bool


def conduct(
    context: JobContext,
    launches: Sequence[Launch],
    turns: Sequence[Turn],
    seconds: float,
    built_in: Sequence[bool],
) -> Conducted:
    """Raises Expired after `seconds`.

    `built_in` says of each launch whether it is a built-in runner's.
    """
    # A runner's start is mostly Python's, which is not measured. It loads its model in a turn of
    # its own.
    starts = ["both:start"] if all(built_in) else ["0:start", "1:start"]
    starts += [f"{number}:0" for number, is_built_in in enumerate(built_in) if is_built_in]
    steps = [*starts, *(f"{turn.program}:{turn.iterations}" for turn in turns)]
    mark = f"ailab-{secrets.token_hex(8)}"
    printed = Transcript(lambda text: None)
    # Such as Android's log, whose lines could be either program's.
    others = Transcript(context.recorder.log)

    def keep(stream: int, data: bytes) -> None:
        (printed if stream == STDOUT else others)(stream, data)

    try:
        context.device.run(_command(launches, [mark, *steps]), context.deadline(seconds), keep)
    finally:
        others.close()
    return _read(printed.close().split(f"\n{mark}\n"), len(starts))


def stalled(context: JobContext) -> tuple[int, str]:
    """After a time-out: the program that did not answer, and the end of what it printed."""
    notes = shlex.quote(f"{context.device.folder}/{_NOTES}")
    given = context.device.query(f"cat {notes}/taken", context.deadline(10)).split()
    number = int(given[-1] == "1") if given else 0
    if given[-1:] == ["done"]:
        ended = context.device.query(f"cat {notes}/0.status", context.deadline(10))
        number = int(bool(ended.strip()))
    script = f"cat {notes}/{number}.out {notes}/{number}.err | tail -n 8"
    return number, context.device.query(script, context.deadline(10))


def _command(launches: Sequence[Launch], arguments: Sequence[str]) -> Command:
    lines = [f"mkdir {_NOTES} || exit"]
    for number, launch in enumerate(launches):
        (command,) = launch.commands
        script = f"{_NOTES}/{number}.command"
        lines.append(write_file(script, command.script(launch.folder)))
        start = shlex.join(["exec", *command.wrapper, "sh", script])
        lines.append(write_file(f"{_NOTES}/{number}.sh", start))
    return Command("\n".join([*lines, f"set -- {' '.join(arguments)}", _SCRIPT]))


def _read(sections: Sequence[str], starts: int) -> Conducted:
    if len(sections) == 1:
        raise DeviceError("The shell that lets two launches take turns did not start.")
    if len(sections) != 10:
        raise UserError(
            "The shell that lets two launches take turns was killed. Does a program run `kill 0`?"
        )
    _, taken, processes, *programs, _ = sections
    endings = []
    for pid, status, output in (programs[:3], programs[3:]):
        ended = None
        if status.strip():
            ended = Exit(int(status), _peak_memory(pid.strip(), processes))
        endings.append(Ending(ended, output.strip("\n") + "\n"))
    given = [word for word in taken.split() if word != "done"]
    return Conducted(
        endings, max(len(given) - starts, 0), int(given[-1:] == ["1"]), "done" in taken
    )


def _peak_memory(root: str, processes: str) -> int | None:
    """The sum of the peaks of a process and its descendants, in bytes."""
    children: dict[str, list[str]] = {}
    peaks: dict[str, int] = {}
    for pid, fact, value in _PROCESS_FACT.findall(processes):
        if fact == "PPid":
            children.setdefault(value, []).append(pid)
        else:
            peaks[pid] = int(value) * 1024
    total, waiting = 0, [root]
    while waiting:
        pid = waiting.pop()
        total += peaks.get(pid, 0)
        waiting += children.pop(pid, [])
    return total or None
