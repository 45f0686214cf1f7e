"""Sustained runs of a user's program. It prints the speeds that each test chooses."""

import threading

import pytest

from benchmark.core import limits
from benchmark.core.results.energy import Draw
from lab_agent.config.schema import DeviceSettings
from lab_agent.launch.sustain import _moments
from lab_agent.probes import energy, following
from lab_agent.probes.meters.gauge import GaugeMeter
from tests.rig.lab import wait_for

ZONE = "sys/class/thermal/thermal_zone0"
CLOCKS = "sys/devices/system/cpu/cpu{}/cpufreq"
BATTERY = "sys/class/power_supply/battery"
# Counts the program's starts in $n.
COUNT = "n=$(($(cat count 2>/dev/null || echo 0) + 1)); echo $n > count"


def sample(value, metric="latency", unit="ms"):
    line = f'{{"type": "NET", "metric": "{metric}", "unit": "{unit}", "value": \'"{value}"\'}}'
    return f"echo 'PyTorchObserver {line}'"


def curves(job):
    return {curve.title: curve for curve in job.timeline.curves}


@pytest.fixture
def clock(monkeypatch):
    """Each start of the program takes one second by the clock that the schedule reads."""

    class Clock:
        seconds = 0.0

        def monotonic(self):
            return self.seconds

        def on_log(self, text):
            self.seconds += text.startswith("[ailab] $ ")

    clock = Clock()
    monkeypatch.setattr("lab_agent.launch.sustain.time", clock)
    return clock


@pytest.fixture
def sustain(run, host, clock):
    def sustain(command, duration, device=host, **test):
        return run(device, commands=[command], duration=duration, on_log=clock.on_log, **test)

    return sustain


def test_a_phone_that_heats_up_is_throttled_and_never_left_to_cool(run, phone, clock, monkeypatch):
    monkeypatch.setattr(following, "SHORTEST_POLL_SECONDS", 0.01)
    polls = []
    record_reading = following.record_reading
    monkeypatch.setattr(
        following, "record_reading", lambda *reading: polls.append(record_reading(*reading))
    )

    def heat(celsius, big_clock, latency):
        phone.put(ZONE, type="cpu-0", temp=celsius * 1000)
        phone.put(CLOCKS.format(0), scaling_cur_freq=1_000_000, cpuinfo_max_freq=1_000_000)
        phone.put(CLOCKS.format(1), scaling_cur_freq=big_clock, cpuinfo_max_freq=3_000_000)
        phone.put("data", latency=latency)

    def on_log(text):
        clock.on_log(text)
        if text.startswith("[ailab] $ ") and clock.seconds in (5, 6):
            # The second reading from now was begun after the last change.
            wanted = len(polls) + 2
            wait_for(lambda: len(polls) >= wanted)
            heat(80, 1_500_000, latency=25)

    heat(40, 3_000_000, latency=10)
    budget = {"sustained_ratio": {"p50": 0.8}, "time_to_throttle": {"p50": "3 s"}}
    command = sample("$(cat /data/latency)")
    job = run(phone.lab, commands=[command], duration="12s", budget=budget, on_log=on_log)

    assert job.results["latency"].values == [10_000] * 4 + [25_000] * 8
    assert (job.value("best_latency"), job.value("sustained_latency")) == (10_000, 25_000)
    assert (job.value("sustained_ratio"), job.value("time_to_throttle")) == (0.4, 4e6)
    checks = [(check.metric, check.at_most, check.broken) for check in job.outcome.budgets]
    assert checks == [("sustained_ratio", False, True), ("time_to_throttle", False, False)]
    # At 80 °C the gate would have held a new launch back.
    assert "Waiting" not in job.text

    drawn = curves(job)
    assert drawn["latency"].values == job.results["latency"].values
    for title, first, last in (("temperature", 40, 80), ("clock of 3000 MHz cores", 3000, 1500)):
        values = drawn[title].values
        assert (values[:3], values[-3:]) == ([first] * 3, [last] * 3)
    assert set(drawn["clock of 1000 MHz cores"].values) == {1000}


