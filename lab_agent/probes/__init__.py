"""What is set up and observed around every launch."""

from benchmark.core.device import Readings
from lab_agent.deadline import Deadline
from lab_agent.devices.base import Device
from lab_agent.devices.switches import set_charging
from lab_agent.launch.launcher import Probe
from lab_agent.probes.app import foreground_app
from lab_agent.probes.asan import address_sanitizer
from lab_agent.probes.clocks import fixed_clocks, restore_clocks
from lab_agent.probes.collection_time import limit_collection_time
from lab_agent.probes.conditions import record_conditions
from lab_agent.probes.counters import count_events
from lab_agent.probes.energy import measure_energy
from lab_agent.probes.following import follow_sensors
from lab_agent.probes.memory import peak_memory
from lab_agent.probes.pinning import pin_cores, thread_counts
from lab_agent.probes.sensors import sense
from lab_agent.probes.system_trace import record_system_trace

# The outermost first. Each decides from the launch's cell and device whether it has anything to do.
# Conditions are read with the clocks free, so that a fixed clock is not taken for throttling.
# Energy is innermost, so that no other probe's work falls into its windows.
PROBES: list[Probe] = [
    record_conditions,
    foreground_app,
    thread_counts,
    pin_cores,
    address_sanitizer,
    count_events,
    limit_collection_time,
    peak_memory,
    record_system_trace,
    fixed_clocks,
    follow_sensors,
    measure_energy,
]


def read_device(device: Device, deadline: Deadline) -> Readings:
    """An idle device's temperature and battery level."""
    state = sense(device, deadline)
    return Readings(temperature=state.celsius, battery=state.battery)


def restore_device(device: Device, deadline: Deadline) -> None:
    """Undo whatever a probe of a crashed agent left changed."""
    restore_clocks(device, deadline)
    set_charging(device, True, deadline)
