"""Runs a spec's commands on a device and reads what they print."""

import re
import shlex
import time

from benchmark.core.errors import UserError
from benchmark.core.spec.files import Converter
from benchmark.core.spec.sections import PlatformArgs
from benchmark.parsers import Parsed, UnknownFormat, parse
from lab_agent.deadline import Expired
from lab_agent.devices.base import Command, Device, Exit
from lab_agent.launch.context import JobContext
from lab_agent.launch.diagnosis import failure, last_lines
from lab_agent.launch.transcript import Transcript

_MARKERS = ("Caffe2Observer ", "PyTorchObserver ")
_REFUSAL = re.compile(r"^ailab error: (.+)", re.MULTILINE)


class TimedOut(UserError):
    """A command outran the spec's time-out."""


class _Refused(UserError):
    """One of the lab's own runners or launchers ended with a line that says it all."""


def shown(command: Command) -> str:
    return " ".join([*map(shlex.quote, command.wrapper), command.text])


def run_command(
    context: JobContext,
    device: Device,
    command: Command,
    name: str,
    timeout: float,
    args: PlatformArgs,
) -> tuple[Exit, str, float]:
    """How a command ended, what it printed and how many seconds it took. `name` stands for it in errors."""
    for tries_left in reversed(range(args.retry)):
        context.say(f"$ {shown(command)}")
        transcript, started = Transcript(context.recorder.log), time.monotonic()
        try:
            ended = device.run(command, context.deadline(timeout), transcript)
        except Expired:
            # A hung device is the lab's fault, not the program's: this raises if it does not answer.
            device.query("true", context.deadline(10))
            raise TimedOut(
                f'{name} did not end within {timeout:g} s. Raise "timeout" if it needs longer.'
                + last_lines(transcript.close())
            ) from None
        finally:
            output = transcript.close()
        seconds = time.monotonic() - started
        try:
            require_success(name, ended.status, output, args)
            break
        except UserError as fault:
            if isinstance(fault, _Refused) or not tries_left:
                raise
            context.say(f"{str(fault).splitlines()[0]} Trying again.")
            context.sleep(args.retry_sleep)
    return ended, output, seconds


def require_success(name: str, status: int, output: str, args: PlatformArgs) -> None:
    if args.ignore_status or not (fault := failure(status, output)):
        return
    if status == 1 and (refusal := _REFUSAL.search(output[-20_000:])):
        raise _Refused(refusal[1])
    raise UserError(f"{name} {fault}")


def read_output(
    context: JobContext,
    output: str,
    parser: str | None = None,
    warmup: int = 0,
    converter: Converter | None = None,
) -> Parsed | None:
    """What a program's output reports, or None if it is in no known format."""
    if converter:
        output = "\n".join(_as_observer_line(line, converter) for line in output.splitlines())
    try:
        parsed = parse(output, parser, warmup)
    except UnknownFormat:
        return None
    for note in parsed.notes:
        context.say(note)
    return parsed


def _as_observer_line(line: str, converter: Converter) -> str:
    """FAI-PEP's converters take JSON after a marker of the spec's choice, or on any line."""
    _, marker, rest = line.partition(converter.args.get("identifier") or "{")
    if not marker or any(known in line for known in _MARKERS):
        return line
    return _MARKERS[1] + (marker + rest if marker == "{" else rest)
