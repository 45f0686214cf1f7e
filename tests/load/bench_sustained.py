"""An hour's sustained run: reducing it on the agent, storing it, and drawing it.

The hour is made up: a run every millisecond, thinned as the runner does, and a phone's sensors.
Run from the project's root: python -m tests.load.bench_sustained
"""

import random
import tempfile
from contextlib import closing
from itertools import count

import requests

from benchmark.core import limits
from benchmark.core.results import sustained
from benchmark.core.results.batch import Batch
from benchmark.core.results.measurement import Measurement
from benchmark.core.results.sustained import Level
from benchmark.core.results.timeline import CLOCK, LAUNCHES, POWER, TEMPERATURE
from lab_agent.launch.recording import Quantity, Recording
from tests.load.figures import median_seconds, report
from tests.load.traffic import Caller
from tests.rig.browser import open_chromium, watched_page
from tests.rig.lab import Lab

HOUR = 3600
THROTTLED_AT = 400
SENSORS = {
    Quantity(TEMPERATURE, "°C"): (45, 78),
    Quantity(POWER, "W"): (6, 3.5),
    Quantity(CLOCK, "MHz", "1800 MHz cores"): (1800, 1700),
    Quantity(CLOCK, "MHz", "2400 MHz cores"): (2400, 1500),
    Quantity(CLOCK, "MHz", "3000 MHz cores"): (3000, 1400),
}


def readings(number, cool, hot, noise):
    moments = [HOUR * position / number for position in range(number)]
    return [
        Level(at, (cool if at < THROTTLED_AT else hot) * noise.gauss(1, 0.03)) for at in moments
    ]


def reduced(samples, sensors):
    recording = Recording()
    recording.add_span(LAUNCHES, "Launch", (0, HOUR))
    speeds = sustained.levels(samples)
    recording.add_readings(Quantity("latency", "us"), speeds)
    recording.throttled_at = sustained.endurance(speeds, "lower").throttled_at
    for quantity, found in sensors.items():
        recording.add_readings(quantity, found)
    latency = Measurement(metric="latency", unit="us", values=[value for _, value in samples])
    return Batch(results=[latency], timeline=recording.timeline())


def draw(url):
    with open_chromium() as chromium, watched_page(chromium) as page:

        def load():
            page.goto(url)
            page.wait_for_function("() => !document.querySelector('.figure:not(.drawn)')")

        return median_seconds(load, 5)


def main():
    noise = random.Random(0)
    samples = readings(limits.SUSTAINED_SAMPLES, 1000, 1600, noise)
    sensors = {}
    for quantity, (cool, hot) in SENSORS.items():
        sensors[quantity] = readings(sustained.MOST_WINDOWS, cool, hot, noise)
    batch = reduced(samples, sensors)
    assert abs(batch.timeline.throttled_at / 1e6 - THROTTLED_AT) < 10
    seconds = median_seconds(lambda: reduced(samples, sensors), 5)
    report("Reduced on the agent", seconds * 1000, "ms", 500)

    with tempfile.TemporaryDirectory() as folder, Lab(folder) as lab:
        lab.start_server()
        keys = count()
        with closing(Caller(lab)) as caller:

            def store():
                body = batch.model_copy(update={"key": str(next(keys))}).model_dump_json()
                caller.send("POST", "/benchmark/store-result", body.encode())

            report("Stored", median_seconds(store, 9) * 1000, "ms", 200)
        url = f"{lab.url}/benchmark/results/1"
        seconds = median_seconds(lambda: requests.get(url, timeout=60).raise_for_status(), 9)
        report("Its result's page", seconds * 1000, "ms", 150)
        report("  its size", len(requests.get(url, timeout=60).content) / 1000, "kB", 300)
        report("  loaded and drawn by Chromium", draw(url) * 1000, "ms", 2000)


if __name__ == "__main__":
    main()
