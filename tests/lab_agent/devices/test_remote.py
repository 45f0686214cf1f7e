"""The cache of a phone or a board, and what happens when one hangs or is lost."""

import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from lab_agent.deadline import Deadline, Expired, Stopped
from lab_agent.devices.base import Command, DeviceError, LocalFile
from lab_agent.devices.remote import shell
from lab_agent.devices.remote.staging import plan_staging
from lab_agent.devices.ssh import link
from tests.rig.launching import run, stored
from tests.rig.namespace import wait_until
from tests.rig.rack import open_rack

MB = 10**6


@pytest.fixture(scope="module", params=["phone", "board"])
def machine(request, tmp_path_factory):
    with open_rack(tmp_path_factory.mktemp("rack")) as rack:
        yield getattr(rack, request.param)()


@pytest.fixture
def device(machine):
    device = machine.device()
    device.query(f"rm -rf {Path(device.folder).parent}", Deadline(30))
    device.stage([], Deadline(30))
    yield device
    machine.resume()


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(shell, "GRACE", 0.1)
    monkeypatch.setattr(link, "_STUCK_SECONDS", 0.1)


def model(folder, seed, name="model"):
    return stored(folder, name, random.Random(seed).randbytes(MB))


def cached(device):
    return set(device.query(f"ls {Path(device.folder).parent}/cache", Deadline(30)).split())


def holds(device, file):
    return run(device, f"sha256sum {file.name}")[1].split()[0].decode() == file.sha256


def use(device, *files):
    device.stage(files, Deadline(30))
    assert all(holds(device, file) for file in files)
    device.clear(Deadline(30))


@pytest.mark.parametrize("cleared", [True, False], ids=["after a launch", "after a crash"])
def test_a_cached_file_is_not_pushed_again(device, tmp_path, cleared):
    file = model(tmp_path, 1)
    device.stage([file], Deadline(30))
    if cleared:
        device.clear(Deadline(30))
    # If this were pushed, the device would not hold the first content.
    (tmp_path / "zeros").write_bytes(bytes(MB))
    use(device, LocalFile("renamed", tmp_path / "zeros", file.sha256))


@pytest.mark.parametrize(
    "damage",
    [
        "chmod u+w model; printf x | dd of=model conv=notrunc",
        "chmod u+w model; : >model",
        "mv -f other model",
        "rm -f model; ln -s other model",
        "rm -f model; mkdir model",
        "chmod 0 model",
    ],
)
def test_a_program_cannot_spoil_the_cache(device, tmp_path, damage):
    files = model(tmp_path, 1), model(tmp_path, 2, "other")
    device.stage(files, Deadline(30))
    assert run(device, damage)[0].status == 0
    device.clear(Deadline(30))
    use(device, *files)


def test_the_cache_keeps_what_was_used_last_within_its_size(device, tmp_path):
    device.settings = device.settings.model_copy(update={"cache_size": 2 * MB})
    a, b, c = (model(tmp_path, seed, f"m{seed}") for seed in range(3))
    for file in (a, b, a, c):
        use(device, file)
    assert cached(device) == {a.sha256, c.sha256}
    use(device, a, b, c)
    assert len(cached(device)) == 2


def test_the_cache_gives_way_on_a_full_disk(tmp_path):
    old, new = model(tmp_path, 1), model(tmp_path, 2)
    stamp = tarfile_time(old)
    listing = "{} 4096\n" + f"cache/{old.sha256} {MB} {stamp} 2024-01-01 10:00:00.0 +0000\n"
    assert old.sha256 not in plan_staging([new], listing.format(10**6), 10**9).script
    assert f"rm -rf cache/{old.sha256}" in plan_staging([new], listing.format(10), 10**9).script


def tarfile_time(file):
    """The time of change that a file is pushed with."""
    return int(next(plan_staging([file], "1 1", 0).archive())[136:147], 8)


