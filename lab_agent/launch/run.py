"""The second stage of a launch: run its commands, and see how they ended."""

import re
import shlex
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from benchmark.core.errors import UserError
from benchmark.core.spec.sections import PlatformArgs
from lab_agent.deadline import Expired
from lab_agent.devices.base import Command, Device, Exit
from lab_agent.launch.context import JobContext
from lab_agent.launch.diagnosis import SEARCHED_TAIL, failure, last_lines
from lab_agent.launch.launch import Launch
from lab_agent.launch.setup import Setup
from lab_agent.launch.transcript import Transcript

_REFUSAL = re.compile(r"^ailab error: (.+)", re.MULTILINE)
# Landlock denies a path, and bubblewrap leaves it out.
_DENIAL = re.compile("Permission denied|not permitted|Read-only file|No such file|not found")
# Those above are the shell's, for a program that did not start or was killed.
_REFUSING_STATUSES = range(1, 126)


class TimedOut(UserError):
    """A command outran the spec's time-out."""


class _Refused(UserError):
    """One of the lab's own runners or launchers ended with a line that says what is wrong."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


@dataclass(frozen=True)
class FinishedCommand:
    exit: Exit
    output: str
    seconds: float
    stderr_tail: str


def run_commands(launch: Launch) -> None:
    context = launch.context
    cell = launch.cell
    for number, command in enumerate(launch.commands, start=1):
        name = launch.setup.program_name
        if len(launch.commands) > 1:
            name = f"Command {number}"
        with advised(launch.setup):
            finished = run_command(
                context, context.device, command, name, cell.timeout, cell.platform_args
            )
        launch.exits.append(finished.exit)
        launch.seconds.append(finished.seconds)
        launch.output += finished.output


@contextmanager
def advised(setup: Setup) -> Iterator[None]:
    """A built-in runner's program knows what went wrong, and the agent what to do about it."""
    try:
        yield
    except _Refused as refusal:
        advice = setup.runner.advice(str(refusal), refusal.status) if setup.runner else ""
        raise UserError(f"{refusal} {advice}".rstrip()) from None


def run_command(
    context: JobContext,
    device: Device,
    command: Command,
    name: str,
    timeout: float,
    args: PlatformArgs,
) -> FinishedCommand:
    """Try it as often as the spec's `retry` allows. `name` stands for it in errors."""
    tries_left = args.retry
    while True:
        tries_left -= 1
        finished = _run_once(context, device, command, name, timeout)
        try:
            require_success(name, finished.exit.status, finished.output, args, finished.stderr_tail)
        except UserError as fault:
            if isinstance(fault, _Refused) or not tries_left:
                _hint_at_sandbox(context, device, finished)
                raise
            context.say(f"{str(fault).splitlines()[0]} Trying again.")
            context.sleep(args.retry_sleep)
        else:
            return finished


def _hint_at_sandbox(context: JobContext, device: Device, finished: FinishedCommand) -> None:
    if context.sandbox and device.runs_on_host and _DENIAL.search(finished.stderr_tail):
        context.say(
            "Jobs on this host are confined. If this one needs a path outside its own folder, "
            "the agent's operator can grant it under [confinement] in lab.toml."
        )


def require_success(
    name: str, status: int, output: str, args: PlatformArgs, stderr: str = ""
) -> None:
    if args.ignore_status:
        return
    fault = failure(status, output, stderr)
    if not fault:
        return
    refusal = _REFUSAL.search(output[-SEARCHED_TAIL:])
    if refusal and status in _REFUSING_STATUSES:
        raise _Refused(refusal[1], status)
    raise UserError(f"{name} {fault}")


def command_line(command: Command) -> str:
    """As the log and the stored results show it."""
    if command.wrapper:
        return f"{shlex.join(command.wrapper)} {command.text}"
    return command.text


def _run_once(
    context: JobContext, device: Device, command: Command, name: str, timeout: float
) -> FinishedCommand:
    context.say(f"$ {command_line(command)}")
    transcript = Transcript(context.sink.log)
    started = time.monotonic()
    try:
        ended = device.run(command, context.deadline(timeout), transcript)
    except Expired:
        # A hung device is the lab's fault, not the program's: this raises if it does not answer.
        device.query("true", context.deadline(10))
        raise TimedOut(
            f'{name} did not end within {timeout:g} s. Raise "timeout" if it needs longer.'
            + last_lines(transcript.close(), transcript.stderr_tail)
        ) from None
    finally:
        output = transcript.close()
    return FinishedCommand(ended, output, time.monotonic() - started, transcript.stderr_tail)
