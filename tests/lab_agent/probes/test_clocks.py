import json
import os
import subprocess
import sys
import threading

import pytest

from lab_agent.deadline import Deadline
from lab_agent.probes import restore_device
from tests.rig.namespace import wait_until

CPU = "sys/devices/system/cpu"
JOURNAL = "data/local/tmp/.ailab-clocks"
SETTINGS = ("scaling_governor", "scaling_min_freq", "scaling_max_freq")
FORMER = ["schedutil 300000 1800000", "walt 500000 2800000"]
SHOW = f"for n in 0 1; do cd /{CPU}/cpu$n/cpufreq; echo at $(cat {' '.join(SETTINGS)}); done"


@pytest.fixture
def phone(phone):
    """Each core runs at the lowest clock that it is allowed."""
    for core, steps in enumerate(["300000 1000000 1800000", "500000 1500000 2800000"]):
        folder = f"{CPU}/cpu{core}/cpufreq"
        phone.put(folder, **dict(zip(SETTINGS, FORMER[core].split(), strict=True)))
        phone.put(folder, cpuinfo_max_freq=steps.split()[-1], scaling_available_frequencies=steps)
        (phone.root / folder / "scaling_cur_freq").symlink_to("scaling_min_freq")
    return phone


def policies(phone):
    folders = [phone.root / CPU / f"cpu{core}/cpufreq" for core in (0, 1)]
    return [
        " ".join((folder / name).read_text().strip() for name in SETTINGS) for folder in folders
    ]


def assert_restored(phone):
    assert policies(phone) == FORMER
    assert not (phone.root / JOURNAL).exists()


@pytest.mark.parametrize(("asked", "mhz"), [(True, (1800, 2800)), ("50%", (1000, 1500))])
def test_clocks_are_fixed_for_the_launch_and_restored(run, phone, asked, mhz):
    job = run(phone.lab, SHOW, fixed_clocks=asked)
    assert [line for line in job.lines if line[:3] == "at "] == [
        f"at performance {n}000 {n}000" for n in mhz
    ]
    assert job.conditions["fixed_clocks"] == f"1×{mhz[0]} + 1×{mhz[1]} MHz"
    assert job.conditions["throttled"] is False
    assert "clocks_note" not in job.conditions
    assert_restored(phone)


def test_a_clock_that_does_not_hold_is_named(run, phone):
    job = run(phone.lab, f"echo 1500000 > /{CPU}/cpu1/cpufreq/scaling_min_freq", fixed_clocks=True)
    assert "core 1 read 1500 MHz, not 2800 MHz" in job.conditions["clocks_note"]


def test_without_root_nothing_is_changed_and_the_result_says_so(run, phone):
    phone.tool("id", "echo 2000")
    phone.tool("su", "exit 1")
    job = run(phone.lab, SHOW, fixed_clocks=True)
    assert f"at {FORMER[0]}" in job.lines
    assert job.conditions["clocks_note"] == "Clocks were not fixed: that needs root."


def test_root_is_found_through_su(run, phone):
    phone.tool("id", "echo ${RIG_UID:-2000}")
    phone.tool("su", '[ "$1" = -c ] && RIG_UID=0 sh -c "$2"')
    assert "at performance 1800000 1800000" in run(phone.lab, SHOW, fixed_clocks=True).lines
    assert_restored(phone)


def test_clocks_are_restored_after_a_time_out(run, phone):
    run(phone.lab, "sleep 60", fixed_clocks=True, timeout=0.1, status="TIMEOUT")
    assert_restored(phone)


def test_clocks_are_restored_after_a_cancel(run, phone):
    stop = threading.Event()
    cancel = {"stop": stop, "on_log": lambda text: text.startswith("at performance") and stop.set()}
    run(phone.lab, f"{SHOW}; sleep 60", fixed_clocks=True, status="KILLED", **cancel)
    assert_restored(phone)


def test_clocks_are_restored_after_the_agent_was_killed(phone, tmp_path):
    test = {"command": "touch /data/started; sleep 60", "fixed_clocks": True}
    (tmp_path / "spec.json").write_text(json.dumps({"model": {"name": "m"}, "tests": [test]}))
    argv = [
        sys.executable,
        "-m",
        "ailab",
        "run",
        tmp_path / "spec.json",
        "--local",
        "--platform",
        "android",
    ]
    with subprocess.Popen(argv, env=os.environ | {"AILAB_HOME": str(tmp_path)}) as agent:
        try:
            wait_until((phone.root / "data/started").exists)
        finally:
            agent.kill()
    assert policies(phone)[0] == "performance 1800000 1800000"
    restore_device(phone.lab, Deadline(30))
    assert_restored(phone)


def test_clocks_left_by_a_lost_phone_are_restored_before_any_launch(run, phone):
    phone.put(f"{CPU}/cpu0/cpufreq", scaling_governor="performance", scaling_min_freq=1800000)
    phone.write(JOURNAL, "0,schedutil,300000,1800000 1,$(reboot),1,1\n")
    assert f"at {FORMER[0]}" in run(phone.lab, SHOW).lines
    assert_restored(phone)


def test_a_core_that_cannot_be_restored_yet_stays_in_the_journal(run, phone):
    phone.write(JOURNAL, "7,schedutil,300000,1800000\n")
    assert "could not all be restored" in run(phone.lab).conditions["clocks_note"]
    assert (phone.root / JOURNAL).exists()