def test_a_push_that_does_not_fit_says_why(machine, device, tmp_path):
    root = Path(device.folder).parent
    assert (
        device.query(f"mount -t tmpfs -o size=1m tmpfs {root} && echo done", Deadline(30))
        == "done\n"
    )
    try:
        with pytest.raises(
            DeviceError, match=r"Could not push files.*(No space|Wrote only|short write)"
        ):
            device.stage([stored(tmp_path, "big", bytes(8 * MB))], Deadline(30))
        use(device, stored(tmp_path, "small", b"fits"))
    finally:
        device.query(f"umount {root}", Deadline(30))


def test_clearing_ends_what_a_crashed_run_left(machine, device):
    # With its supervisor killed too, nothing on the device is left to notice that the agent has
    # gone.
    with ThreadPoolExecutor() as pool:
        running = pool.submit(
            run, device, "(env -i /usr/bin/setsid /usr/bin/sleep 900 >/dev/null 2>&1 &); sleep 900"
        )
        wait_until(lambda: sum(line.endswith("sleep 900") for line in machine.programs()) == 2)
        shells = [process for process in machine.service.processes() if _is_the_labs_shell(process)]
        for process in shells:
            process.suspend()
        for process in shells:
            process.kill()
        assert "/usr/bin/sleep 900" in machine.programs()
        machine.device().clear(Deadline(30))
        assert isinstance(running.exception(10), DeviceError)
    wait_until(lambda: not machine.programs(), 5)


def _is_the_labs_shell(process):
    try:
        return process.cmdline() == ["sh"]
    except psutil.Error:
        return False


def test_every_call_to_a_hung_device_ends_by_its_deadline(machine, device, tmp_path, impatient):
    calls = [
        lambda deadline: device.query("true", deadline),
        lambda deadline: device.run(Command("true"), deadline, print),
        lambda deadline: device.stage([], deadline),
        lambda deadline: device.pull("file", tmp_path / "file", deadline),
        device.clear,
    ]
    machine.hang()
    for call in calls:
        began = time.monotonic()
        with pytest.raises(Expired):
            call(Deadline(0.1))
        assert time.monotonic() - began < 5
    machine.resume()
    assert device.query("echo back", Deadline(30)) == "back\n"


def test_a_push_to_a_device_that_hangs_can_be_cancelled(machine, device, impatient):
    stop = threading.Event()

    def endless():
        machine.hang()
        threading.Timer(0.5, stop.set).start()
        while True:
            yield bytes(2**18)

    began = time.monotonic()
    with pytest.raises(Stopped):
        device.shell.stream("cat >/dev/null", Deadline(60, stop), print, endless())
    assert time.monotonic() - began < 10


def test_a_hang_does_not_use_up_a_long_time_out_but_a_quiet_program_may(
    machine, device, monkeypatch, impatient
):
    monkeypatch.setattr(shell, "PATIENCE", 0.1)
    monkeypatch.setattr(shell, "ANSWER_SECONDS", 30)
    assert run(device, "sleep 0.4")[0].status == 0

    def hang(stream, data):
        machine.hang()
        monkeypatch.setattr(shell, "ANSWER_SECONDS", 0.2)

    with pytest.raises(DeviceError, match="stopped answering"):
        device.run(Command("echo started; sleep 900"), Deadline(200), hang)
    machine.resume()
    wait_until(lambda: not machine.programs(), 10)


def test_a_lost_device_is_an_error_and_never_a_short_answer(machine, device, tmp_path):
    device.query(f"truncate -s 2G {device.folder}/huge", Deadline(30))
    with ThreadPoolExecutor() as pool:
        calls = [
            pool.submit(run, device, "echo half; sleep 900"),
            pool.submit(device.query, "echo half; sleep 900", Deadline(60)),
            pool.submit(device.pull, "huge", tmp_path / "huge", Deadline(10)),
        ]
        wait_until(lambda: machine.programs().count("sleep 900") == 2 and list(tmp_path.iterdir()))
        machine.unplug()
        assert [type(call.exception(20)) for call in calls] == [DeviceError] * 3
    assert not list(tmp_path.iterdir())
    with pytest.raises(DeviceError):
        device.query("true", Deadline(30))
    machine.plug()
    assert device.query("echo back", Deadline(30)) == "back\n"
