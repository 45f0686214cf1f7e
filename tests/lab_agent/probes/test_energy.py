import json
import threading
from importlib.util import find_spec

import pytest

from benchmark.core.results.energy import Draw
from lab_agent.config.schema import DeviceSettings
from lab_agent.deadline import Deadline
from lab_agent.devices.switches import set_charging
from lab_agent.probes import energy, restore_device
from lab_agent.probes.meters.gauge import GaugeMeter
from tests.rig.iphones import STANDINS
from tests.rig.needs import need
from tests.rig.onnx_decoders import decoder

BATTERY = "sys/class/power_supply/battery"
BUSY = f"echo -600000 > /{BATTERY}/new; mv /{BATTERY}/new /{BATTERY}/current_now"


def samples(count, ms, metric="latency"):
    line = json.dumps({"type": "NET", "metric": metric, "unit": "ms", "value": ms})
    return "; ".join([f"echo 'PyTorchObserver {line}'"] * count)


@pytest.fixture
def phone(phone, monkeypatch):
    """It draws 0.4 W until a command makes it 2.4 W, and has a charging switch."""
    monkeypatch.setattr(GaugeMeter, "shortest_run", 0.1)
    monkeypatch.setattr(GaugeMeter, "idle_seconds", 0.1)
    monkeypatch.setattr(GaugeMeter, "interval", 0.02)
    monkeypatch.setattr(energy, "SETTLE_SECONDS", 0)
    phone.put(BATTERY, type="Battery", voltage_now=4_000_000, current_now=-100_000)
    phone.lab.settings = DeviceSettings(
        charging_off=f"sed -i s/true/false/ {phone.root}/battery",
        charging_on=f"sed -i s/false/true/ {phone.root}/battery",
    )
    return phone


def is_charging(phone):
    return "USB powered: true" in (phone.root / "battery").read_text()


@pytest.fixture
def monsoon(host, tmp_path, monkeypatch):
    need(find_spec("Monsoon"), "the monsoon extra is not installed")
    monkeypatch.setenv("PYTHONPATH", str(STANDINS / "monsoon"))
    monkeypatch.setenv("STANDIN_MONSOON", str(tmp_path))
    host.settings = DeviceSettings(monsoon={"serial": 12345, "voltage": 4.2})
    return host


def test_a_phone_is_measured_off_its_charger(run, phone):
    job = run(phone.lab, f"{BUSY}; grep powered /battery; sleep 0.5", energy=True)
    assert "  USB powered: false" in job.lines
    assert is_charging(phone)
    # The draw rises a moment after the launch begins; the exact arithmetic is tested on set times.
    assert 0.5 < job.value("power") <= 2.001
    assert job.value("baseline_power") == pytest.approx(0.4)
    assert (job.results["power"].unit, job.conditions["energy_meter"]) == ("W", "battery")
    assert "energy" not in job.results
    assert "inferences took only 0% of the run" in job.conditions["energy_note"]


@pytest.mark.parametrize(
    ("printed", "test", "joules", "note"),
    [
        (samples(10, 950), {}, 2, None),
        (samples(8, 950), {"warmup": 2}, 2, None),
        (samples(10, 700), {}, 2, "Energy includes start-up: inferences took 70% of the run."),
    ],
)
def test_energy_is_shared_among_the_inferences(
    run, phone, monkeypatch, printed, test, joules, note
):
    monkeypatch.setattr(energy, "draw", lambda *_: Draw(watts=2, idle_watts=0.4, seconds=10))
    job = run(phone.lab, commands=[printed], energy="battery", **test)
    assert (job.value("energy"), job.results["energy"].unit) == (joules, "J")
    assert job.conditions.get("energy_note") == note


def _bench(prompt, generated, seconds):
    record = {"n_prompt": prompt, "n_gen": generated, "avg_ts": 1, "samples_ns": [seconds * 1e9]}
    return f"echo '{json.dumps(record)}'"


@pytest.mark.parametrize(
    ("printed", "joules", "note"),
    [
        (_bench(0, 100, 9.5), 0.19, ""),
        ("echo 'eval time = 9500.00 ms / 50 runs'", 0.38, ""),
        (f"{_bench(0, 100, 4.75)}; {samples(1, 4750, 'warmup_time')}", 0.095, ""),
        (f"{_bench(64, 0, 3)}; {_bench(0, 100, 6)}", 0.12, "Energy per token is from the whole"),
        (f"{_bench(64, 0, 7)}; {_bench(0, 100, 2)}", None, "No energy per token stored"),
    ],
)
def test_energy_is_shared_among_the_decoded_tokens(run, phone, monkeypatch, printed, joules, note):
    monkeypatch.setattr(energy, "draw", lambda *_: Draw(watts=2, idle_watts=0.4, seconds=10))
    job = run(phone.lab, commands=[printed], energy="battery")
    stored = job.results.get("energy_per_token")
    assert (stored and stored.values[0]) == pytest.approx(joules)
    said = job.conditions.get("energy_note", "")
    assert (said.startswith(note), bool(said)) == (True, bool(note))


