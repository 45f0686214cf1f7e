"""One device, wanted by labs with different homes and accounts."""

import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

import pytest

from ailab.client.local import run_local
from ailab.planning.plans import plan
from lab_agent.config.schema import RackConfig
from lab_agent.deadline import Deadline
from lab_agent.devices import lock, open_platform
from lab_agent.devices.lock import DeviceBusy, lock_device
from tests.rig.lab import Lab, wait_for, write_spec
from tests.rig.needs import need
from tests.rig.rack import rack  # noqa: F401

NOBODY = 65534


@pytest.fixture(autouse=True)
def default_locks(monkeypatch):
    monkeypatch.delenv("AILAB_LOCK_DIR")


@pytest.fixture
def shared():
    """A folder like /tmp."""
    with TemporaryDirectory() as folder:
        os.chmod(folder, 0o1777)
        yield Path(folder)


@pytest.fixture(params=["linux", "darwin"])
def system(request, monkeypatch, shared):
    monkeypatch.setattr(lock, "sys", type(sys)("sys"))
    monkeypatch.setattr(lock.sys, "platform", request.param, raising=False)
    monkeypatch.setattr(lock, "_SHARED_FOLDER", shared)


def new_host(folder):
    """This machine, under a name that no other test has."""
    config = RackConfig.model_validate({"host": {"hash": uuid4().hex}})
    return open_platform("host", config, folder).discover(Deadline(30))[0]


@contextmanager
def another_account():
    need(os.geteuid() == 0, "changing the account needs root")
    os.seteuid(NOBODY)
    try:
        yield
    finally:
        os.seteuid(0)


@contextmanager
def private_umask():
    earlier = os.umask(0o077)
    try:
        yield
    finally:
        os.umask(earlier)


def test_accounts_take_turns_on_one_device_and_not_on_two(system, shared):
    device, other_device = new_host(shared), new_host(shared)
    with private_umask(), lock_device(shared / "first", device), another_account():
        with pytest.raises(DeviceBusy):
            lock_device(shared / "second", device)
        lock_device(shared / "second", other_device).close()
    with another_account():
        held = lock_device(shared / "second", device)
    with held, pytest.raises(DeviceBusy):
        lock_device(shared / "first", device)


@pytest.mark.parametrize("left", ["closed file", "link", "pipe", "folder"])
def test_what_another_account_left_in_the_shared_folder_stops_no_lab(system, shared, left):
    device = new_host(shared)
    path = shared / f"ailab-device-{lock._digest(device.identity)}.lock"
    leave = {
        "closed file": lambda: path.touch(0o600),
        "link": lambda: path.symlink_to(shared / "elsewhere"),
        "pipe": lambda: os.mkfifo(path),
        "folder": path.mkdir,
    }
    leave[left]()
    with another_account(), lock_device(shared / "home", device), pytest.raises(DeviceBusy):
        lock_device(shared / "home", device)
    assert not (shared / "elsewhere").exists()


def test_a_chosen_folder_decides_who_takes_turns(shared, monkeypatch):
    device = new_host(shared)
    monkeypatch.setenv("AILAB_LOCK_DIR", str(shared))
    with private_umask(), lock_device(shared / "first", device), another_account():
        with pytest.raises(DeviceBusy):
            lock_device(shared / "second", device)
        monkeypatch.setenv("AILAB_LOCK_DIR", "locks")
        lock_device(shared / "second", device).close()


def test_a_board_is_one_device_whatever_each_lab_calls_it(rack, tmp_path):  # noqa: F811
    board, other_board = rack.board("pi"), rack.board("pi")
    renamed = RackConfig.model_validate({"boards": {"mine": board.entry()}})
    with lock_device(tmp_path / "first", board.device()):
        with pytest.raises(DeviceBusy):
            lock_device(tmp_path / "second", rack.ready("ssh", "mine", renamed))
        lock_device(tmp_path / "second", other_board.device()).close()


def test_a_run_waits_for_the_phone_of_another_home_until_that_run_dies(rack, tmp_path):  # noqa: F811
    phone = rack.phone()
    endless = write_spec(tmp_path, "sleep 900", name="endless")
    waits = threading.Event()

    def listen(text):
        if f"Waiting for {phone.serial}" in text:
            waits.set()

    with ThreadPoolExecutor() as pool, Lab(tmp_path / "other") as other:
        first = other.start("first", "run", endless, "--local", "--platform", "android")
        wait_for(lambda: "sleep 900" in phone.programs())
        second = pool.submit(
            run_local, plan(write_spec(tmp_path)), platform="android", on_log=listen
        )
        assert waits.wait(60)
        assert "sleep 900" in phone.programs()
        other.kill(first)
        assert second.result(60).jobs[0].status == "DONE"
