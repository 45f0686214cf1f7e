import json
import shlex
from pathlib import Path

import pytest

from ailab.client.local import run_local
from ailab.planning import plans
from benchmark.core.device import Readings
from benchmark.core.errors import LabError
from lab_agent.config.schema import RackConfig
from lab_agent.deadline import Deadline
from lab_agent.devices import open_platform
from lab_agent.devices.ios import device as ios
from lab_agent.probes import read_device, sysfs
from tests.rig.iphones import UDID, attach_iphones, iphone

XCODEBUILD = "xcodebuild test-without-building -destination id={DEVICEHASH} -xctestrun {files.plan}"


@pytest.fixture
def attach(monkeypatch, tmp_path):
    monkeypatch.setenv("AILAB_HOME", str(tmp_path))
    return lambda *phones: attach_iphones(monkeypatch, tmp_path, *phones)


@pytest.fixture
def platform(tmp_path, monkeypatch):
    monkeypatch.setattr(ios, "LISTING_SECONDS", 0)
    config = RackConfig.model_validate(
        {"ios": {"tags": ["shelf"]}, "devices": {"named": {"kind": "Pro"}}}
    )
    return open_platform("ios", config, tmp_path)


def run(tmp_path, command, **test):
    (tmp_path / "a.xctestrun").write_text("<plist/>")
    spec = {
        "model": {"name": "m", "files": {"plan": "a.xctestrun"}},
        "tests": [{"command": command, **test}],
    }
    (tmp_path / "spec.json").write_text(json.dumps(spec))
    return run_local(plans.plan(tmp_path / "spec.json"), platform="ios").jobs[0]


@pytest.fixture(params=["old", "both", "new"])
def form(request, monkeypatch):
    monkeypatch.setenv("STANDIN_DEVICECTL", request.param)
    return request.param


def test_facts_come_from_the_phone(attach, platform, form):
    # Only a deprecated key names the board.
    kind = "iPhone152-17.6.1" if form == "new" else "D73AP-17.6.1"
    others = (
        iphone("sim", hardware={"reality": "simulated"}),
        iphone("watch", hardware={"platform": "watchOS"}),
    )
    attach(iphone(), iphone("named"), *others)
    phone, named = platform.discover(Deadline(30))
    assert (phone.info.kind, phone.info.hash, phone.info.state) == (kind, UDID, "ready")
    facts = phone.info.facts
    assert (facts.model, facts.os_version, facts.build) == (
        "iPhone 14 Pro (iPhone15,2)",
        "17.6.1",
        "21G93",
    )
    assert (facts.memory, phone.python, facts.tags, named.info.kind) == (
        None,
        None,
        ["shelf"],
        "Pro",
    )


def test_phones_that_cannot_run_are_listed_with_advice(attach, platform, form):
    expected = [
        (iphone("a", pairing="unpaired"), "unauthorized", "tap Trust"),
        (iphone("b", tunnel="unavailable"), "offline", "cable"),
        (iphone("c", developer_mode="disabled"), "unauthorized", "Developer Mode"),
        (iphone("d", locked=True), "unauthorized", "Unlock it"),
        (iphone("e", pairing="unsupported", tunnel="unavailable"), "offline", "iOS 17"),
        (iphone("f", tunnel="disconnected"), "ready", ""),
    ]
    attach(*(phone for phone, _, _ in expected))
    for device, (_, state, advice) in zip(platform.survey(Deadline(30)), expected, strict=True):
        assert device.info.state == state
        assert advice in device.info.advice


def test_a_phone_stays_the_same_object_while_it_is_listed(attach, platform):
    attach(iphone(tunnel="unavailable"))
    (first,) = platform.discover(Deadline(30))
    attach(iphone())
    assert platform.discover(Deadline(30)) == [first]
    assert first.info.state == "ready"
    attach()
    assert platform.discover(Deadline(30)) == []


def test_a_hung_phone_does_not_hold_up_the_others(attach, platform, monkeypatch):
    monkeypatch.setattr(ios, "LOCK_WAIT", 0.05)
    monkeypatch.setattr(ios, "LOCK_TIMEOUT", 2)
    attach(iphone("hung", hung=True), iphone())
    assert [device.info.state for device in platform.discover(Deadline(30))] == ["ready", "ready"]
    assert not platform._lock_checks["hung"][1].done()


def test_a_machine_without_xcode_says_so(platform, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(LabError, match="needs a Mac with Xcode 15"):
        platform.discover(Deadline(30))


def test_nothing_of_the_mac_is_reported_as_the_phones(attach, platform, tmp_path, monkeypatch):
    monkeypatch.setattr(
        sysfs, "_read_here", lambda patterns: pytest.fail("The Mac's sensors were read.")
    )
    attach(iphone())
    job = run(tmp_path, XCODEBUILD, energy=True, counters=True, pin="big", fixed_clocks=True)
    (result,) = job.results
    assert (job.status, job.device, result.metric) == ("DONE", "D73AP-17.6.1", "latency")
    assert result.mean == pytest.approx(12_000)
    notes = {name for name in result.conditions if name.endswith("note")}
    assert notes == {"energy_note", "counters_note", "pinning_note", "clocks_note"}
    assert read_device(platform.discover(Deadline(30))[0], Deadline(30)) == Readings()


def test_a_phone_that_is_lost_during_a_run_is_the_labs_fault(attach, tmp_path):
    attach(iphone())
    listing = shlex.quote(str(Path(tmp_path, "iphones.json")))
    job = run(tmp_path, f"sed -i s/connected/unavailable/ {listing}; {XCODEBUILD}")
    assert job.status == "FAILED"
    assert "lost during the run" in job.error


def test_a_failing_test_is_the_users(attach, tmp_path):
    attach(iphone())
    job = run(tmp_path, f"{XCODEBUILD}.missing")
    assert (job.status, "exit status 66" in job.error) == ("USER_ERROR", True)