def test_a_built_in_runners_generation_has_an_energy_per_token(run, monsoon, tmp_path, monkeypatch):
    monkeypatch.setattr(energy, "draw", lambda *_: Draw(watts=2, idle_watts=0.4, seconds=1e-6))
    decoder(tmp_path / "m.onnx")
    model = {"format": "onnx", "files": {"model": "m.onnx"}}
    test = {"energy": "monsoon", "idle_time": 0.01, "iter": 3, "operators": False}
    job = run(monsoon, commands=[], model=model, **test)
    between = job.results["time_between_tokens"].values
    assert job.value("energy_per_token") == pytest.approx(2 * sum(between) / len(between) / 1e6)


def test_a_charging_phone_with_no_switch_stores_no_number(run, phone):
    phone.lab.settings = DeviceSettings()
    job = run(phone.lab, BUSY, energy=True)
    assert job.results.keys() <= {"latency", "peak_memory"}
    assert job.conditions["energy_note"].startswith(
        "No energy stored: the device was on its charger."
    )


def test_too_short_a_run_stores_no_number(run, phone, monkeypatch):
    monkeypatch.setattr(GaugeMeter, "shortest_run", 60)
    job = run(phone.lab, BUSY, energy=True)
    assert "power" not in job.results
    assert "this meter needs 60 s" in job.conditions["energy_note"]


def test_the_charger_comes_back_after_a_cancel(run, phone):
    stop = threading.Event()
    cancel = {"stop": stop, "on_log": lambda text: text == "  USB powered: false\n" and stop.set()}
    run(phone.lab, "grep powered /battery; sleep 60", energy=True, status="KILLED", **cancel)
    assert is_charging(phone)


def test_the_charger_comes_back_after_a_crash_of_the_agent(phone):
    set_charging(phone.lab, False, Deadline(30))
    restore_device(phone.lab, Deadline(30))
    assert is_charging(phone)


def test_a_power_test_ends_its_program_and_needs_no_output(run, phone):
    job = run(
        phone.lab,
        commands=[f"{BUSY}; sleep 4321"],
        metric="power",
        method="software",
        collection_time=0.5,
    )
    assert job.value("power") > 0.5
    assert (
        job.conditions["collection_note"]
        == "The program was ended after the collection time of 0.5 s."
    )
    assert not [line for line in phone.programs() if "sleep" in line]


def test_a_power_test_whose_program_fails_early_fails(run, host):
    assert (
        "exit status 4"
        in run(host, "exit 4", metric="power", method="monsoon", status="USER_ERROR").outcome.error
    )


def test_a_power_test_with_no_meter_and_no_output_says_why(run, host):
    job = run(host, commands=["true"], metric="power", method="monsoon", status="USER_ERROR")
    assert (
        "The power test measured nothing: lab.toml gives the device no Monsoon monitor."
        in job.outcome.error
    )


def test_a_monsoon_is_driven_through_its_makers_library(run, monsoon, tmp_path):
    (tmp_path / "usb").touch()
    command = f"touch {tmp_path}/busy; {samples(2, 100)}; sleep 60"
    power = {
        "metric": "power",
        "method": "monsoon_with_usb",
        "voltage": 4.0,
        "collection_time": 0.6,
    }
    job = run(monsoon, commands=[command], idle_time=0.05, **power)
    # 100 mA at 4 V with 20 mA at 5 V, and five times that.
    assert job.value("baseline_power") == pytest.approx(0.5, rel=0.001)
    assert 0.8 < job.value("power") <= 2.01
    assert job.value("energy") == pytest.approx(job.value("power") * 0.1)
    assert (tmp_path / "volts").read_text().split() == ["4.00", "4.20"]


def test_a_spec_cannot_raise_the_voltage_and_a_lost_monitor_is_the_labs_fault(
    run, monsoon, tmp_path
):
    test = {"metric": "power", "voltage": 12, "idle_time": 0.01}
    job = run(monsoon, f"touch {tmp_path}/unplugged; sleep 0.1", status="FAILED", **test)
    assert "Monsoon 12345 failed: usb.core.USBError: No such device" in job.outcome.error
    assert set((tmp_path / "volts").read_text().split()) == {"4.20"}
