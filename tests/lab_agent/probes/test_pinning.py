import os

import pytest

from tests.rig.needs import need

SHOW = "echo on $(grep Cpus_allowed_list /proc/self/status)"


@pytest.fixture(autouse=True)
def two_cores():
    need({0, 1} <= os.sched_getaffinity(0), "pinning is tested on cores 0 and 1")


def cores(job):
    return [line.split()[-1] for line in job.lines if line.startswith("on ")]


@pytest.mark.parametrize(
    "test", [{"pin": 1}, {"pin": [1]}, {"pin": "0x2"}, {"platform_args": {"taskset": "02"}}]
)
def test_the_program_runs_on_the_cores_that_are_named(run, host, test):
    job = run(host, SHOW, **test)
    assert cores(job) == [job.conditions["cores"]] == ["1"]


def test_nothing_is_pinned_or_set_unless_the_spec_says(run, host, monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    job = run(
        host, 'echo "n=$(nproc)${OMP_NUM_THREADS+ set}"', **{"cpu-list": 0, "OMP_NUM_THREADS": 0}
    )
    assert f"n={len(os.sched_getaffinity(0))}" in job.lines
    assert "cores" not in job.conditions


def test_cpu_list_pins_only_the_last_command(run, host):
    job = run(host, commands=[SHOW, SHOW], status="USER_ERROR", **{"cpu-list": 1})
    assert [listed == "1" for listed in cores(job)] == [False, True]


def test_thread_counts_are_set_and_yield_to_env(run, host):
    test = {"MKL_NUM_THREADS": 3, "OMP_NUM_THREADS": "2", "env": {"MKL_NUM_THREADS": 4}}
    assert "4 2" in run(host, "echo $MKL_NUM_THREADS $OMP_NUM_THREADS", **test).lines


def test_cores_that_the_device_lacks_are_refused_by_name(run, host):
    job = run(host, pin="1020-1023", status="USER_ERROR")
    assert (
        'pin "1020-1023" means cores 1020-1023, but the device offers only 0' in job.outcome.error
    )


def test_a_mask_that_is_only_partly_available_says_so(run, host):
    job = run(host, pin="1,1023")
    assert job.conditions["pinning_note"] == "Pinned to 1: not all of cores 1,1023 are available."


@pytest.mark.parametrize(
    ("pin", "capacities", "clocks", "core"),
    [("big", [1024, 400], [2000, 2000], "0"), ("little", [], [2400, 1800], "1")],
)
def test_big_and_little_are_found_from_the_phone(run, phone, pin, capacities, clocks, core):
    for number, capacity in enumerate(capacities):
        phone.put(f"sys/devices/system/cpu/cpu{number}", cpu_capacity=capacity)
    for number, mhz in enumerate(clocks):
        phone.put(f"sys/devices/system/cpu/cpu{number}/cpufreq", cpuinfo_max_freq=mhz * 1000)
    assert cores(run(phone.lab, SHOW, pin=pin)) == [core]


def test_a_phone_with_one_kind_of_core_says_that_it_was_not_pinned(run, phone):
    for number in (0, 1):
        phone.put(f"sys/devices/system/cpu/cpu{number}", cpu_capacity=1024)
    assert "all alike" in run(phone.lab, pin="big").conditions["pinning_note"]
