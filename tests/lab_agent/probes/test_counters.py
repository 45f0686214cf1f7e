import shutil
import subprocess
import sys

import pytest

from tests.rig.iphones import STANDINS
from tests.rig.needs import need

PHONE_COUNTS = """cpu-cycles:u 2,000,000
instructions 3,000,000
task-clock 12.500000(ms)
raw-l1-dcache 1,000,000
raw-l1-dcache-refill 25,000
raw-l2d-cache 50,000
raw-l2d-cache-refill 10,000
raw-l1d-tlb 800,000
raw-l1d-tlb-refill 800
"""
# What a machine with too few counters writes.
BUSY_PERF = """#!/bin/sh
case "$*" in *-o*) ;; *) exit 0 ;; esac
while [ "$1" != -o ]; do shift; done
printf '%s\\n' '# started on Monday' '4000;;cache-references:u;600;60,00;;' \\
  '1000;;cache-misses:u;600;60,00;;' '<not counted>;;instructions:u;0;0,00;;' > "$2"
shift 2; exec "$@"
"""


@pytest.fixture
def perf():
    works = (
        shutil.which("perf")
        and not subprocess.run(["perf", "stat", "true"], capture_output=True).returncode
    )
    need(works, "perf is not installed, or may not count")


@pytest.fixture
def phone(phone):
    phone.tool("simpleperf", (STANDINS / "simpleperf").read_text())
    phone.write("counters", PHONE_COUNTS)
    return phone


def test_perf_counts_the_programs_events(run, host, perf):
    # Each page is touched, and huge pages are refused.
    touch = (
        "import mmap; m = mmap.mmap(-1, 2**25); m.madvise(mmap.MADV_NOHUGEPAGE); "
        "m[::4096] = bytes(8192)"
    )
    job = run(
        host,
        f"{sys.executable} -S -c '{touch}'",
        counters=[["page-faults", "task-clock"], "page-faults"],
    )
    named = {metric.removesuffix("_u"): result for metric, result in job.results.items()}
    assert named.keys() == {"latency", "page_faults", "task_clock"}
    assert 8192 < named["page_faults"].values[0] < 12_000
    assert named["task_clock"].unit == "us"
    assert job.conditions["counters_multiplexed"] is False


def test_an_event_is_counted_or_named_as_unsupported_but_never_zero(run, host, perf):
    job = run(host, counters=[["no-such-event", "cpu-cycles", "page-faults"]])
    note = job.conditions["counters_note"]
    cycles = [
        result.values[0]
        for metric, result in job.results.items()
        if metric.startswith("cpu_cycles")
    ]
    assert "no-such-event" in note
    assert cycles[0] > 0 if cycles else "cpu-cycles" in note
    assert any(metric.startswith("page_faults") for metric in job.results)


def test_perf_does_not_hide_a_crash(run, host, perf):
    assert (
        "SIGSEGV"
        in run(host, "kill -SEGV $$", counters="page-faults", status="USER_ERROR").outcome.error
    )


def test_multiplexed_and_uncounted_events_of_perf_are_marked(run, host, tmp_path, monkeypatch):
    (tmp_path / "perf").write_text(BUSY_PERF)
    (tmp_path / "perf").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    job = run(host, counters=["cache", "instructions"])
    assert job.value("cache_miss_rate") == 25
    assert job.results.keys() == {
        "latency",
        "cache_references_u",
        "cache_misses_u",
        "cache_miss_rate",
    }
    assert job.conditions["counters_multiplexed"] is True
    assert "instructions:u was never counted" in job.conditions["counters_note"]


def test_simpleperf_gives_miss_rates_from_groups_and_marks_multiplexing(run, phone):
    job = run(phone.lab, counters=["l1", "l2", "tlb", "instructions"])
    assert [job.value(f"{name}_miss_rate") for name in ("l1", "l2", "tlb")] == [2.5, 20, 0.1]
    assert "--group raw-l1-dcache,raw-l1-dcache-refill" in job.text
    assert job.conditions["counters_multiplexed"] is True
    assert "lower than the true ones" in job.conditions["counters_note"]


def test_simpleperf_leaves_out_what_the_phone_cannot_count(run, phone):
    job = run(phone.lab, counters=["cpu-cycles", "task-clock", "branch"])
    assert job.results.keys() == {"latency", "cpu_cycles_u", "task_clock"}
    assert (job.value("cpu_cycles_u"), job.value("task_clock")) == (2e6, 12_500)
    assert (
        job.conditions["counters_note"]
        == "Not supported or not permitted on this device: branch miss rate."
    )


def test_a_zero_that_is_no_count_is_not_stored(run, phone):
    phone.write(
        "counters", "instructions 0\nmajor-faults 0\ncontext-switches:u 0\ncpu-cycles 1,000\n"
    )
    job = run(
        phone.lab, counters=["instructions", "major-faults", "context-switches", "cpu-cycles"]
    )
    assert job.results.keys() == {"latency", "major_faults", "cpu_cycles"}
    assert "instructions read 0 and is not stored" in job.conditions["counters_note"]
    assert "No context-switches stored: only user space" in job.conditions["counters_note"]


def test_a_group_that_simpleperf_refuses_does_not_fail_the_launch(run, phone):
    group = [
        "instructions",
        *(line.split()[0] for line in PHONE_COUNTS.splitlines() if line.startswith("raw")),
    ]
    job = run(phone.lab, counters=[group, "task-clock"])
    assert job.results.keys() == {"latency", "task_clock"}
    assert "raw-l1d-tlb-refill as one group" in job.conditions["counters_note"]


def test_simpleperf_does_not_hide_a_failure(run, phone):
    assert (
        "exit status 3"
        in run(phone.lab, "exit 3", counters="instructions", status="USER_ERROR").outcome.error
    )


def test_a_device_without_the_tool_still_gives_its_other_results(run, phone):
    (phone.root / "system/bin/simpleperf").unlink()
    job = run(phone.lab, profiler={"enabled": True})
    assert job.conditions["counters_note"] == "No counters stored: the device has no `simpleperf`."
    assert "latency" in job.results
