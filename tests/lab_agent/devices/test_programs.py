import struct
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmark.core.device import DeviceInfo, Facts
from benchmark.core.errors import UserError
from lab_agent.config.schema import HostConfig
from lab_agent.devices.host.device import host_info
from lab_agent.devices.programs import check_program, needs_emulator


def elf(machine, bits=64):
    return (
        b"\x7fELF"
        + bytes([bits // 32, 1, 1])
        + bytes(9)
        + struct.pack("<HH", 3, machine)
        + bytes(44)
    )


def universal(*cpu_types):
    return struct.pack(">II", 0xCAFEBABE, len(cpu_types)) + b"".join(
        struct.pack(">I16x", cpu) for cpu in cpu_types
    )


ARM64, ARM, X86_64, X86 = elf(183), elf(40, 32), elf(62), elf(3, 32)
MAC_ARM64 = struct.pack("<II", 0xFEEDFACF, 0x0100000C)
WINDOWS = b"MZ" + bytes(58) + struct.pack("<I", 64) + b"PE\0\0"


def check(folder, content, os, *abis):
    (folder / "bench").write_bytes(content)
    device = DeviceInfo(kind="Box", hash="1", platform="any", facts=Facts(os=os, abis=list(abis)))
    check_program("bench", folder / "bench", device)


@pytest.mark.parametrize(
    ("content", "device", "message"),
    [
        (X86_64, ["Android", "arm64-v8a"], "bench is built for x86_64, but Box runs arm64-v8a"),
        (ARM, ["Android", "arm64-v8a"], "built for arm, but"),
        (ARM64, ["Linux", "armhf", "armv7l"], "built for arm64, but Box runs armhf, armv7l"),
        (elf(8), ["Linux", "x86_64"], "built for ELF machine 8"),
        (
            ARM64 + b"/system/bin/linker64\0",
            ["Linux", "arm64"],
            "built for Android, but Box runs Linux",
        ),
        (MAC_ARM64, ["Android", "arm64-v8a"], "built for macOS or iOS, but Box runs Android"),
        (ARM64, ["macOS", "arm64"], "built for Linux or Android, but Box runs macOS"),
        (universal(7, 0x01000007), ["macOS", "arm64"], "built for x86 and x86_64, but"),
        (WINDOWS, ["Linux", "x86_64"], "built for Windows"),
        (b"#!/bin/sh\r\necho\r\n", ["Linux", "x86_64"], "Windows line endings"),
        (b"\xef\xbb\xbf#!/bin/sh\n", ["Linux", "x86_64"], "byte-order mark"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_program_for_another_device_is_refused_by_name(tmp_path, content, device, message):
    with pytest.raises(UserError, match=message):
        check(tmp_path, content, *device)


@pytest.mark.parametrize(
    ("content", "device"),
    [
        (ARM, ["Android", "arm64-v8a", "armeabi-v7a"]),
        (ARM64 + b"/system/bin/linker64\0", ["Android", "arm64-v8a"]),
        (X86, ["Linux", "x86_64"]),
        (elf(21), ["Linux", "ppc64le"]),
        (universal(0x01000007, 0x0100000C), ["macOS", "arm64"]),
        (struct.pack(">II", 0xCAFEBABE, 61), ["Linux", "x86_64"]),
        (b"PK\3\4", ["Android", "arm64-v8a"]),
        (b"MZ=1\necho\n", ["Linux", "x86_64"]),
        (b"", ["Linux", "x86_64"]),
    ],
    ids=["32 bits", "Android", "x86", "unknown ABI", "universal", "Java", "APK", "script", "empty"],
)
def test_a_program_that_may_run_is_let_through(tmp_path, content, device):
    assert check(tmp_path, content, *device) is None


def test_the_hosts_own_python_suits_the_host_and_no_other_processor():
    info, python = host_info(HostConfig()), Path(sys.executable)
    check_program("python", python, info)
    with pytest.raises(UserError, match=r"but .* runs riscv64"):
        check_program("python", python, info.model_copy(update={"facts": Facts(abis=["riscv64"])}))


@given(
    st.sampled_from([b"\x7fELF", b"\xca\xfe\xba\xbf\0\0\0\x2c", b"\xcf\xfa\xed\xfe"]),
    st.binary(max_size=80),
)
def test_a_broken_header_is_refused_without_a_crash(tmp_path_factory, magic, rest):
    with pytest.raises(UserError):
        check(tmp_path_factory.getbasetemp(), magic + rest, "Linux", "riscv64")


def test_only_a_foreign_program_goes_through_the_emulator(tmp_path):
    (tmp_path / "file").write_bytes(ARM64)
    assert needs_emulator("bench", tmp_path / "file", ["x86_64"])
    assert not needs_emulator("bench", tmp_path / "file", ["aarch64"])
    assert not needs_emulator("libnet.so.1", tmp_path / "file", ["x86_64"])


def test_a_script_with_no_first_line_is_known_by_its_name(tmp_path):
    (tmp_path / "file").write_bytes(b"echo one\r\n")
    device = DeviceInfo(kind="Box", hash="box", platform="host")
    check_program("notes.txt", tmp_path / "file", device)
    with pytest.raises(UserError, match="Windows line endings"):
        check_program("bench.sh", tmp_path / "file", device)
