"""Each meter's own arithmetic, on readings whose times the test sets."""

import threading
from types import SimpleNamespace

import pytest

from benchmark.core.results.energy import Meaningless, draw
from lab_agent.launch.context import JobContext
from lab_agent.probes.meters.gauge import GaugeMeter
from lab_agent.probes.meters.rapl import RaplMeter

BATTERY = "sys/class/power_supply/battery"
RAPL = "sys/class/powercap/intel-rapl"
UNPLUGGED = "  USB powered: false\n  level: 80\n  scale: 100\n"


def drawn(phone, kind, change, times=(0, 10, 10, 20)):
    """Ten idle seconds, then ten busy ones. `change(second, busy)` sets the phone's files."""
    change(0, False)
    meter = kind(
        SimpleNamespace(context=JobContext(phone.lab, None, None, None, threading.Event(), False))
    )
    for number, second in enumerate(times):
        change(second, number >= len(times) / 2)
        meter.readings.append((second, meter.poll()[1]))
    return draw(meter.trace((0, 10), (10, 20)), (0, 10), (10, 20), meter.shortest_run)


@pytest.mark.parametrize(
    ("name", "idle", "busy", "voltage"),
    [
        ("current_now", -100_000, -600_000, 4_000_000),
        ("current_now", 100, 600, 4000),
    ],
)
def test_a_gauge_is_read_whatever_its_sign_and_unit(phone, name, idle, busy, voltage):
    phone.write("battery", UNPLUGGED)
    phone.put(BATTERY, type="Battery", status="Discharging", voltage_now=voltage)
    found = drawn(
        phone,
        GaugeMeter,
        lambda _, working: phone.put(BATTERY, **{name: busy if working else idle}),
    )
    assert (found.idle_watts, found.joules) == pytest.approx((0.4, 20))


def test_the_power_that_a_phones_battery_could_deliver_is_not_its_draw(phone):
    phone.write("battery", UNPLUGGED)
    phone.put(BATTERY, type="Battery", voltage_now=4_000_000, power_now=38_000_000)
    with pytest.raises(Meaningless, match="neither current nor charge"):
        drawn(phone, GaugeMeter, lambda *_: None)

    def change(_, working):
        phone.put(BATTERY, current_now=-600_000 if working else -100_000)

    found = drawn(phone, GaugeMeter, change)
    assert (found.idle_watts, found.joules) == pytest.approx((0.4, 20))


def test_a_laptops_gauge_gives_power_alone(phone):
    def change(_, working):
        watts = 2_400_000 if working else 400_000
        phone.put("sys/class/power_supply/BAT0", type="Battery", power_now=watts)

    phone.write("battery", "")
    found = drawn(phone, GaugeMeter, change)
    assert (found.idle_watts, found.joules) == pytest.approx((0.4, 20))


def charge_counter(phone):
    """90 mA when idle and 540 mA when busy, at 4 V, as `dumpsys battery` alone tells it."""

    def change(second, _):
        used = 25 * second + 125 * max(second - 10, 0)
        phone.write(
            "battery", f"{UNPLUGGED}  Charge counter: {3_000_000 - used}\n  voltage: 4000\n"
        )

    return change


def test_a_charge_counter_serves_where_the_current_is_hidden(phone):
    found = drawn(phone, GaugeMeter, charge_counter(phone), times=range(21))
    assert (found.idle_watts, found.watts) == pytest.approx((0.36, 1.8))


def test_a_charge_counter_that_moves_seldom_gives_no_number(phone):
    with pytest.raises(Meaningless, match="moved too seldom"):
        drawn(phone, GaugeMeter, charge_counter(phone))


def test_a_charger_that_comes_on_during_the_run_gives_no_number(phone):
    phone.write("battery", UNPLUGGED)
    phone.put(
        BATTERY, type="Battery", status="Discharging", voltage_now=4_000_000, current_now=100_000
    )
    with pytest.raises(Meaningless, match="on its charger"):
        drawn(
            phone,
            GaugeMeter,
            lambda _, busy: phone.put("sys/class/power_supply/usb", type="USB", online=int(busy)),
        )


def test_rapl_adds_packages_and_memory_once_and_survives_wrapping(phone):
    domains = {
        ":0": ("package-0", 5, 25),
        ":0:0": ("core", 3, 20),
        ":0:1": ("dram", 1, 3),
        ":1": ("psys", 9, 40),
    }

    def change(second, _):
        for suffix, (name, idle, busy) in domains.items():
            joules = 200 + idle * min(second, 10) + busy * max(second - 10, 0)
            phone.put(
                RAPL + suffix,
                name=name,
                energy_uj=joules % 262 * 10**6,
                max_energy_range_uj=262 * 10**6,
            )

    found = drawn(phone, RaplMeter, change)
    assert (found.idle_watts, found.watts) == pytest.approx((6, 22))


def test_rapl_that_only_root_may_read_says_so(phone):
    with pytest.raises(Meaningless, match="only root may read"):
        drawn(
            phone,
            RaplMeter,
            lambda *_: phone.put(f"{RAPL}:0", name="package-0", max_energy_range_uj=10**9),
        )
