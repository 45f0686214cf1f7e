"""What every device must do, checked on the host, real adbd and sshd, and a stand-in iPhone."""

import os
import random
import shutil
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import onnx
import psutil
import pytest

from lab_agent.config.schema import RackConfig
from lab_agent.deadline import Deadline, Expired, Stopped
from lab_agent.devices import open_platform
from lab_agent.devices.base import Command, LocalFile
from tests.rig.iphones import attach_iphones, iphone
from tests.rig.launching import run, stored
from tests.rig.namespace import wait_until
from tests.rig.needs import need
from tests.rig.rack import open_rack

AWKWARD = """it's a "name" $(with) `all` *sorts* \\n; é日本"""
# Each way in which a process can try to get away from its parent.
# The odd duration tells them from any other sleep.
NAP = f"sleep 987.{os.getpid()}"
ESCAPES = (
    f"{NAP} & setsid {NAP} & (env -i /usr/bin/setsid /usr/bin/{NAP} >/dev/null 2>&1 &); "
    f"(trap '' HUP; {NAP}) &"
)
ALL_STARTED = (
    f"until [ $(grep -las '987[.]{os.getpid()}' /proc/[0-9]*/cmdline | wc -l) -ge 4 ]; "
    "do sleep 0.01; done"
)


@pytest.fixture(scope="module", params=["host", "android", "ssh", "ios"])
def attached(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    with ExitStack() as stack:
        if request.param == "ios":
            attach_iphones(stack.enter_context(pytest.MonkeyPatch.context()), folder, iphone())
        if request.param in ("host", "ios"):
            yield open_platform(request.param, RackConfig(), folder).survey(Deadline(30))[0]
        else:
            rack = stack.enter_context(open_rack(folder))
            device = (rack.phone() if request.param == "android" else rack.board()).device()
            device.rig_folder = folder
            yield device


@pytest.fixture
def device(attached):
    attached.stage([], Deadline(30))
    yield attached
    attached.clear(Deadline(30))


def naps():
    return [
        p
        for p in psutil.process_iter(["cmdline"])
        if (p.info["cmdline"] or [""])[-1] == NAP.split()[1]
    ]


def test_it_says_what_it_is(device):
    assert device.info.state == "ready"
    assert device.info.facts.os and device.info.facts.abis
    assert device.folder.startswith("/")


def test_streams_stay_apart_and_unchanged(device):
    ended, out, err = run(device, r"printf 'a\r\n\000\377 @ailab-\n@'; printf 'no newline' >&2")
    assert (ended.status, out, err) == (0, b"a\r\n\0\xff @ailab-\n@", b"no newline")


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("exit 3", 3),
        ("exit 255", 255),
        ("kill -SEGV $$", 139),
        ("kill -9 $$", 137),
        ("kill 0", 143),
        ("nosuch", 127),
    ],
)
def test_exit_statuses_are_true(device, text, status):
    assert run(device, text)[0].status == status


def test_a_command_has_its_folder_its_environment_and_no_input(device):
    value = f"{AWKWARD}\nEND_OF_FILE\n"
    out = run(device, 'pwd; cat; printf %s "$VALUE"', env={"VALUE": value})[1]
    assert out.decode() == f"{device.folder}\n{value}"


def test_a_wrapper_starts_the_shell(device):
    assert (
        run(device, 'echo "$WRAPPED"', wrapper=["env", "WRAPPED=yes indeed"])[1] == b"yes indeed\n"
    )


def test_a_command_may_be_longer_than_any_command_line(device):
    assert run(device, f"long={'x' * 140_000}; echo ${{#long}}")[1] == b"140000\n"


def test_much_output_arrives_whole(device):
    expected = "".join(f"{number}\n" for number in range(1, 100_001)).encode()
    assert run(device, "seq 100000 | cat; seq 100000 | cat >&2")[1:] == (expected, expected)


def test_output_streams_and_a_query_runs_beside_the_command(device):
    def answer(stream, data):
        assert (
            device.query(f"touch {device.folder}/heard; echo yes; exit 1", Deadline(30)) == "yes\n"
        )

    command = Command("echo waiting; until [ -e heard ]; do sleep 0.01; done")
    assert device.run(command, Deadline(30), answer).status == 0


def test_files_go_there_and_back(device, tmp_path):
    large = random.Random(0).randbytes(700_001)
    (tmp_path / "made").write_text("echo ran")
    contents = {f"-a/{AWKWARD}": large, "twin": large, f"{'deep/' * 30}small": b"\0", "empty": b""}
    files = [stored(tmp_path, name, content) for name, content in contents.items()]
    for _ in ("cold", "warm"):
        device.stage([*files, LocalFile("tool", tmp_path / "made")], Deadline(30))
        assert run(device, "./tool")[1] == b"ran\n"
        for name, content in contents.items():
            assert device.pull(name, tmp_path / "pulled", Deadline(30))
            assert (tmp_path / "pulled").read_bytes() == content


