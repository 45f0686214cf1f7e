"""Samples one Monsoon power monitor until its input closes.

Usage: python -P monsoon_sampler.py MODEL SERIAL VOLTS RESTING_VOLTS

It prints "sample TIME WATTS" fifty times a second, by the clock of `time.monotonic`. It is a process of its own because
the makers' library keeps one calibration for all monitors of a process, keeps a core busy, and prints what it likes.
"""

import select
import sys
import time
from statistics import fmean

# The monitor takes 5,000 samples a second.
BATCH = 100


def main(model: str, serial: str, volts: float, resting_volts: float) -> None:
    from Monsoon import HVPM, LVPM, Operations, pmapi, sampleEngine

    protocol = pmapi.USB_protocol()
    monitor = HVPM.Monsoon() if model == "HVPM" else LVPM.Monsoon()
    monitor.setup_usb(serial, protocol)
    if protocol.DEVICE is None:
        sys.exit("it is not attached, or this account may not open it")
    # A sampler that was killed leaves the monitor in a mode in which it takes no other command.
    monitor.stopSampling()
    if protocol.getValue(Operations.OpCodes.HardwareModel, 2) != getattr(
        Operations.HardwareModel, model
    ):
        sys.exit(f"it is no {model}. Correct monsoon.model in lab.toml")
    # This setting measures the main and the USB voltage.
    monitor.setVoltageChannel(Operations.VoltageChannel.Main)
    engine, channels = sampleEngine.SampleEngine(monitor), sampleEngine.channels
    engine.ConsoleOutput(False)
    engine.enableChannel(channels.USBCurrent)
    engine.enableChannel(channels.USBVoltage)
    rails = (
        (channels.MainCurrent, channels.MainVoltage),
        (channels.USBCurrent, channels.USBVoltage),
    )
    # Auto, the monitor's default, cuts USB while it samples, and adb with it.
    modes, former = (
        Operations.USB_Passthrough,
        protocol.getValue(Operations.OpCodes.setUsbPassthroughMode, 1),
    )
    try:
        monitor.setUSBPassthroughMode(modes.On if former == modes.Auto else former)
        monitor.setVout(volts)
        if engine.periodicStartSampling() is False:
            sys.exit("it could not calibrate itself")
        ending = False
        while not ending:
            ending = bool(select.select([sys.stdin], [], [], 0)[0])
            began = time.monotonic()
            batch = engine.periodicCollectSamples(BATCH)
            milliwatts = sum(
                fmean(a * v for a, v in zip(batch[ma], batch[on], strict=False)) for ma, on in rails
            )
            print("sample", (began + time.monotonic()) / 2, milliwatts / 1000, flush=True)
    finally:
        engine.periodicStopSampling()
        monitor.setVout(resting_volts)
        monitor.setUSBPassthroughMode(former)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], float(sys.argv[3]), float(sys.argv[4]))
