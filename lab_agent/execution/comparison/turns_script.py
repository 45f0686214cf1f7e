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
from lab_agent.execution.comparison.rounds import Turn
from lab_agent.launch.context import JobContext
from lab_agent.launch.launch import Launch
from lab_agent.launch.transcript import Transcript

# mksh reads its input a byte at a time, so comments are not sent.
_SCRIPT = re.sub(
    r"(?m)^ *#.*\n|^ +", "", package_files(__package__).joinpath("turns.sh").read_text()
)
_NOTES = ".turns"
# turns.sh prints these between marks: anything before its first mark, the steps that were taken,
# the processes, each program's process id, status and output, and anything after its last mark.
_SECTIONS = 10
_PROCESS_FACT = re.compile(r"^/proc/(\d+)/status:(PPid|VmHWM):\s*(\d+)", re.MULTILINE)


@dataclass(frozen=True)
class ProgramResult:
    """Of one program. It has no exit if it was never started."""

    exit: Exit | None
    output: str


@dataclass(frozen=True)
class TurnsResult:
    programs: list[ProgramResult]
    # How many turns were begun, once both programs had started.
    turns_given: int
    # The program that was given the last line.
    last: int
    # Whether both programs answered every line.
    is_complete: bool


def run_turns(
    context: JobContext, launches: Sequence[Launch], turns: Sequence[Turn], seconds: float
) -> TurnsResult:
    """Raises Expired after `seconds`."""
    starts = _starts(launches)
    steps = starts + [f"{turn.program}:{turn.iterations}" for turn in turns]
    mark = f"ailab-{secrets.token_hex(8)}"
    printed = Transcript(lambda text: None)
    # Other streams, such as logcat, belong to neither side.
    others = Transcript(context.sink.log)

    def keep(stream: int, data: bytes) -> None:
        transcript = printed if stream == STDOUT else others
        transcript(stream, data)

    try:
        context.device.run(_command(launches, [mark, *steps]), context.deadline(seconds), keep)
    finally:
        others.close()
    sections = printed.close().split(f"\n{mark}\n")
    return _read(sections, len(starts))


def find_stalled(context: JobContext) -> tuple[int, str]:
    """After a time-out: the program that did not answer, and the end of what it printed."""
    notes = shlex.quote(f"{context.device.folder}/{_NOTES}")

    def query(script: str) -> str:
        return context.device.query_as_job(script, context.deadline(10))

    given = query(f"cat {notes}/taken").split()
    if given[-1:] == ["done"]:
        # Both had all their turns, so it is the one that has not ended.
        first_has_ended = query(f"cat {notes}/0.status").strip()
        number = 1 if first_has_ended else 0
    else:
        number = _last_program(given)
    return number, query(f"cat {notes}/{number}.out {notes}/{number}.err | tail -n 8")


def _starts(launches: Sequence[Launch]) -> list[str]:
    """A built-in runner measures nothing of its own start, so two can start at once.

    It loads its model in a turn of its own, of no iterations.
    """
    loads = []
    for number, launch in enumerate(launches):
        if launch.setup.runner:
            loads.append(f"{number}:0")
    if len(loads) == len(launches):
        return ["both:start", *loads]
    return ["0:start", "1:start", *loads]


def _command(launches: Sequence[Launch], arguments: Sequence[str]) -> Command:
    lines = [f"mkdir {_NOTES} || exit"]
    for number, launch in enumerate(launches):
        (command,) = launch.commands
        script = f"{_NOTES}/{number}.command"
        lines.append(write_file(script, command.script(launch.folder)))
        start = shlex.join(["exec", *command.wrapper, "sh", script])
        lines.append(write_file(f"{_NOTES}/{number}.sh", start))
    return Command("\n".join([*lines, f"set -- {' '.join(arguments)}", _SCRIPT]))


def _read(sections: Sequence[str], starts: int) -> TurnsResult:
    if len(sections) == 1:
        raise DeviceError("The shell that lets two launches take turns did not start.")
    if len(sections) != _SECTIONS:
        raise UserError(
            "The shell that lets two launches take turns was killed. Does a program run `kill 0`?"
        )
    _, taken, processes, *of_programs, _ = sections
    first = _program_result(of_programs[:3], processes)
    second = _program_result(of_programs[3:], processes)
    given = [word for word in taken.split() if word != "done"]
    return TurnsResult(
        programs=[first, second],
        turns_given=max(len(given) - starts, 0),
        last=_last_program(given),
        is_complete="done" in taken,
    )


def _program_result(sections: Sequence[str], processes: str) -> ProgramResult:
    pid, status, output = sections
    ended = None
    if status.strip():
        ended = Exit(int(status), _peak_memory(pid.strip(), processes))
    return ProgramResult(ended, output.strip("\n") + "\n")


def _last_program(given: Sequence[str]) -> int:
    return 1 if given and given[-1] == "1" else 0


def _peak_memory(root: str, processes: str) -> int | None:
    """The sum of the peaks of a process and its descendants, in bytes."""
    children: dict[str, list[str]] = {}
    peaks: dict[str, int] = {}
    for pid, fact, value in _PROCESS_FACT.findall(processes):
        if fact == "PPid":
            children.setdefault(value, []).append(pid)
        else:
            peaks[pid] = int(value) * 1024
    total = 0
    waiting = [root]
    while waiting:
        pid = waiting.pop()
        total += peaks.get(pid, 0)
        waiting += children.pop(pid, [])
    return total or None
