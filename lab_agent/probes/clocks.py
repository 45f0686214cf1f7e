"""Fixes the clock of every core for a launch, and puts back what was there."""

import re
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from benchmark.core.errors import AilabError
from lab_agent.deadline import Deadline
from lab_agent.devices.base import Device
from lab_agent.launch.context import CALL_SECONDS
from lab_agent.launch.state import Launch
from lab_agent.probes import sysfs
from lab_agent.probes.sysfs import CPU, core_of, integer, paths

_SETTINGS = ("scaling_governor", "scaling_min_freq", "scaling_max_freq")
_FACTS = (
    "scaling_cur_freq",
    "cpuinfo_min_freq",
    "cpuinfo_max_freq",
    "scaling_available_frequencies",
)
# The ways to become root with no password: as one is, then Android's debug builds, Magisk, and Linux.
_ANDROID_ROOTS = ("sh -c", "su 0 sh -c", "su -c")
_LINUX_ROOTS = ("sh -c", "sudo -n sh -c")
# The journal is written back as root, so nothing but these words is ever taken from it.
_ENTRY = re.compile(r"(\d{1,4}),([\w-]{1,30}),(\d{1,10}),(\d{1,10})", re.ASCII)
_TOLERANCE = 0.05


class Policy(NamedTuple):
    """What a core's clock may do. Frequencies are in kHz."""

    governor: str
    lowest: int
    highest: int


def journal_path(device: Device) -> str:
    """Where the former policies wait while clocks are fixed: on the device, so that any agent can restore them."""
    return "/data/local/tmp/.ailab-clocks" if sysfs.is_android(device) else "/run/ailab-clocks"


@contextmanager
def fixed_clocks(launch: Launch) -> Iterator[None]:
    context, device, share = launch.context, launch.context.device, launch.cell.test.fixed_clocks
    cores = _read_cores(device, context.deadline()) if share else {}
    root = _find_root(device, context.deadline()) if cores else None
    if not root:
        if share:
            cause = "that needs root" if cores else "the device does not let them be set"
            launch.conditions["clocks_note"] = f"Clocks were not fixed: {cause}."
        yield
        return
    targets = {core: _target(files, int(share.removesuffix("%"))) for core, files in cores.items()}
    former = " ".join(
        ",".join([str(core), *(files[name] for name in _SETTINGS)]) for core, files in cores.items()
    )
    writes = _writes({core: Policy("performance", khz, khz) for core, khz in targets.items()})
    try:
        # A journal that is still there holds the true former policies, and is not written over.
        keep = f"{{ [ -s {journal_path(device)} ] || echo {shlex.quote(former)} > {journal_path(device)}; }} || exit"
        device.query(f"{root} {shlex.quote(f'{keep}; {writes}')}", context.deadline())
        strayed = _strayed(device, targets, context.deadline())
        yield
        strayed = strayed or _strayed(device, targets, context.deadline())
        launch.conditions["fixed_clocks"] = sysfs.megahertz(targets)
        if strayed:
            launch.conditions["clocks_note"] = f"Clocks did not stay fixed: {strayed}."
    finally:
        try:
            # A stopped job must not stop this.
            restore_clocks(device, Deadline(CALL_SECONDS))
        except AilabError as error:
            context.say(
                f"The clocks are still fixed, and will be restored before the next launch. {error}"
            )


def restore_clocks(device: Device, deadline: Deadline) -> None:
    """Put back the policies that the device's journal holds, if it has one."""
    journal = journal_path(device)
    if not (text := sysfs.read(device, [journal], deadline).files.get(journal)):
        return
    entries = filter(None, map(_ENTRY.fullmatch, text.split()))
    former = {int(entry[1]): Policy(entry[2], int(entry[3]), int(entry[4])) for entry in entries}
    if root := _find_root(device, deadline):
        # The journal stays if a core refused, or is offline, so that the next launch tries again.
        script = f'{_writes(former)}; [ -n "$refused" ] || rm -f {journal}'
        device.query(f"{root} {shlex.quote(script)}", deadline)


def _read_cores(device: Device, deadline: Deadline) -> dict[int, dict[str, str]]:
    folders = sysfs.read(device, paths(f"{CPU}/cpufreq", *_SETTINGS, *_FACTS), deadline).folders(
        f"{CPU}/cpufreq"
    )
    return {
        core_of(path): folders[path]
        for path in sorted(folders, key=core_of)
        if all(map(folders[path].get, _SETTINGS)) and integer(folders[path].get("cpuinfo_max_freq"))
    }


def _find_root(device: Device, deadline: Deadline) -> str | None:
    """What to put before a quoted script to run it as root."""
    for way in _ANDROID_ROOTS if sysfs.is_android(device) else _LINUX_ROOTS:
        if device.query(f"{way} 'id -u' </dev/null 2>/dev/null", deadline).strip() == "0":
            return way
    return None


def _target(files: dict[str, str], percent: int) -> int:
    """The step that is nearest to a share of the core's top clock."""
    wanted = int(files["cpuinfo_max_freq"]) * percent // 100
    steps = list(filter(None, map(integer, files.get("scaling_available_frequencies", "").split())))
    floor = integer(files.get("cpuinfo_min_freq")) or 0
    return min(steps, key=lambda step: abs(step - wanted)) if steps else max(wanted, floor)


def _writes(policies: dict[int, Policy]) -> str:
    # Older kernels refuse a minimum above the maximum, and the reverse, so the minimum is written on both sides.
    function = (
        "put() { cd /sys/devices/system/cpu/cpu$1/cpufreq || return; echo $2 > scaling_governor; "
        "echo $3 > scaling_min_freq; echo $4 > scaling_max_freq; echo $3 > scaling_min_freq; }"
    )
    calls = [
        f"put {core} {' '.join(map(str, policy))} || refused=1" for core, policy in policies.items()
    ]
    return "; ".join([function, *calls])


def _strayed(device: Device, targets: dict[int, int], deadline: Deadline) -> str:
    """Read the clocks back, and name the first that is not where it was put."""
    cores = _read_cores(device, deadline)
    for core, target in targets.items():
        if core not in cores:
            return f"core {core} went offline"
        for name in ("scaling_cur_freq", "scaling_max_freq", "scaling_min_freq"):
            if (khz := integer(cores[core].get(name))) and abs(khz - target) > _TOLERANCE * target:
                return f"{name} of core {core} read {khz // 1000} MHz, not {target // 1000} MHz"
    return ""
