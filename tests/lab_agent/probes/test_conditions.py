import threading

import pytest

from lab_agent.config.schema import DeviceSettings
from lab_agent.deadline import Deadline
from lab_agent.probes import cooldown, read_device
from lab_agent.probes.sensors import sense

ZONE = "sys/class/thermal/thermal_zone0"
COOLER = "sys/class/thermal/cooling_device0"
CPU = "sys/devices/system/cpu/cpu0"
THERMAL_SERVICE = """Thermal Status: 2
Cached temperatures:
\tTemperature{mValue=88.0, mType=0, mName=CPU0, mStatus=0}
Current temperatures from HAL:
\tTemperature{mValue=30.5, mType=2, mName=battery, mStatus=0}
\tTemperature{mValue=47.25, mType=0, mName=CPU0, mStatus=0}
Current cooling devices from HAL:
\tCoolingDevice{mValue=100, mType=0, mName=fan}
"""


@pytest.fixture(autouse=True)
def quick_gate(monkeypatch):
    monkeypatch.setattr(cooldown, "POLL_SECONDS", 0.02)


def count_queries(monkeypatch, device):
    scripts, query = [], device.query
    monkeypatch.setattr(
        device, "query", lambda script, deadline: scripts.append(script) or query(script, deadline)
    )
    return scripts


def test_conditions_are_read_before_and_after_in_one_round_trip_each(run, phone, monkeypatch):
    phone.put(ZONE, type="cpu-0", temp=35000)
    phone.put(
        f"{CPU}/cpufreq",
        scaling_cur_freq=300000,
        scaling_max_freq=1800000,
        cpuinfo_max_freq=1800000,
    )
    queries = count_queries(monkeypatch, phone.lab)
    work = (
        f"echo 48500 > /{ZONE}/temp; echo 1800000 > /{CPU}/cpufreq/scaling_cur_freq; "
        "sed -i s/87/86/ /battery"
    )
    conditions = run(phone.lab, work).conditions
    assert {name: conditions[name] for name in conditions.keys() - {"os", "build"}} == {
        "temperature_before": 35,
        "temperature_after": 48.5,
        "battery_before": 87,
        "battery_after": 86,
        "clocks_before": "1×300 MHz",
        "clocks_after": "1×1800 MHz",
        "throttled": False,
    }
    assert len(queries) == 2


@pytest.mark.parametrize(("cooler", "throttled"), [("cpufreq-cpu4", True), ("pwm-fan", False)])
def test_throttling_that_ended_within_the_launch_is_seen(run, phone, cooler, throttled):
    phone.put(COOLER, type=cooler, cur_state=0)
    phone.put(f"{COOLER}/stats", total_trans=6)
    conditions = run(phone.lab, f"echo 8 > /{COOLER}/stats/total_trans").conditions
    assert conditions.get("throttled", False) is throttled


@pytest.mark.parametrize("command", ["su -c ./bench", "am start -a com.example.MEASURE"])
def test_the_memory_of_su_or_am_is_not_stored_as_the_programs(run, phone, command):
    phone.tool(command.split()[0], "sleep 0.2")
    job = run(phone.lab, command)
    assert "peak_memory" not in job.results
    assert "no child of the command" in job.conditions["memory_note"]


def test_the_host_is_read_without_starting_a_process(run, host, monkeypatch):
    queries = count_queries(monkeypatch, host)
    run(host)
    assert queries == []


@pytest.mark.parametrize(
    ("zones", "celsius"),
    [
        ({"cpu-0": 41000, "cpu-1": 43500, "modem": 60000}, 43.5),
        ({"tsens_tz_sensor0": 385}, 38.5),
        ({"tsens_tz_sensor0": 39}, 39),
        ({"acpitz": 27800, "lmh-dcvs-00": 75000, "soc": 87, "vbat": 4100, "camera": -273000}, 27.8),
        ({"cpu-0": "garbage"}, 29.1),
    ],
)
def test_the_temperature_is_the_processors_where_it_is_known(phone, zones, celsius):
    for number, (name, temp) in enumerate(zones.items()):
        phone.put(f"sys/class/thermal/thermal_zone{number}", type=name, temp=temp)
    readings = read_device(phone.lab, Deadline(30))
    assert (readings.temperature, readings.battery) == (celsius, 87)


def test_a_phone_that_hides_its_zones_is_read_through_androids_thermal_service(phone):
    phone.write("thermalservice", THERMAL_SERVICE)
    phone.tool("dumpsys", "cat /$1")
    state = sense(phone.lab, Deadline(30))
    assert (state.celsius, state.throttling) == (47.25, "Android's thermal status is 2")


