"""Types the manual's commands as they stand, in a folder that has the files which they name."""

import re
import signal
import subprocess
import sys

import pytest

from tests.docs.desk import leave_running, type_in, write_files
from tests.docs.manual import PAGES, ROOT, TUTORIAL, commands, name_of
from tests.rig.gguf_models import llama_bench
from tests.rig.lab import Lab, wait_for
from tests.rig.rack import listening

# The tutorial has a test of its own.
LINES = {page: commands(page) for page in PAGES if page != TUTORIAL}
EVERY_LINE = list(dict.fromkeys(line for lines in LINES.values() for line in lines))
SERVERS, AGENTS, WATCHES = (
    [line for line in EVERY_LINE if f"ailab {name}" in line] for name in ("serve", "agent", "watch")
)
ON_A_RACK = [
    line for line in EVERY_LINE if re.search("ailab doctor --config|--devices android", line)
]
# Forty launches of ShuffleNet would take a minute. test_pages.py checks the options of every line.
TOO_SLOW = ["ailab devices calibrate"]
OTHERS = {*SERVERS, *AGENTS, *WATCHES, *ON_A_RACK, *TOO_SLOW}
TYPED = {page: [line for line in LINES[page] if line not in OTHERS] for page in LINES}
STATUSES = {"bisect": 1}
SETTINGS = {"DJANGO_SETTINGS_MODULE": "ailab.settings"}
ALERT = (
    "from benchmark.models import Alert; "
    "Alert.objects.create(pk=7, kind='silent', title='No results')"
)


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    with Lab(tmp_path_factory.mktemp("desk")) as lab:
        write_files(lab.folder)
        lab.start_server()
        lab.start_host("R58M12ABCDE", kind="Pixel-8-14-34")
        subprocess.run(
            [sys.executable, ROOT / "manage.py", "shell", "-c", ALERT],
            env=lab.env | SETTINGS,
            check=True,
        )
        yield lab


@pytest.mark.parametrize("page", [page for page in TYPED if TYPED[page]], ids=name_of)
def test_a_pages_commands_work(desk, page, monkeypatch):
    if any(".gguf" in line for line in TYPED[page]):
        monkeypatch.setitem(desk.env, "PATH", f"{llama_bench().parent}:{desk.env['PATH']}")
    for line in TYPED[page]:
        type_in(desk, line, STATUSES.get(line.split()[1], 0))


@pytest.mark.parametrize("line", WATCHES)
def test_a_watch_runs_the_tip_of_its_branch(desk, line):
    watch = leave_running(desk, line)
    wait_for(lambda: "Result URL" in desk.log("watch") or watch.poll() is not None)
    assert "v1.5" in desk.log("watch") and "70 us" in desk.log("watch")
    desk.kill(watch)


@pytest.fixture
def rack_lab(rack, own_lab):
    """In the rack's own network, where the default port is free and 0.0.0.0 is only loopback."""
    del own_lab.env["AILAB_SERVER"]
    own_lab.url = "http://127.0.0.1:8000"
    return own_lab


def test_servers_and_agents_stay_up_and_serve_a_rack(rack, rack_lab):
    lab, phone, board = rack_lab, rack.phone("Pixel 8"), rack.board("pi5-a")
    write_files(lab.folder)
    entry = "".join(f"{key} = {value!r}\n" for key, value in board.entry().items())
    (lab.folder / "lab.toml").write_text(f"[boards.pi5-a]\n{entry}")

    def idle():
        return {device.hash for device in lab.client.devices() if device.status == "idle"}

    def stop(process):
        process.send_signal(signal.SIGTERM)
        assert process.wait(60) == 0

    private, public = sorted(SERVERS, key=len)
    server = leave_running(lab, private)
    wait_for(lambda: listening(8000))
    for line in AGENTS:
        assert not idle()
        agent = leave_running(lab, line)
        wait_for(
            lambda line=line: (
                idle() == {phone.serial, *([board.serial] if "lab.toml" in line else [])}
            )
        )
        if "lab.toml" in line:
            assert all(
                re.search(f"{board.serial}|{phone.serial}", type_in(lab, typed))
                for typed in ON_A_RACK
            )
        stop(agent)
    stop(server)

    leave_running(lab, public)
    wait_for(lambda: listening(8000) and lab.client.whoami())
    assert "Serving http://lab.example.com:8000" in lab.log("serve")
