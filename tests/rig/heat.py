"""Makes a rig phone hot and slow in the middle of a run of the native runner."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import psutil

ZONE = "sys/class/thermal/thermal_zone0"
CLOCKS = "sys/devices/system/cpu/cpu0/cpufreq"
TOP_KILOHERTZ = 3_000_000
HOT = 80
PERIOD_SECONDS = 0.05


@contextmanager
def heating(phone, after_seconds, speed):
    """Once the runner has had so much processor time, it gets only the share `speed` of it."""
    _put(phone, f"{CLOCKS}/cpuinfo_max_freq", TOP_KILOHERTZ)
    _put(phone, f"{CLOCKS}/scaling_cur_freq", TOP_KILOHERTZ)
    done = threading.Event()
    with ThreadPoolExecutor(1) as pool:
        driving = pool.submit(_drive, phone, after_seconds, speed, done)
        try:
            yield
        finally:
            done.set()
        driving.result()


def _drive(phone, after_seconds, speed, done):
    while not (runner := _busy_runner(phone, after_seconds)):
        if done.wait(0.1):
            return
    _put(phone, f"{ZONE}/temp", HOT * 1000)
    _put(phone, f"{CLOCKS}/scaling_cur_freq", round(TOP_KILOHERTZ * speed))
    with suppress(psutil.NoSuchProcess):
        while not done.wait(PERIOD_SECONDS * speed):
            runner.suspend()
            done.wait(PERIOD_SECONDS * (1 - speed))
            runner.resume()


def _busy_runner(phone, seconds):
    for process in phone.service.processes():
        with suppress(psutil.Error):
            if "--duration" in process.cmdline() and process.cpu_times().user >= seconds:
                return process
    return None


def _put(phone, name, value):
    """It changes at once, as a kernel's file does."""
    phone.write("next", f"{value}\n")
    path = phone.root / name
    path.parent.mkdir(parents=True, exist_ok=True)
    (phone.root / "next").replace(path)
