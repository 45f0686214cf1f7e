"""Pins a launch to some of the device's cores, and sets the thread counts of its test."""

from collections.abc import Iterator
from contextlib import contextmanager

from benchmark.core.errors import UserError
from benchmark.core.spec.probes import CLUSTERS, cores_in
from lab_agent.devices.base import Command
from lab_agent.launch.launch import Launch
from lab_agent.probes import sysfs
from lab_agent.probes.sysfs import CPU, core_of, integer
from lab_agent.probes.wrapping import why_not_wrappable


@contextmanager
def thread_counts(launch: Launch) -> Iterator[None]:
    test = launch.cell.test
    for command in launch.commands:
        if test.mkl_threads:
            command.env.setdefault("MKL_NUM_THREADS", str(test.mkl_threads))
        if test.omp_threads:
            command.env.setdefault("OMP_NUM_THREADS", str(test.omp_threads))
    yield


@contextmanager
def pin_cores(launch: Launch) -> Iterator[None]:
    test = launch.cell.test
    mask = launch.cell.platform_args.taskset
    if test.pin:
        _pin(launch, f'pin "{test.pin}"', test.pin, launch.commands)
    elif mask:
        _pin(launch, f'taskset "{mask}"', "0x" + mask.lower().removeprefix("0x"), launch.commands)
    elif test.cpu_list and test.cpu_list > 0:
        _pin(launch, f"cpu-list {test.cpu_list}", str(test.cpu_list), launch.commands[-1:])
    yield


def _pin(launch: Launch, field: str, choice: str, commands: list[Command]) -> None:
    reason = why_not_wrappable(launch)
    if reason:
        launch.conditions["pinning_note"] = f"Not pinned: {reason}."
        return
    if choice not in CLUSTERS:
        _pin_to_cores(launch, field, cores_in(choice), commands)
        return
    cores = _cluster(launch, choice)
    if cores:
        _pin_to_cores(launch, field, cores, commands)
        return
    cause = "do not tell their speeds" if cores is None else "are all alike"
    launch.conditions["pinning_note"] = (
        f"Not pinned to the {choice} cores: the device's cores {cause}."
    )


def _pin_to_cores(launch: Launch, field: str, wanted: list[int], commands: list[Command]) -> None:
    mask = sum(1 << core for core in wanted)
    # Android's taskset takes only a bare hexadecimal mask.
    wrapper = ["taskset", f"{mask:x}"]
    # A trial shows the cores that are offered, and then those that taskset grants.
    show = "grep Cpus_allowed_list /proc/self/status"
    script = f"command -v taskset >/dev/null && {show} && {' '.join(wrapper)} {show}"
    printed = launch.context.device.query(script, launch.context.deadline())
    core_lists = [line.split()[-1] for line in printed.splitlines() if line.strip()]
    if not core_lists:
        raise UserError(f"{field} cannot be applied: the device has no `taskset`.")
    if len(core_lists) == 1:
        raise UserError(
            f"{field} means cores {_listed(wanted)}, but the device offers only {core_lists[0]}."
        )
    granted = core_lists[1]
    launch.conditions["cores"] = granted
    if cores_in(granted) != wanted:
        launch.conditions["pinning_note"] = (
            f"Pinned to {granted}: not all of cores {_listed(wanted)} are available."
        )
    for command in commands:
        command.wrapper = wrapper + command.wrapper


def _cluster(launch: Launch, name: str) -> list[int] | None:
    """`little` is the slowest kind of core, and `big` the others.

    Empty if there is one kind, None if none is known.
    """
    patterns = [f"{CPU}/cpu_capacity", f"{CPU}/cpufreq/cpuinfo_max_freq"]
    files = sysfs.read(launch.context.device, patterns, launch.context.deadline()).files
    # Capacity comes first: big and little cores may share one top clock.
    for measure in ("cpu_capacity", "cpuinfo_max_freq"):
        speeds = {}
        for path, text in files.items():
            if path.endswith(measure):
                speeds[core_of(path)] = integer(text) or 0
        if len(set(speeds.values())) < 2:
            continue
        slowest = min(speeds.values())
        little = {core for core, speed in speeds.items() if speed == slowest}
        if name == "little":
            return sorted(little)
        return sorted(speeds.keys() - little)
    if not files:
        return None
    return []


def _listed(cores: list[int]) -> str:
    if len(cores) > 1 and cores[-1] - cores[0] == len(cores) - 1:
        return f"{cores[0]}-{cores[-1]}"
    return ",".join(str(core) for core in cores) or "(none)"
