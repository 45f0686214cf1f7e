"""A real server and agent with phones under a real adb.

Each test plugs in phones of a kind of its own.
"""

import random

import pytest

from ailab.planning.plans import plan
from benchmark.core.status import Status
from tests.rig.lab import SAMPLE, Lab, wait_for, write_spec
from tests.rig.rack import open_rack

# The test lets a phone's program end by making /go on that phone.
HELD = f"setsid sleep 900 & touch /started; until [ -e /go ]; do sleep 0.05; done; {SAMPLE}"


@pytest.fixture(scope="module")
def rack(tmp_path_factory):
    with open_rack(tmp_path_factory.mktemp("rack")) as rack:
        yield rack


@pytest.fixture(scope="module")
def lab(rack):
    with Lab(rack.folder / "lab", AILAB_LEASE_SECONDS="5") as lab:
        # The switch leaves a trace, and mends the fault that the test of quarantine makes.
        mend = f"cd {rack.folder}/phone-${{SERIAL#*:}} && touch cycled && rm data/local/tmp/ailab"
        (lab.folder / "lab.toml").write_text(f"[android]\npower_cycle = '{mend}'\n")
        lab.start_server()
        rack.phone("First")
        lab.agent = lab.start_agent("agent", "--config", "lab.toml")
        yield lab


def listed(lab, phone, status):
    def found():
        return [
            device
            for device in lab.client.devices()
            if (device.hash, device.status) == (phone.serial, status)
        ]

    return wait_for(found, what=f"{phone.serial} to be {status}")[0]


def plug_in(rack, lab, model, count=1):
    phones = [rack.phone(model) for _ in range(count)]
    for phone in phones:
        listed(lab, phone, "idle")
    return phones


def submit(lab, kind, *commands, **test):
    return lab.client.submit(
        plan(write_spec(lab.folder, *commands, **test)), devices=[f"{kind}-14-34"]
    )


def running(phones):
    return wait_for(lambda: [phone for phone in phones if (phone.root / "started").exists()])[0]


def is_clean(phone):
    left = {path.name for path in (phone.root / "data/local/tmp").glob("**/*")}
    return left <= {"ailab", "cache"} and not phone.programs()


def test_a_second_run_of_a_large_model_pushes_nothing(rack, lab):
    plug_in(rack, lab, "Cached")
    (lab.folder / "weights.bin").write_bytes(random.Random(0).randbytes(20_000_000))
    (adb,) = rack.adb_server.processes()

    def bytes_through_adb():
        before = adb.io_counters().read_chars
        command = f"[ $(wc -c <{{files.weights}}) = 20000000 ] && {SAMPLE}"
        submission = submit(
            lab, "Cached", command, model={"files": {"weights": {"location": "weights.bin"}}}
        )
        (job,) = lab.client.wait(submission).jobs
        assert job.status == Status.DONE, job.error
        assert {result.metric for result in job.results} >= {"latency", "peak_memory"}
        return adb.io_counters().read_chars - before

    assert bytes_through_adb() > 20_000_000
    assert bytes_through_adb() < 200_000


def test_a_job_whose_phone_is_unplugged_runs_again_on_another_of_its_kind(rack, lab):
    phones = plug_in(rack, lab, "Twin", 2)
    submission = submit(lab, "Twin", HELD)
    lost = running(phones)
    (spare,) = set(phones) - {lost}
    spare.write("go", "")
    lost.unplug()
    (job,) = lab.client.wait(submission).jobs
    assert (job.status, job.attempts, job.device_hash) == (Status.DONE, 2, spare.serial)
    assert [result.values for result in job.results if result.metric == "latency"] == [[7]]
    listed(lab, lost, "offline")
    wait_for((lost.root / "cycled").exists)
    assert not (spare.root / "cycled").exists()
    lost.plug()
    listed(lab, lost, "idle")
    wait_for(lambda: is_clean(lost))


def test_a_hung_phone_delays_no_other(rack, lab):
    (hung,) = plug_in(rack, lab, "Hung")
    stuck = submit(lab, "Hung", HELD)
    running([hung]).hang()
    plug_in(rack, lab, "Well")
    assert lab.client.wait(submit(lab, "Well")).jobs[0].status == Status.DONE
    job = lab.client.job(stuck.jobs[0].id)
    assert (job.status, job.attempts) == (Status.RUNNING, 1)
    hung.write("go", "")
    hung.resume()
    assert lab.client.wait(stuck).jobs[0].status == Status.DONE


def test_a_failing_phone_is_quarantined_and_power_cycled_and_returns(rack, lab):
    phone = rack.phone("Broken", plugged=False)
    phone.write("data/local/tmp/ailab", "a file where the lab's folder belongs")
    phone.plug()
    assert "Could not make /data/local/tmp/ailab/job" in listed(lab, phone, "quarantined").advice
    (job,) = lab.client.wait(submit(lab, "Broken")).jobs
    assert (job.status, job.attempts) == (Status.DONE, 1)


def test_a_cancel_or_a_time_out_leaves_nothing_on_the_phone(rack, lab):
    (phone,) = plug_in(rack, lab, "Stopped")
    submission = submit(lab, "Stopped", HELD)
    running([phone])
    lab.client.cancel(submission.user_identifier)
    wait_for(lambda: is_clean(phone))
    assert lab.client.wait(submission).jobs[0].status == Status.KILLED
    assert (
        lab.client.wait(submit(lab, "Stopped", HELD, timeout=0.5)).jobs[0].status == Status.TIMEOUT
    )
    wait_for(lambda: is_clean(phone))


def test_a_killed_agent_leaves_no_process_and_the_next_one_no_file(rack, lab):
    (phone,) = plug_in(rack, lab, "Orphan")
    submission = submit(lab, "Orphan", HELD)
    running([phone])
    lab.kill(lab.agent)
    wait_for(lambda: not phone.programs())
    assert not is_clean(phone)
    lab.client.cancel(submission.user_identifier)
    lab.agent = lab.start_agent("agent", "--config", "lab.toml")
    wait_for(lambda: is_clean(phone))