@pytest.fixture
def split_models(tmp_path):
    """Two models in folders of their own, whose external data is 1s and 2s under one name."""
    files = []
    for folder, value in (("a", 1), ("b", 2)):
        weights = onnx.numpy_helper.from_array(np.full(100_000, value, np.float32), "weights")
        graph = onnx.helper.make_graph([], "split", [], [], [weights])
        (tmp_path / folder).mkdir()
        path = tmp_path / folder / "model.onnx"
        onnx.save(onnx.helper.make_model(graph), path, save_as_external_data=True, location="data")
        for name in (f"{folder}/model.onnx", f"{folder}/data"):
            files.append(stored(tmp_path, name, (tmp_path / name).read_bytes()))
    return files


def loaded_weight(device, name):
    """As `onnx.load` finds it in the launch's folder."""
    folder = device.folder
    if device.info.platform == "android":
        (root,) = device.rig_folder.glob("phone-*")
        folder = f"{root}{folder}"
    return onnx.numpy_helper.to_array(onnx.load(f"{folder}/{name}").graph.initializer[0])[0]


def test_onnx_loads_external_data_in_every_launch_even_after_one_changed_it(device, split_models):
    for command in ("true", "chmod u+w a/data; printf 1234 | dd of=a/data conv=notrunc", "true"):
        device.stage(split_models, Deadline(30))
        assert [loaded_weight(device, f"{folder}/model.onnx") for folder in "ab"] == [1, 2]
        assert run(device, command)[0].status == 0


def test_external_data_is_written_once_for_all_launches(device, split_models, tmp_path):
    def identity():
        device.stage(split_models, Deadline(30))
        return run(device, "ls -i a/data b/data")[1]

    first = identity()
    # A new file could otherwise get the number of one that was removed.
    device.clear(Deadline(30))
    for number in range(20):
        (tmp_path / f"other-{number}").touch()
    assert identity() == first


def test_pulling_what_is_no_file_makes_nothing(device, tmp_path):
    run(device, "mkdir folder")
    assert not device.pull("missing", tmp_path / "to", Deadline(30))
    assert not device.pull("folder", tmp_path / "to", Deadline(30))
    assert not list(tmp_path.iterdir())


def test_each_launch_has_a_clean_folder_and_leaves_none(device):
    run(device, "mkdir -p a/b; touch .hidden a/b/c; chmod 0 a/b a")
    device.stage([], Deadline(30))
    assert run(device, "ls -A")[1] == b""
    device.clear(Deadline(30))
    device.clear(Deadline(30))
    assert device.query(f"[ -e {device.folder} ] || echo gone", Deadline(30)) == "gone\n"


def test_no_process_outlives_its_command(device):
    assert run(device, f"{ESCAPES} {ALL_STARTED}")[0].status == 0
    wait_until(lambda: not naps(), 5)


def test_a_cancel_ends_every_process(device):
    stop = threading.Event()
    with ThreadPoolExecutor() as pool:
        running = pool.submit(
            device.run, Command(f"{ESCAPES} wait"), Deadline(60, stop), lambda stream, data: None
        )
        wait_until(lambda: len(naps()) == 4)
        stop.set()
        assert isinstance(running.exception(10), Stopped)
    wait_until(lambda: not naps(), 5)


def test_a_deadline_is_total_however_much_is_printed(device):
    began = time.monotonic()
    with pytest.raises(Expired):
        device.run(
            Command(f"{ESCAPES} while :; do echo more; done"),
            Deadline(0.3),
            lambda stream, data: None,
        )
    assert time.monotonic() - began < 10
    wait_until(lambda: not naps(), 5)
    assert run(device, "echo again")[1] == b"again\n"


def test_a_reader_that_fails_ends_the_command(device):
    def refuse(stream, data):
        raise OverflowError

    with pytest.raises(OverflowError):
        device.run(Command(f"{NAP} & echo enough; wait"), Deadline(30), refuse)
    wait_until(lambda: not naps(), 5)


@pytest.fixture(scope="module")
def hog(tmp_path_factory):
    """`hog MB [FILE]` touches that much memory, and holds it until the file exists."""
    path = Path(tmp_path_factory.mktemp("hog"), "hog")
    source = """
        #include <stdlib.h>
        #include <string.h>
        #include <unistd.h>
        int main(int count, char **words) {
            size_t size = atol(words[1]) * 1000000;
            memset(malloc(size), 1, size);
            write(1, "held\\n", 5);
            while (count > 2 && access(words[2], F_OK)) usleep(10000);
        }"""
    need(shutil.which("gcc"), "gcc is not installed")
    subprocess.run(
        ["gcc", "-x", "c", "-fno-builtin", "-o", path, "-"], input=source, text=True, check=True
    )
    return LocalFile("hog", path)


def assert_peak(device, peak, least, most):
    if device.info.platform == "ios":
        # Its commands run on the Mac, whose memory is not the phone's.
        assert peak is None
    else:
        assert least < peak < most


def test_peak_memory_is_the_programs_and_not_the_labs(device, hog):
    device.stage([hog], Deadline(30))
    peak = run(device, "./hog 80")[0].peak_memory
    assert_peak(device, peak, 80e6, 95e6)


def test_peak_memory_adds_up_processes_that_run_together(device, hog):
    device.stage([hog], Deadline(30))
    peak = run(device, "(./hog 40 done & ./hog 40 done) | (read a; read b; sleep 1.2; touch done)")[
        0
    ].peak_memory
    assert_peak(device, peak, 80e6, 105e6)