def test_a_run_that_is_never_throttled_keeps_every_budget_that_it_can_check(sustain):
    budget = {"time_to_throttle": {"p50": "8 s"}, "sustained_tokens_per_second": {"p50": 31}}
    job = sustain(sample(30, "tokens_per_second", "1/s"), "8s", budget=budget)
    assert (job.value("peak_tokens_per_second"), job.value("sustained_ratio")) == (30, 1)
    assert job.value("time_to_throttle") == 8e6
    assert "the speed never fell" in job.conditions["endurance_note"]
    assert job.timeline.throttled_at is None
    assert [check.broken for check in job.outcome.budgets] == [False, True]


def test_its_numbers_are_no_short_runs(run, host, sustain):
    assert run(host).results["latency"].params == {}
    params = [result.params for result in sustain(sample(1), "2000 ms").results.values()]
    assert params
    assert all(found == {"duration": "2s"} for found in params)


def test_a_crash_keeps_what_came_before_it_but_gives_no_sustained_level(sustain):
    job = sustain(f"{COUNT}; {sample(5)}; [ $n -lt 9 ]", "1min", status="USER_ERROR")
    assert job.results["latency"].values == [5000] * 8
    assert job.conditions["incomplete"]
    assert "the run ended early" in job.conditions["sustained_note"]
    assert "sustained_ratio" not in job.results


def test_a_program_that_prints_no_samples_is_not_started_again(sustain, clock):
    job = sustain("echo hello", "1h", status="USER_ERROR")
    assert "printed no samples" in job.outcome.error
    assert clock.seconds == 1


def test_too_few_starts_give_no_figures_however_many_samples_each_has(sustain):
    job = sustain("; ".join([sample(5)] * 20), "3s")
    assert len(job.results["latency"].values) == 60
    assert "it takes 6 readings over time, and there were 3" in job.conditions["sustained_note"]
    assert "time_to_throttle" not in job.results


def test_a_cancel_ends_it(run, host):
    stop = threading.Event()
    on_log = lambda text: "Observer" in text and stop.set()  # noqa: E731
    run(host, duration="1h", stop=stop, on_log=on_log, status="KILLED")


def test_many_samples_are_thinned_in_order_with_no_step_of_a_pattern_lost(sustain, monkeypatch):
    monkeypatch.setattr(limits, "SUSTAINED_SAMPLES", 100)
    rising = sample("$((100 * n + i))", unit="us")
    job = sustain(f"{COUNT}; for i in $(seq 0 99); do {rising}; done", "8s")
    values = job.results["latency"].values
    assert (len(set(values)), sorted(values)) == (100, values)
    assert {value // 100 for value in values} == set(range(1, 9))
    assert {value % 8 for value in values} == set(range(8))


def test_samples_have_times_of_their_own_only_where_they_fill_their_programs_run():
    assert _moments([2e6, 7.5e6], "us", (100, 110)) == [101.25, 106]
    assert _moments([2e6, 3e6], "us", (100, 110)) == [105, 105]
    assert _moments([8e6, 8e6], "us", (100, 110)) == [105, 105]


def test_energy_is_shared_among_all_runs_and_not_only_the_kept_ones(run, phone, monkeypatch):
    monkeypatch.setattr(GaugeMeter, "idle_seconds", 0.1)
    monkeypatch.setattr(GaugeMeter, "interval", 0.02)
    monkeypatch.setattr(energy, "SETTLE_SECONDS", 0)
    monkeypatch.setattr(limits, "SUSTAINED_SAMPLES", 4)
    phone.put(BATTERY, type="Battery", voltage_now=4_000_000, current_now=-100_000)
    phone.lab.settings = DeviceSettings(
        charging_off=f"sed -i s/true/false/ {phone.root}/battery",
        charging_on=f"sed -i s/false/true/ {phone.root}/battery",
    )
    starts = []
    # Ten inferences of a second for each start, at 2 W.
    monkeypatch.setattr(energy, "draw", lambda *_: Draw(2, 0.4, 10 * len(starts)))
    busy = f"echo -600000 > /{BATTERY}/new; mv /{BATTERY}/new /{BATTERY}/current_now"
    job = run(
        phone.lab,
        commands=["; ".join([busy, *[sample(1000)] * 10])],
        duration="2s",
        energy=True,
        on_log=lambda text: text.startswith("[ailab] $ ") and starts.append(text),
    )
    assert len(job.results["latency"].values) <= 4
    assert job.value("energy") == pytest.approx(2)
    watts = curves(job)["power"].values
    assert (watts[0], watts[-1]) == pytest.approx((0.4, 2.4))
