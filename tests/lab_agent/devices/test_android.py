import os
import socket
import struct
import threading
import time
from contextlib import suppress

import psutil
import pytest
from adbutils import AdbConnection

from benchmark.core.errors import LabError, UserError
from lab_agent.config.schema import RackConfig
from lab_agent.deadline import Deadline
from lab_agent.devices import open_platform
from lab_agent.devices.android.adb import Attached, read_listing
from lab_agent.devices.android.logcat import LOGCAT
from lab_agent.devices.base import Command, DeviceError, LocalFile
from lab_agent.devices.remote import inspection, staging
from tests.rig.lab import Lab
from tests.rig.launching import run, stored
from tests.rig.namespace import wait_until
from tests.rig.rack import ADB_PORT, ADB_ROOT, HERE, listening

SAMPLE = 'PyTorchObserver {"type": "NET", "value": %d}'


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    monkeypatch.setattr(inspection, "RETRY_SECONDS", 0)


def android(rack, **config):
    return open_platform("android", RackConfig.model_validate(config), rack.folder)


def seen(platform):
    return {device.info.hash: device for device in platform.discover(Deadline(30))}


def when(platform, serial, state):
    return wait_until(
        lambda: (device := seen(platform).get(serial)) and device.info.state == state and device
    )


def test_a_phone_says_what_it_is_and_the_config_adds_to_it(rack):
    phone = rack.phone("Pixel 8 (test)")
    phone.set_props(
        {
            "ro.product.cpu.abilist": "arm64-v8a,armeabi-v7a",
            "ro.soc.model": "",
            "ro.board.platform": "zuma",
        }
    )
    platform = android(rack, android={"tags": ["usb"]}, devices={phone.serial: {"tags": ["npu"]}})
    (info,) = (device.info for device in platform.survey(Deadline(30)))
    assert (info.kind, info.hash, info.platform, info.state) == (
        "Pixel-8-test-14-34",
        phone.serial,
        "android",
        "ready",
    )
    assert info.facts.model_dump(exclude={"memory"}) == {
        "model": "Pixel 8 (test)",
        "soc": "zuma",
        "abis": ["arm64-v8a", "armeabi-v7a"],
        "os": "Android",
        "os_version": "14",
        "build": "rig/phone:14/UQ1A/1:user/test-keys",
        "tags": ["usb", "npu"],
    }
    assert info.facts.memory > 10**8


def test_phones_come_and_go_and_are_asked_anew_after_a_restart(rack):
    platform = android(rack)
    assert seen(platform) == {}
    phone = rack.phone()
    device = when(platform, phone.serial, "ready")
    phone.service.kill()
    assert "adb reconnect" in when(platform, phone.serial, "offline").info.advice
    assert device.info.kind == "Rig-14-34"
    phone.unplug()
    wait_until(lambda: seen(platform) == {})

    phone.set_props({"ro.build.version.release": "15", "sys.boot_completed": ""})
    phone.plug()
    wait_until(lambda: "starting up" in when(platform, phone.serial, "checking").info.advice)
    phone.set_props({"sys.boot_completed": "1"})
    assert when(platform, phone.serial, "ready") is device
    assert device.info.kind == "Rig-15-34"


def test_a_hung_phone_delays_the_discovery_of_no_other(rack, monkeypatch):
    hung, platform = rack.phone(), android(rack)
    hung.hang()
    well, began = rack.phone(), time.monotonic()
    when(platform, well.serial, "ready")
    assert time.monotonic() - began < inspection.INSPECTION_SECONDS / 2
    assert seen(platform)[hung.serial].info.state == "checking"

    monkeypatch.setattr(inspection, "INSPECTION_SECONDS", 0.1)
    platform = android(rack)
    assert "did not answer" in when(platform, hung.serial, "offline").info.advice
    monkeypatch.setattr(inspection, "INSPECTION_SECONDS", 10)
    hung.resume()
    when(platform, hung.serial, "ready")


def refuse_every_key(listener):
    """Act as a phone whose owner has not tapped Allow: answer each signature with a challenge."""
    auth, public_key = int.from_bytes(b"AUTH", "little"), 3
    with (
        suppress(OSError, struct.error),
        listener.accept()[0] as peer,
        peer.makefile("rb") as messages,
    ):
        while True:
            command, kind, _, length, _, _ = struct.unpack("<6I", messages.read(24))
            messages.read(length)
            if (command, kind) != (auth, public_key):
                peer.sendall(struct.pack("<6I", auth, 1, 0, 20, 0, auth ^ 0xFFFFFFFF) + bytes(20))


def test_an_unauthorized_phone_is_listed_with_what_to_do(rack):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=refuse_every_key, args=[listener], daemon=True).start()
        serial = f"127.0.0.1:{listener.getsockname()[1]}"
        rack.adb.connect(serial)
        device = when(android(rack), serial, "unauthorized")
    assert "tap Allow" in device.info.advice
    with pytest.raises(DeviceError, match=r"It is unauthorized. Unlock the phone"):
        device.stage([], Deadline(30))