@pytest.mark.parametrize(
    ("folder", "files", "change", "cause"),
    [
        (
            COOLER,
            {"type": "cpufreq-cpu4", "cur_state": 0},
            "3 > cur_state",
            "cpufreq-cpu4 is active",
        ),
        (
            f"{CPU}/thermal_throttle",
            {"core_throttle_count": 7},
            "8 > core_throttle_count",
            "temperature limit",
        ),
        (
            f"{CPU}/cpufreq",
            {"scaling_max_freq": 2000000, "cpuinfo_max_freq": 2000000},
            "900000 > scaling_max_freq",
            "core 0 was limited to 900 of its 2000 MHz",
        ),
        (
            "sys/devices/platform/soc/soc:firmware",
            {"get_throttled": 50000},
            "50005 > get_throttled",
            "firmware",
        ),
    ],
)
def test_a_result_taken_while_throttled_says_so(run, phone, folder, files, change, cause):
    phone.put(folder, **files)
    job = run(phone.lab, f"cd /{folder}; echo {change}")
    assert job.conditions["throttled"] is True
    assert job.conditions["throttling_note"].startswith("Taken while throttled: ")
    assert cause in job.conditions["throttling_note"]
    assert "Waiting" not in job.text


def test_a_device_with_no_sensors_is_not_held_back_and_nothing_is_claimed(run, phone):
    phone.write("battery", "")
    phone.put(COOLER, type="pwm-fan", cur_state=2)
    phone.put("sys/class/power_supply/mouse", type="Battery", scope="Device", capacity=3)
    phone.lab.settings = DeviceSettings(max_temperature=1, min_battery=100)
    conditions = run(phone.lab).conditions
    assert conditions.keys() == {"os", "build", "temperature_note"}
    assert conditions["temperature_note"].startswith("No temperature stored: ")


def test_a_phone_whose_sys_cannot_be_read_says_what_is_missing(run, phone):
    phone.write(
        "thermalservice", THERMAL_SERVICE.replace("47.25", "0.0").replace("Status: 2", "Status: 0")
    )
    phone.tool("dumpsys", "cat /$1")
    # Root may read any file, but not a folder in its place.
    for path in (f"{ZONE}/temp", f"{CPU}/cpu_capacity", f"{CPU}/cpufreq/scaling_cur_freq"):
        (phone.root / path).mkdir(parents=True)
    conditions = run(phone.lab, pin="big", fixed_clocks=True).conditions
    assert conditions["temperature_after"] == 29.1
    assert conditions["temperature_note"].startswith("The temperature is the battery's: ")
    assert conditions["pinning_note"].endswith("cores do not tell their speeds.")
    assert conditions["clocks_note"].startswith("Clocks were not fixed: ")
    assert "clocks_after" not in conditions


def test_a_launch_waits_until_the_device_is_cool(run, phone):
    phone.put(ZONE, type="cpu-0", temp=71000)
    job = run(phone.lab, on_log=lambda text: "Waiting" in text and phone.put(ZONE, temp=40000))
    assert "[ailab] Waiting up to 300 s: the device is at 71.0 °C, above 55 °C." in job.lines
    assert [event.kind for event in job.events] == ["waiting"]
    assert job.conditions["temperature_before"] == 40
    assert "unsettled_note" not in job.conditions


def test_a_low_battery_is_charged_first(run, phone):
    phone.write("battery", "  level: 10\n  scale: 200\n")
    phone.lab.settings = DeviceSettings(charging_on=f"sed -i s/10/50/ {phone.root}/battery")
    job = run(phone.lab)
    assert "5% charged, below 20%" in job.text
    assert job.conditions["battery_before"] == 25


def test_a_device_that_stays_hot_is_waited_for_once_and_the_result_says_so(run, phone):
    phone.put(ZONE, type="cpu-0", temp=45000)
    phone.lab.settings = DeviceSettings(max_temperature=40, max_wait=0.1)
    job = run(phone.lab, launches=2)
    assert job.text.count("Waiting") == 1
    assert (
        job.conditions["unsettled_note"]
        == "Started although the device was at 45.0 °C, above 40 °C."
    )


def test_a_cancel_ends_the_wait(run, phone):
    phone.put(COOLER, type="cpufreq-cpu0", cur_state=1)
    stop = threading.Event()
    job = run(
        phone.lab, status="KILLED", stop=stop, on_log=lambda text: "Waiting" in text and stop.set()
    )
    assert not job.results


def test_a_wait_of_zero_turns_the_gate_off(run, phone):
    phone.put(ZONE, type="cpu-0", temp=80000)
    phone.lab.settings = DeviceSettings(max_wait=0)
    assert not {"unsettled_note", "waited_seconds"} & run(phone.lab).conditions.keys()
