"""Pins a launch to some of the device's cores, and sets the thread counts that its test asks for."""

from collections.abc import Iterator
from contextlib import contextmanager

from benchmark.core.errors import UserError
from benchmark.core.spec.probes import CLUSTERS, cores_in
from lab_agent.devices.base import Command
from lab_agent.launch.state import Launch
from lab_agent.probes import sysfs
from lab_agent.probes.sysfs import CPU, core_of, integer
from lab_agent.probes.wrapping import out_of_reach


@contextmanager
def thread_counts(launch: Launch) -> Iterator[None]:
    test = launch.cell.test
    for name, count in (
        ("MKL_NUM_THREADS", test.mkl_threads),
        ("OMP_NUM_THREADS", test.omp_threads),
    ):
        for command in launch.commands if count else ():
            command.env.setdefault(name, str(count))
    yield


@contextmanager
def pin_cores(launch: Launch) -> Iterator[None]:
    test, mask = launch.cell.test, launch.cell.platform_args.taskset
    if test.pin:
        _pin(launch, f'pin "{test.pin}"', test.pin, launch.commands)
    elif mask:
        _pin(launch, f'taskset "{mask}"', "0x" + mask.lower().removeprefix("0x"), launch.commands)
    elif test.cpu_list and test.cpu_list > 0:
        _pin(launch, f"cpu-list {test.cpu_list}", str(test.cpu_list), launch.commands[-1:])
    yield


def _pin(launch: Launch, field: str, choice: str, commands: list[Command]) -> None:
    context = launch.context
    if reason := out_of_reach(launch):
        launch.conditions["pinning_note"] = f"Not pinned: {reason}."
        return
    wanted = _cluster(launch, choice) if choice in CLUSTERS else cores_in(choice)
    if wanted is None or (not wanted and choice in CLUSTERS):
        cause = "do not tell their speeds" if wanted is None else "are all alike"
        launch.conditions["pinning_note"] = (
            f"Not pinned to the {choice} cores: the device's cores {cause}."
        )
        return
    # Android's taskset takes only a bare hexadecimal mask.
    wrapper = ["taskset", f"{sum(1 << core for core in wanted):x}"]
    show = "grep Cpus_allowed_list /proc/self/status"
    script = f"command -v taskset >/dev/null && {show} && {' '.join(wrapper)} {show}"
    lists = [
        line.split()[-1]
        for line in context.device.query(script, context.deadline()).splitlines()
        if line.strip()
    ]
    if not lists:
        raise UserError(f"{field} cannot be applied: the device has no `taskset`.")
    if len(lists) == 1:
        raise UserError(
            f"{field} means cores {_listed(wanted)}, but the device offers only {lists[0]}."
        )
    launch.conditions["cores"] = lists[1]
    if cores_in(lists[1]) != wanted:
        launch.conditions["pinning_note"] = (
            f"Pinned to {lists[1]}: not all of cores {_listed(wanted)} are available."
        )
    for command in commands:
        command.wrapper[:0] = wrapper


def _cluster(launch: Launch, name: str) -> list[int] | None:
    """`little` is the slowest kind of core, and `big` the others. Empty if there is one kind, None if none is known."""
    patterns = [f"{CPU}/cpu_capacity", f"{CPU}/cpufreq/cpuinfo_max_freq"]
    files = sysfs.read(launch.context.device, patterns, launch.context.deadline()).files
    # Capacity comes first: big and little cores may share one top clock.
    for measure in ("cpu_capacity", "cpuinfo_max_freq"):
        speeds = {
            core_of(path): integer(text) or 0
            for path, text in files.items()
            if path.endswith(measure)
        }
        if len(set(speeds.values())) > 1:
            return sorted(
                core
                for core in speeds
                if (speeds[core] == min(speeds.values())) == (name == "little")
            )
    return [] if files else None


def _listed(cores: list[int]) -> str:
    if len(cores) > 1 and cores[-1] - cores[0] == len(cores) - 1:
        return f"{cores[0]}-{cores[-1]}"
    return ",".join(map(str, cores)) or "(none)"