def test_adbs_list_is_read_whatever_its_serials_and_states_hold():
    assert read_listing(
        "R58M                   device usb:1-1 product:a model:B device:c transport_id:4\n"
        "adb-1 (2)._adb-tls-connect._tcp offline transport_id:12\n"
        "0A1                    no permissions (missing udev rules? "
        "user is in the plugdev group) usb:1-2\n"
    ) == [
        Attached("R58M", "device", "4"),
        Attached("adb-1 (2)._adb-tls-connect._tcp", "offline", "12"),
        Attached("0A1", "no permissions", ""),
    ]


def test_a_phone_without_a_needed_tool_is_not_ready(rack):
    phone = rack.phone()
    (phone.root / "system/bin/tar").unlink()
    assert "Install: tar." in when(android(rack), phone.serial, "offline").info.advice


def test_the_adb_server_is_found_by_the_config_or_the_environment(rack, monkeypatch):
    phone = rack.phone()
    monkeypatch.setenv("ANDROID_ADB_SERVER_PORT", "18100")
    with pytest.raises(
        LabError, match=r"No adb server answers at 127.0.0.1:18100.*adb -P 18100 start-server"
    ):
        seen(android(rack))
    when(android(rack, android={"adb_port": ADB_PORT}), phone.serial, "ready")
    monkeypatch.setenv("ANDROID_ADB_SERVER_PORT", "adb")
    with pytest.raises(UserError, match='ANDROID_ADB_SERVER_PORT is "adb"'):
        android(rack)


def test_phones_return_after_the_adb_server_does(rack):
    phone, platform = rack.phone(), android(rack)
    device = when(platform, phone.serial, "ready")
    rack.adb_server.kill()
    with pytest.raises(LabError):
        seen(platform)
    rack.start_adb()
    rack.adb.connect(phone.serial)
    assert when(platform, phone.serial, "ready") is device
    assert device.query("echo back", Deadline(30)) == "back\n"


def test_memory_is_sampled_where_time_is_busyboxs_which_overstates_it(rack):
    phone = rack.phone()
    phone.tool(
        "time",
        (
            'echo "BusyBox v1.35.0"; shift; "$@"; '
            'echo "Maximum resident set size (kbytes): 280000" >&2'
        ),
    )
    device = phone.device()
    device.stage([], Deadline(30))
    program = "import time; held = b'x' * 60_000_000; del held; time.sleep(1.2)"
    assert 60e6 < run(device, f'/usr/bin/python3 -S -c "{program}"')[0].peak_memory < 85e6


@pytest.fixture
def logged(rack):
    """Runs a command on a phone with a log, where `log UID PID TEXT` writes an entry.

    Gives the entries passed on.
    """
    phone = rack.phone()
    phone.tool("logcat", (HERE / "standins/logcat").read_text())
    phone.write("log", "")
    device = phone.device()
    device.stage([], Deadline(30))
    log = 'log() { echo "$EPOCHREALTIME 05-30 15:16:44.857 $1 $2 $2 I native  : $3" >>/log; }\n'

    def entries(text):
        lines = []
        device.run(
            Command(log + text),
            Deadline(30),
            lambda stream, data: lines.append((stream, data.decode())),
        )
        wait_until(lambda: not phone.programs(), 5)
        return [
            line.partition("I native  : ")[2].strip() for stream, line in lines if stream == LOGCAT
        ]

    return entries


def test_logcat_gives_the_launchs_lines_and_no_others(logged):
    others = (
        "log root 1 'an older process'; log radio 4000 'Fatal signal 11 (SIGSEGV)'; "
        "log 10123 4001 'an app'"
    )
    assert logged(f"log root $$ same; log root $$ same; {others}") == ["same", "same"]
    assert logged(f": am start -n a/.B; {others}") == ["an app"]
    assert logged("true") == []


def test_a_line_that_is_both_printed_and_logged_counts_once(logged):
    both = f"""echo 'I0228 23:01:59.38 24487 a.cc:3] {SAMPLE % 1}' >&2
        log root $$ '[I a.cc:3] {SAMPLE % 1}'
        echo 'INFO: count=50 first=3'; log root $$ 'count=50 first=3'"""
    assert logged(f"{both}; log root $$ '{SAMPLE % 2}'") == [SAMPLE % 2]


@pytest.mark.parametrize("most", [1023, 4068])
@pytest.mark.parametrize("name_length", [70, 5000], ids=["many rows", "one long row"])
def test_a_printed_line_that_logcat_cut_counts_once(logged, most, name_length):
    name = "[a] " + "n" * name_length
    table = "\n".join(f"CONV_2D 1.{number:03} {name}" for number in range(80))
    entry = [f"log root $$ '{row}'" for row in table[:most].splitlines()]
    only_logged = "log root $$ 'CONV_2D 2.5 [b]'"
    assert logged("\n".join([f"echo 'INFO: {table}'", *entry, only_logged])) == ["CONV_2D 2.5 [b]"]


