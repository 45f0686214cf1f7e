"""Devices that change their kind, or leave for good."""

import pytest

from benchmark.operations.periodic import TASKS
from tests.rig.api import device, latency

OLD, NEW = device("p", "Pixel-14"), device("p", "Pixel-15")


@pytest.fixture
def rack(api):
    """Its phone has run a job, so the phone's row cannot be deleted."""
    api.report(OLD)
    api.new_job()
    attempt = api.take()
    api.store(latency(1), attempt=attempt, who="agent")
    api.finish(attempt)
    return api


def listed(api):
    return [(found["kind"], found["status"]) for found in api.get("devices")["devices"]]


def kinds_chosen(api, selector):
    return [job["device"] for job in api.submit(devices=[selector])["jobs"]]


@pytest.mark.parametrize("rack_after", ["agent", "agent-2"])
def test_an_updated_phone_gets_no_job_under_its_old_kind(rack, rack_after):
    rack.report(OLD | {"state": "offline"})
    rack.report(NEW, who=rack_after)
    assert listed(rack) == [("Pixel-15", "idle")]
    assert kinds_chosen(rack, "p") == kinds_chosen(rack, "host") == ["Pixel-15"]
    assert [result["device"] for result in rack.results()] == ["Pixel-14"]
    assert "Pixel-14" not in rack.call("GET", "/benchmark/devices").text


def test_a_phone_stays_in_maintenance_through_an_update_and_back(rack):
    rack.post("devices/maintenance", {"hash": "p", "on": True, "reason": "update"}, who="agent")
    rack.report(device("p", "unknown", state="unauthorized"))
    rack.report(NEW)
    assert listed(rack) == [("Pixel-15", "maintenance")]
    rack.post("devices/maintenance", {"hash": "p", "on": False}, who="agent")
    rack.report(OLD)
    assert listed(rack) == [("Pixel-14", "idle")]


def test_a_phone_that_will_not_yet_say_what_it_is_keeps_its_kind(rack):
    rack.report(device("p", "unknown", state="unauthorized"))
    assert kinds_chosen(rack, "Pixel-14") == ["Pixel-14"]


def test_two_phones_with_one_serial_serve_on_two_racks(rack):
    rack.report(NEW, who="agent-2")
    assert listed(rack) == [("Pixel-14", "idle"), ("Pixel-15", "idle")]


def test_a_device_that_has_left_can_be_forgotten_until_it_returns(rack):
    def forget(status):
        return rack.post("devices/forget", {"hash": "p"}, who="agent", status=status)

    assert "still attached" in str(forget(409))
    rack.report(device())
    assert [found["kind"] for found in forget(200)["devices"]] == ["Pixel-14"]
    rack.report(device())
    assert (listed(rack), kinds_chosen(rack, "host"), len(rack.results())) == (
        [("box", "idle")],
        ["box"],
        1,
    )
    assert "No device has" in str(forget(404))
    rack.report(OLD, device())
    assert listed(rack) == [("Pixel-14", "idle"), ("box", "idle")]


def test_a_job_ends_with_a_reason_once_its_last_device_is_forgotten(api):
    api.report(device("a"), device("b"))
    for_a, for_b, for_any = (api.new_job(devices=[selector]) for selector in ("a", "b", "box"))
    api.report(device("c", "other"))

    def states():
        return [api.job(job)["status"] for job in (for_a, for_b, for_any)]

    api.post("devices/forget", {"hash": "a"}, who="agent")
    assert states() == ["FAILED", "QUEUE", "QUEUE"]
    assert "forgotten" in api.job(for_a)["error"]
    api.post("devices/forget", {"hash": "b"}, who="agent")
    assert states() == ["FAILED"] * 3


def test_a_job_that_was_running_on_a_forgotten_device_ends_too(rack):
    job = rack.new_job()
    rack.update(rack.take())
    rack.report(device())
    rack.post("devices/forget", {"hash": "p"}, who="agent")
    rack.claim()
    assert rack.job(job)["status"] == "QUEUE"
    TASKS["unschedulable jobs"].run()
    assert rack.job(job)["status"] == "FAILED"


def test_an_older_agent_finishes_its_job_and_gets_no_other_until_it_is_upgraded(api):
    api.report(OLD)
    api.new_job()
    attempt = api.take()
    api.report(OLD, protocol=1)
    api.new_job()
    api.store(latency(1), attempt=attempt, who="agent")
    api.finish(attempt)
    assert len(api.results()) == 1

    assert not api.claim().get("assignments")
    (phone,) = api.get("devices")["devices"]
    assert "Upgrade ailab" in phone["advice"]
    api.report(OLD)
    assert api.take()
