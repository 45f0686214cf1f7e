"""A Monsoon HVPM with the serial 12345, as it answers over USB.

STANDIN_MONSOON names a folder. The main channel carries 500 mA while the file `busy` is there and
100 mA otherwise, and the USB channel a fifth of that at 5 V while `usb` is there and the
passthrough is On: as on the real monitor, it starts as Auto, which cuts USB during sampling. Each
voltage that is set is added to `volts`.
"""

import os
import struct
import time
from pathlib import Path

FOLDER = Path(os.environ["STANDIN_MONSOON"])
SET, START, STOP = 1, 2, 3
SET_VOLTAGE, STATUS, PASSTHROUGH = 0x41, 0xC4, 0x10
ON, AUTO = 1, 2
# Model, firmware, the two DAC calibrations, and the scales of the main and USB channels.
EEPROM = {
    0x45: 2,
    0xC0: 32,
    0x88: 0xE000,
    0x89: 0xC800,
    0x1A: 10_000,
    0x1B: 1000,
    0x1C: 10_000,
    0x1D: 1000,
}
EEPROM[PASSTHROUGH] = AUTO
ZERO, REFERENCE, OVER_RANGE, VOLTS_PER_TICK = 100, 10_100, 65_000, 62.5e-6


class USBError(OSError):
    pass


class Monitor:
    idVendor, idProduct, serial_number = 0x2AB9, 1, "12345"
    # As a sampler that was killed leaves it.
    sampling = True
    volts = packets = 0

    def set_configuration(self):
        pass

    def get_active_configuration(self):
        return {(0, 0): None}

    def ctrl_transfer(self, direction, request, value, index, data, timeout):
        opcode = index & 0xFF
        if direction == 0xC0:
            return struct.pack(
                "<I", 0x80 * self.sampling if opcode == STATUS else EEPROM.get(opcode, 0)
            )
        if request in (START, STOP):
            self.sampling = request == START
        elif (request, opcode) == (SET, PASSTHROUGH):
            EEPROM[PASSTHROUGH] = int.from_bytes(bytes(data), "little")
        elif (request, opcode) == (SET, SET_VOLTAGE):
            self.volts = int.from_bytes(bytes(data), "little") / 2**20
            with (FOLDER / "volts").open("a") as log:
                print(f"{self.volts:.2f}", file=log)
        return None

    def read(self, endpoint, size, timeout):
        if not self.sampling or (FOLDER / "unplugged").exists():
            raise USBError("No such device (it may have been disconnected)")
        time.sleep(0.0003)
        self.packets += 1
        if self.packets <= 10:
            level, kind = (ZERO, 0x10) if self.packets % 2 else (REFERENCE, 0x30)
            channels = [level] * 8
        else:
            main = 500 if (FOLDER / "busy").exists() else 100
            usb = main // 5 if (FOLDER / "usb").exists() and EEPROM[PASSTHROUGH] == ON else 0
            voltages = [round(self.volts / 4 / VOLTS_PER_TICK), round(5 / 2 / VOLTS_PER_TICK)]
            channels, kind = (
                [ZERO + 10 * main, OVER_RANGE, ZERO + 10 * usb, OVER_RANGE, ZERO, ZERO, *voltages],
                0,
            )
        return list(struct.pack("<HBB", 0, 0, 3) + struct.pack(">8HBB", *channels, 0, kind) * 3)


def find(custom_match):
    monitor = Monitor()
    return monitor if custom_match(monitor) else None
