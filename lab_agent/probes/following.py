"""Puts a device's temperature, clocks and power on a launch's timeline."""

import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import pairwise
from statistics import fmean

from benchmark.core.results.energy import Trace, Window
from benchmark.core.results.sustained import MOST_WINDOWS, Level
from benchmark.core.results.timeline import CLOCK, LAUNCHES, POWER, TEMPERATURE
from lab_agent.deadline import Expired, Stopped
from lab_agent.devices.base import DeviceError
from lab_agent.launch.context import JobContext
from lab_agent.launch.launch import Launch
from lab_agent.launch.recording import Quantity, Recording
from lab_agent.probes.sensors import State, sense

SHORTEST_POLL_SECONDS = 1.0
# A processor with more top clocks than this has no clusters, but cores of varying quality.
_MOST_CLUSTERS = 4


@contextmanager
def follow_sensors(launch: Launch) -> Iterator[None]:
    """Each reading takes a little of the device's time, so a short launch is left alone."""
    if not launch.duration:
        yield
        return
    interval = max(SHORTEST_POLL_SECONDS, launch.duration / MOST_WINDOWS)
    done = threading.Event()
    with ThreadPoolExecutor(1) as pool:
        polling = pool.submit(_poll, launch.context, interval, done)
        try:
            yield
        finally:
            done.set()
        launch.recording.extend(polling.result())


def record_reading(recording: Recording, state: State) -> None:
    """For a state that has just been read."""
    moment = time.monotonic()
    if state.celsius is not None:
        recording.add_readings(Quantity(TEMPERATURE, "°C"), [Level(moment, state.celsius)])
    for cluster, megahertz in _by_cluster(state).items():
        recording.add_readings(Quantity(CLOCK, "MHz", cluster), [Level(moment, megahertz)])


def record_power(recording: Recording, trace: Trace, idle: Window, run: Window) -> None:
    """All that the meter saw, with the idle draw in it, and no finer than it was read."""
    moments = sorted({moment for moment in trace.times if idle[0] <= moment <= run[1]})
    edges = moments[:: len(moments) // MOST_WINDOWS + 1]
    readings = [Level(fmean(window), trace.watts(window)) for window in pairwise(edges)]
    recording.add_readings(Quantity(POWER, "W"), readings)
    recording.add_span(LAUNCHES, "Idle baseline", idle)


def _poll(context: JobContext, interval: float, done: threading.Event) -> Recording:
    recording = Recording()
    while not done.wait(interval):
        # A busy device may miss a reading. One that is gone, or a stop, ends the launch itself.
        with suppress(DeviceError, Expired, Stopped):
            record_reading(recording, sense(context.device, context.deadline()))
    return recording


def _by_cluster(state: State) -> dict[str, float]:
    """Cores with one top clock are a cluster. It is named for that, since cores may go offline."""
    has_clusters = len(set(state.top_clocks.values())) <= _MOST_CLUSTERS
    clusters: dict[str, list[float]] = {}
    for core, kilohertz in state.clocks.items():
        name = "all cores"
        if has_clusters and core in state.top_clocks:
            name = f"{state.top_clocks[core] // 1000} MHz cores"
        clusters.setdefault(name, []).append(kilohertz / 1000)
    return {name: fmean(clocks) for name, clocks in clusters.items()}
