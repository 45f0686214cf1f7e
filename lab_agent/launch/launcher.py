"""The way through one launch: stage, run under the probes, parse, collect, report.

execution/comparison/turns.py takes two launches through the same stages at once.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager

from benchmark.core.results.measurement import Measurement
from lab_agent.frameworks.runner import Task
from lab_agent.launch.collect import collect_files
from lab_agent.launch.endurance import record_speed
from lab_agent.launch.launch import Launch
from lab_agent.launch.report import report_launch
from lab_agent.launch.setup import Setup
from lab_agent.launch.stage import prepare_launch, staged
from lab_agent.launch.sustain import run_and_parse

Probe = Callable[[Launch], AbstractContextManager[None]]


def measure(setup: Setup, task: Task, probes: Sequence[Probe]) -> list[Measurement]:
    """Start the program afresh, and give what it measured."""
    launch = launch_once(setup, task, probes)
    return report_launch(launch)


def launch_once(setup: Setup, task: Task, probes: Sequence[Probe]) -> Launch:
    """All of a launch that needs the device, which it has to itself."""
    launch = prepare_launch(setup, task)
    with staged(setup.context, launch.files):
        setup.context.sleep(setup.cell.platform_args.sleep_before_run)
        with probed(launch, probes):
            # Some probes divide by what the program reported, such as energy per inference.
            run_and_parse(launch)
        collect_files(launch)
    record_speed(launch)
    return launch


@contextmanager
def probed(launch: Launch, probes: Sequence[Probe]) -> Iterator[None]:
    with ExitStack() as stack:
        for probe in probes:
            stack.enter_context(probe(launch))
        yield
