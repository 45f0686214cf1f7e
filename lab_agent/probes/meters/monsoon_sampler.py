"""Samples one Monsoon power monitor until its input closes.

Usage: python -P monsoon_sampler.py MODEL SERIAL VOLTS RESTING_VOLTS

It prints "sample TIME WATTS" fifty times a second, by the clock of `time.monotonic`. It is a
process of its own because the makers' library keeps one calibration for all monitors of a process,
keeps a core busy, and prints what it likes.
"""

import select
import sys
import time
from statistics import fmean

from Monsoon import HVPM, LVPM, Operations, pmapi, sampleEngine

# The monitor takes 5,000 samples a second.
BATCH = 100
CHANNELS = sampleEngine.channels
# The channels for the current, in mA, and the voltage of each supply.
RAILS = (
    (CHANNELS.MainCurrent, CHANNELS.MainVoltage),
    (CHANNELS.USBCurrent, CHANNELS.USBVoltage),
)


def main(model: str, serial: str, volts: float, resting_volts: float) -> None:
    protocol = pmapi.USB_protocol()
    monitor = HVPM.Monsoon() if model == "HVPM" else LVPM.Monsoon()
    monitor.setup_usb(serial, protocol)
    if protocol.DEVICE is None:
        sys.exit("it is not attached, or this account may not open it")
    # A sampler that was killed leaves the monitor in a mode in which it takes no other command.
    monitor.stopSampling()
    true_model = protocol.getValue(Operations.OpCodes.HardwareModel, 2)
    if true_model != getattr(Operations.HardwareModel, model):
        sys.exit(f"it is no {model}. Correct monsoon.model in lab.toml")
    # This setting measures the main and the USB voltage.
    monitor.setVoltageChannel(Operations.VoltageChannel.Main)
    engine = sampleEngine.SampleEngine(monitor)
    engine.ConsoleOutput(False)
    engine.enableChannel(CHANNELS.USBCurrent)
    engine.enableChannel(CHANNELS.USBVoltage)
    former_passthrough = protocol.getValue(Operations.OpCodes.setUsbPassthroughMode, 1)
    passthrough = former_passthrough
    # Auto, the monitor's default, cuts USB while it samples, and adb with it.
    if passthrough == Operations.USB_Passthrough.Auto:
        passthrough = Operations.USB_Passthrough.On
    try:
        monitor.setUSBPassthroughMode(passthrough)
        monitor.setVout(volts)
        if engine.periodicStartSampling() is False:
            sys.exit("it could not calibrate itself")
        print_samples(engine)
    finally:
        engine.periodicStopSampling()
        monitor.setVout(resting_volts)
        monitor.setUSBPassthroughMode(former_passthrough)


def print_samples(engine: sampleEngine.SampleEngine) -> None:
    """One more batch is taken after the input closes."""
    input_closed = False
    while not input_closed:
        readable, _, _ = select.select([sys.stdin], [], [], 0)
        input_closed = bool(readable)
        began = time.monotonic()
        batch = engine.periodicCollectSamples(BATCH)
        milliwatts = 0.0
        for current, voltage in RAILS:
            readings = zip(batch[current], batch[voltage], strict=False)
            milliwatts += fmean(milliamps * volts for milliamps, volts in readings)
        print("sample", (began + time.monotonic()) / 2, milliwatts / 1000, flush=True)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], float(sys.argv[3]), float(sys.argv[4]))
