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
from lab_agent.launch.launch import Launch
from lab_agent.probes import sysfs
from lab_agent.probes.sysfs import CPU, Folder, core_of, integer, paths

_SETTINGS = ("scaling_governor", "scaling_min_freq", "scaling_max_freq")
_FACTS = (
    "scaling_cur_freq",
    "cpuinfo_min_freq",
    "cpuinfo_max_freq",
    "scaling_available_frequencies",
)
# The ways to become root with no password: as one is, then Android's debug builds, Magisk, and
# Linux.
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
    """Where the former policies wait while clocks are fixed.

    It is on the device, so that any agent can restore them.
    """
    if sysfs.is_android(device):
        return "/data/local/tmp/.ailab-clocks"
    return "/run/ailab-clocks"


@contextmanager
def fixed_clocks(launch: Launch) -> Iterator[None]:
    share = launch.cell.test.fixed_clocks
    if not share:
        yield
        return
    context = launch.context
    device = context.device
    cores = _read_cores(device, context.deadline())
    root = _find_root(device, context.deadline()) if cores else None
    if not root:
        cause = "that needs root" if cores else "the device does not let them be set"
        launch.conditions["clocks_note"] = f"Clocks were not fixed: {cause}."
        yield
        return
    percent = int(share.removesuffix("%"))
    targets = {core: _target(files, percent) for core, files in cores.items()}
    fixed = {core: Policy("performance", khz, khz) for core, khz in targets.items()}
    script = f"{_write_journal(device, cores)}; {_writes(fixed)}"
    try:
        device.query(f"{root} {shlex.quote(script)}", context.deadline())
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
    text = sysfs.read(device, [journal], deadline).files.get(journal)
    if not text:
        return
    former = {}
    for word in text.split():
        entry = _ENTRY.fullmatch(word)
        if entry:
            core, governor, lowest, highest = entry.groups()
            former[int(core)] = Policy(governor, int(lowest), int(highest))
    root = _find_root(device, deadline)
    if root:
        # The journal stays if a core refused, or is offline, so that the next launch tries again.
        script = f'{_writes(former)}; [ -n "$refused" ] || rm -f {journal}'
        device.query(f"{root} {shlex.quote(script)}", deadline)


def _write_journal(device: Device, cores: dict[int, Folder]) -> str:
    """Shell text that saves the policies, or exits."""
    entries = []
    for core, files in cores.items():
        policy = ",".join(files[name] for name in _SETTINGS)
        entries.append(f"{core},{policy}")
    text = shlex.quote(" ".join(entries))
    journal = journal_path(device)
    # A journal that is still there holds the true former policies, and is not written over.
    return f"{{ [ -s {journal} ] || echo {text} > {journal}; }} || exit"


def _read_cores(device: Device, deadline: Deadline) -> dict[int, Folder]:
    """The cpufreq files of each core whose clock can be set."""
    pattern = f"{CPU}/cpufreq"
    seen = sysfs.read(device, paths(pattern, *_SETTINGS, *_FACTS), deadline)
    folders = seen.folders(pattern)
    cores = {}
    for path in sorted(folders, key=core_of):
        files = folders[path]
        has_policy = all(files.get(name) for name in _SETTINGS)
        if has_policy and integer(files.get("cpuinfo_max_freq")):
            cores[core_of(path)] = files
    return cores


def _find_root(device: Device, deadline: Deadline) -> str | None:
    """What to put before a quoted script to run it as root."""
    ways = _ANDROID_ROOTS if sysfs.is_android(device) else _LINUX_ROOTS
    for way in ways:
        user_id = device.query(f"{way} 'id -u' </dev/null 2>/dev/null", deadline)
        if user_id.strip() == "0":
            return way
    return None


def _target(files: Folder, percent: int) -> int:
    """The step that is nearest to a share of the core's top clock."""
    wanted = int(files["cpuinfo_max_freq"]) * percent // 100
    steps = []
    for word in files.get("scaling_available_frequencies", "").split():
        step = integer(word)
        if step:
            steps.append(step)
    if steps:
        return min(steps, key=lambda step: abs(step - wanted))
    floor = integer(files.get("cpuinfo_min_freq")) or 0
    return max(wanted, floor)


def _writes(policies: dict[int, Policy]) -> str:
    # Older kernels refuse a minimum above the maximum, and the reverse, so the minimum is written
    # on both sides.
    function = (
        "put() { cd /sys/devices/system/cpu/cpu$1/cpufreq || return; echo $2 > scaling_governor; "
        "echo $3 > scaling_min_freq; echo $4 > scaling_max_freq; echo $3 > scaling_min_freq; }"
    )
    steps = [function]
    for core, policy in policies.items():
        steps.append(f"put {core} {policy.governor} {policy.lowest} {policy.highest} || refused=1")
    return "; ".join(steps)


def _strayed(device: Device, targets: dict[int, int], deadline: Deadline) -> str:
    """Read the clocks back, and name the first that is not where it was put."""
    cores = _read_cores(device, deadline)
    for core, target in targets.items():
        if core not in cores:
            return f"core {core} went offline"
        for name in ("scaling_cur_freq", "scaling_max_freq", "scaling_min_freq"):
            khz = integer(cores[core].get(name))
            if khz and abs(khz - target) > _TOLERANCE * target:
                return f"{name} of core {core} read {khz // 1000} MHz, not {target // 1000} MHz"
    return ""