def test_a_short_logged_line_is_kept_although_a_printed_one_begins_with_it(logged):
    assert logged("echo 'latency 125'; log root $$ 'latency 12'") == ["latency 12"]


def test_a_file_too_large_for_an_old_tar_arrives_and_is_cached(rack, tmp_path, monkeypatch):
    """The limit is 1 MB here, in place of 2 GiB."""
    monkeypatch.setattr(staging, "_TOO_LARGE_FOR_TAR", 10**6)
    phone = rack.phone()
    phone.tool("tar", 'ulimit -f 1900; exec /adb/bin/toybox tar "$@"')
    content = os.urandom(10**6)
    files = [stored(tmp_path, name, content) for name in ("a/it's large", "twin")]
    device = phone.device()
    for _ in ("pushed", "cached"):
        device.stage([*files, stored(tmp_path, "small", b"text")], Deadline(30))
        printed = run(device, "ls -A; stat -c %a a/*; cat a/* twin small")[1]
        assert printed == b"a\nsmall\ntwin\n555\n" + content * 2 + b"text"
        files[0].path.chmod(0o644)
        files[0].path.write_bytes(bytes(10**6))


def test_doctor_ends_the_adb_server_that_it_needed(rack, tmp_path):
    adb, libraries = tmp_path / "adb", ADB_ROOT / "usr/lib/x86_64-linux-gnu"
    adb.write_text(
        f"#!/bin/sh\necho $$ >{tmp_path}/pid\n"
        f"export HOME={tmp_path} ADB_MDNS=0 ADB_EMU=0 ADB_USB=0\n"
        f"export LD_LIBRARY_PATH={libraries}:{libraries}/android\n"
        f'exec {ADB_ROOT}/usr/lib/android-sdk/platform-tools/adb "$@"\n'
    )
    adb.chmod(0o755)
    with Lab(tmp_path / "lab", ANDROID_ADB_SERVER_PORT="5037", ADBUTILS_ADB_PATH=str(adb)) as lab:
        checks = lab.json("doctor", "--platform", "android", status=3)["checks"]
    assert checks[-1]["detail"] == "No device is attached or configured."
    assert not psutil.pid_exists(int((tmp_path / "pid").read_text()))
    assert not listening(5037)


def test_a_bad_port_is_one_line_in_a_new_process_too(tmp_path):
    with Lab(tmp_path / "lab", ANDROID_ADB_SERVER_PORT="adb") as lab:
        checks = lab.json("doctor", "--platform", "android", status=3)["checks"]
    assert checks[-1]["detail"].startswith("ANDROID_ADB_SERVER_PORT is not a port.")


def test_logcat_loses_no_line_that_has_left_its_buffer(logged):
    followed = "until grep -q ': {}$' ../run/logcat; do sleep 0.01; done"
    text = (
        f"log root $$ 0; {followed.format(0)}; for n in $(seq 120); do log root $$ $n; done; "
        f"{followed.format(120)}"
    )
    assert logged(f"{text}; log root $$ 121") == [str(number) for number in range(122)]


def test_an_old_phone_whose_shell_is_not_root_takes_files_and_runs_them(
    rack, tmp_path, monkeypatch
):
    """Its adbd sets no TMPDIR, and by default its tar gives files to the archive's owner."""
    phone, send = rack.phone(), AdbConnection.send_command
    monkeypatch.setattr(
        AdbConnection,
        "send_command",
        lambda self, text: send(self, text.replace("raw:", "raw:unset TMPDIR; ")),
    )
    os.chown(phone.root / "data/local/tmp", 65534, 65534)
    (phone.root / "tmp").chmod(0o755)
    as_shell = "/usr/bin/setpriv --reuid=65534 --regid=65534 --clear-groups"
    phone.tool(
        "sh",
        (
            f'#!/bin/sh\n[ "$(id -u)" = 0 ] && exec {as_shell} /adb/bin/mksh "$@"\n'
            'exec /adb/bin/mksh "$@"\n'
        ),
    )
    refusal = "echo \"tar: chown 0:0 'job/who': Operation not permitted\" >&2; exit 1"
    phone.tool("tar", f'/adb/bin/toybox tar "$@" && case $1 in *o*) ;; *) {refusal} ;; esac')
    (tmp_path / "who").write_text("sleep 900 & id -u\n")
    device = phone.device()
    device.stage([LocalFile("who", tmp_path / "who")], Deadline(30))
    assert run(device, "./who; echo $TMPDIR")[1:] == (b"65534\n/data/local/tmp\n", b"")
    device.clear(Deadline(30))
    wait_until(lambda: not phone.programs())
