import threading

import pytest

from lab_agent.deadline import Deadline
from tests.rig.iphones import STANDINS

TRACES = "data/misc/perfetto-traces"
ARTIFACT = "m/system.perfetto-trace"
# The first grep's status is 2 if any process ends while it reads, whatever it has found.
IS_RECORDING = "grep -ls -e --recordin[g] /proc/[0-9]*/cmdline | grep ."


@pytest.fixture
def phone(phone):
    phone.tool("perfetto", (STANDINS / "perfetto").read_text())
    (phone.root / TRACES).mkdir(parents=True, exist_ok=True)
    phone.write("perfetto-state", "")
    return phone


def is_clean(phone):
    is_recording = phone.lab.query(IS_RECORDING, Deadline(30))
    return not (is_recording or list((phone.root / TRACES).iterdir()))


@pytest.mark.parametrize(
    ("state", "test"),
    [
        ("", {"perfetto": True}),
        ("old", {"perfetto": True}),
        ("", {"profiler": {"enabled": True, "profiler": "perfetto", "types": ["cpu"]}}),
    ],
)
def test_the_whole_trace_of_the_launch_is_kept(run, phone, state, test):
    phone.write("perfetto-state", state)
    job = run(phone.lab, f"{IS_RECORDING} > /dev/null || exit 1", timeout=20, **test)
    trace = job.artifacts[ARTIFACT].decode()
    assert 'ftrace_events: "sched/sched_switch"' in trace
    assert "duration_ms: 20000\n" in trace
    assert trace.endswith("the end of the trace\n")
    assert job.conditions["perfetto_note"].startswith("Measured while a system trace")
    assert "counters_note" not in job.conditions
    assert is_clean(phone)


def test_nothing_is_recorded_unasked(run, phone):
    job = run(phone.lab, f"{IS_RECORDING} && exit 1")
    assert not job.artifacts
    assert "perfetto_note" not in job.conditions


def test_a_crash_and_a_cancel_leave_no_recording(run, phone):
    run(phone.lab, "exit 3", perfetto=True, status="USER_ERROR")
    assert is_clean(phone)

    stop = threading.Event()

    def stop_once_started(text):
        if text == "started\n":
            stop.set()

    command = "echo started; sleep 60"
    run(phone.lab, command, perfetto=True, stop=stop, on_log=stop_once_started, status="KILLED")
    assert is_clean(phone)


def test_a_device_that_cannot_trace_says_why_and_is_measured(run, phone, host):
    def note(device):
        job = run(device, perfetto=True)
        assert (job.value("latency"), job.artifacts) == (1000, {})
        return job.conditions["perfetto_note"]

    assert note(host) == "No system trace stored: it is recorded only on Android."
    phone.write("perfetto-state", "off")
    assert "perfetto ended at once. It needs Android 11, or 10 with" in note(phone.lab)
    (phone.root / "system/bin/perfetto").unlink()
    assert "the phone has no perfetto" in note(phone.lab)
