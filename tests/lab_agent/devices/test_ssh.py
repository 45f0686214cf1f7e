import re
import shutil
import subprocess

import psutil
import pytest

from benchmark.core.errors import UserError
from lab_agent.config.schema import RackConfig
from lab_agent.deadline import Deadline
from lab_agent.devices import open_platform
from lab_agent.devices.remote import inspection
from tests.rig.lab import Lab, write_spec
from tests.rig.launching import run
from tests.rig.namespace import wait_until
from tests.rig.needs import need


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    monkeypatch.setattr(inspection, "RETRY_SECONDS", 0)
    monkeypatch.setattr(inspection, "REFUSED_RETRY_SECONDS", 0)


def surveyed(rack, config):
    return open_platform("ssh", config, rack.folder).survey(Deadline(30))[0].info


def follow(advice):
    """Run the command with which a piece of advice ends."""
    subprocess.run(advice.rpartition(": ")[2], shell=True, check=True, capture_output=True)


def test_a_board_says_what_it_is(rack):
    board = rack.board("pi")
    device = board.device(board.config(model="Pi 5", soc="BCM2712", tags="fan"))
    facts = device.info.facts
    assert (device.info.kind, device.info.hash, device.info.platform) == ("Pi-5", "pi", "ssh")
    assert (facts.os, facts.soc, facts.abis, facts.tags) == (
        "Linux",
        "BCM2712",
        ["x86_64"],
        ["fan"],
    )
    assert device.folder == f"{board.root}/.cache/ailab/job"
    assert device.query(f"{device.python} -c 'print(6 * 7)'", Deadline(30)) == "42\n"


def test_a_login_that_prints_a_greeting_spoils_no_answer(rack):
    board = rack.board()
    board.write(".bashrc", "printf 'Welcome'; touch ~/greeted\n")
    assert board.device().query("echo answer", Deadline(30)) == "answer\n"
    assert (board.root / "greeted").exists()


def test_a_board_without_time_still_gives_a_short_programs_peak_memory(rack):
    board = rack.board()
    board.write("bin/time", "#!/bin/sh\nexit 127\n").chmod(0o755)
    board.write(".bashrc", "PATH=~/bin:$PATH\n")
    device = board.device()
    device.stage([], Deadline(30))
    assert (
        40 * 2**20
        < run(device, "dd if=/dev/zero of=/dev/null bs=40M count=1")[0].peak_memory
        < 50e6
    )
    ended, out, _ = run(device, "env | grep -e ^LC_CTYPE -e ^PYTHON; kill -PIPE $$")
    assert (ended.status, out) == (141, b"")
    assert (ended.peak_memory or 0) < 7e6


def test_host_keys_are_checked_and_the_advice_works(rack):
    board = rack.board()
    board.write(
        "known_hosts", f"[127.0.0.1]:{board.port} {(board.root / 'client.pub').read_text()}"
    )
    changed = surveyed(rack, board.config())
    assert changed.state == "unauthorized" and "host key has changed" in changed.advice
    follow(changed.advice)

    unknown = surveyed(rack, board.config())
    fingerprint = subprocess.check_output(
        ["ssh-keygen", "-lf", board.root / "host.pub"], text=True
    ).split()[1]
    assert unknown.state == "unauthorized" and f"{fingerprint}, is not known" in unknown.advice
    assert "Accepted" not in (board.root / "sshd.log").read_text()
    follow(unknown.advice)
    assert surveyed(rack, board.config()).state == "ready"


def test_a_board_that_cannot_be_entered_says_why(rack):
    board = rack.board()
    for change, state, advice in [
        (
            {"key": str(board.root / "host")},
            "unauthorized",
            "It refused the login.* ssh-copy-id -i",
        ),
        ({"key": str(board.root / "sshd_config")}, "unauthorized", "It refused the login"),
        ({"key": "/no/such/key"}, "unauthorized", "/no/such/key is not a file"),
        ({"known_hosts": str(board.root)}, "unauthorized", "cannot be read as plain host keys"),
        ({"port": 18100}, "offline", "127.0.0.1:18100 cannot be reached: Connection refused"),
    ]:
        info = surveyed(rack, board.config(**change))
        assert info.state == state and re.search(advice, info.advice), info


def write_ssh_config(rack, monkeypatch, board, more=""):
    """The board is "pi" in a file that ~/.ssh/config includes."""
    home = rack.folder / "account"
    (home / ".ssh").mkdir(parents=True)
    monkeypatch.setenv("HOME", str(home))
    shutil.copy(board.root / "client", home / ".ssh/key-127.0.0.1")
    (home / ".ssh/config").write_text(f"Include {home}/.ssh/boards\n")
    (home / ".ssh/boards").write_text(
        f"Host pi\n  HostName 127.0.0.1\n  Port {board.port}\n  IdentityFile ~/.ssh/key-%h\n"
        f"  UserKnownHostsFile {board.known_hosts}\n{more}"
    )


def named_pi(**settings):
    return RackConfig.model_validate({"boards": {"board": {"address": "pi", **settings}}})


def test_ssh_config_says_how_to_reach_a_board_and_lab_toml_outranks_it(rack, monkeypatch):
    board = rack.board()
    write_ssh_config(rack, monkeypatch, board, "  User nobody-here\n")
    assert "It refused the login" in surveyed(rack, named_pi()).advice
    assert surveyed(rack, named_pi(user="root")).state == "ready"
    assert "127.0.0.1:18100 cannot be reached" in surveyed(rack, named_pi(port=18100)).advice


def test_keys_that_are_locked_or_for_other_hosts_are_passed_over(rack, monkeypatch):
    board = rack.board()
    write_ssh_config(rack, monkeypatch, board)
    folder = rack.folder / "account/.ssh"
    for kind, passphrase in (("rsa", ""), ("ecdsa", "locked")):
        keygen = ["ssh-keygen", "-q", "-t", kind, "-N", passphrase, "-f", folder / f"id_{kind}"]
        subprocess.run(keygen, check=True)
    shutil.copy(board.root / "client", folder / "id_ed25519")
    (folder / "boards").write_text(f"Host pi\n  HostName 127.0.0.1\n  Port {board.port}\n")
    assert surveyed(rack, named_pi(known_hosts=str(board.known_hosts))).state == "ready"


def test_a_board_is_reached_through_a_jump_host(rack, monkeypatch):
    board, gate = rack.board(), rack.board("gate")
    gate.unplug()
    gate.write("sshd_config", f"DisableForwarding no\n{(gate.root / 'sshd_config').read_text()}")
    gate.plug()
    board.write("known_hosts", f"the-pi {(board.root / 'host.pub').read_text()}")
    jump = (
        f"  HostKeyAlias the-pi\n  ProxyJump root@gate:{gate.port}\nHost gate\n"
        "  HostName 127.0.0.1\n"
        f"  IdentityFile {gate.root}/client\n  UserKnownHostsFile {gate.known_hosts}\n"
    )
    write_ssh_config(rack, monkeypatch, board, jump)
    assert board.device(named_pi()).query("echo $HOME", Deadline(30)) == f"{board.root}\n"
    gate.unplug()
    assert "the way to it: ssh -F" in surveyed(rack, named_pi()).advice


def test_a_proxy_command_that_hangs_is_ended(rack, monkeypatch):
    monkeypatch.setattr(inspection, "INSPECTION_SECONDS", 0.5)
    board = rack.board()
    write_ssh_config(rack, monkeypatch, board, "  ProxyCommand exec sleep %p\n")
    platform = open_platform("ssh", named_pi(), rack.folder)
    monkeypatch.setattr(inspection, "RETRY_SECONDS", 60)
    wait_until(lambda: "did not answer" in platform.discover(Deadline(30))[0].info.advice)
    assert "sleep" not in [child.name() for child in psutil.Process().children()]


def test_a_broken_ssh_config_is_named(rack, monkeypatch):
    write_ssh_config(rack, monkeypatch, rack.board(), "  Prot 22\n")
    assert "boards: line 6: Bad configuration option: prot" in surveyed(rack, named_pi()).advice


def test_a_board_with_no_algorithm_in_common_is_not_called_lost(rack):
    board = rack.board()
    board.unplug()
    settings = (board.root / "sshd_config").read_text()
    board.write("sshd_config", f"KexAlgorithms sntrup761x25519-sha512@openssh.com\n{settings}")
    board.plug()
    assert (
        "(no acceptable kex algorithm). Update the board's ssh server"
        in surveyed(rack, board.config()).advice
    )


def test_a_board_returns_after_a_restart_while_another_hangs(rack):
    board, hung = rack.board(), rack.board("hung")
    hung.hang()
    config = RackConfig.model_validate({"boards": {"hung": hung.entry(), "board": board.entry()}})
    platform = open_platform("ssh", config, rack.folder)

    def reaches(state):
        return wait_until(lambda: platform.discover(Deadline(30))[1].info.state == state, 8)

    reaches("ready")
    board.unplug()
    reaches("offline")
    board.plug()
    reaches("ready")
    assert platform.discover(Deadline(30))[0].info.state != "ready"


def test_ssh_with_no_boards_says_how_to_list_one(tmp_path):
    with pytest.raises(UserError, match=r"\[boards.NAME\]"):
        open_platform("ssh", RackConfig(), tmp_path)


def test_an_arm64_program_runs_on_a_board_with_an_emulator_and_is_refused_on_another(
    rack, tmp_path
):
    need(
        shutil.which("aarch64-linux-gnu-gcc") and shutil.which("qemu-aarch64-static"),
        "no arm64 compiler or emulator",
    )
    source = r"""
        #include <stdio.h>
        #include <sys/utsname.h>
        int main(int count, char **words) {
            struct utsname system;
            uname(&system);
            printf("PyTorchObserver {\"type\": \"NET\", \"metric\": \"%s\", "
                   "\"unit\": \"us\", \"value\": %s}\n",
                   system.machine, words[1]);
        }"""
    compiler = ["aarch64-linux-gnu-gcc", "-static", "-x", "c", "-o", tmp_path / "bench", "-"]
    subprocess.run(compiler, input=source, text=True, check=True)
    board = rack.board()
    (tmp_path / "devices.yml").write_text(
        "devices:\n  plain: &board\n    address: 127.0.0.1\n  arm: *board\n"
    )
    (tmp_path / "lab.toml").write_text(
        f'inventory = "devices.yml"\n[ssh]\nport = {board.port}\nuser = "root"\n'
        f'key = "{board.root}/client"\n'
        f'known_hosts = "{board.known_hosts}"\n[devices.arm]\nemulator = "qemu-aarch64-static"\n'
        'abis = ["arm64"]\n'
    )
    options = [
        "--local",
        "--platform",
        "ssh",
        "--config",
        tmp_path / "lab.toml",
        "--devices",
        "arm,plain",
    ]
    with Lab(tmp_path / "lab") as lab:
        report = lab.json(
            "run",
            write_spec(tmp_path, "{program} 12"),
            "--program",
            tmp_path / "bench",
            *options,
            status=2,
        )
    jobs = {job["device"]: job for job in report["jobs"]}
    assert [
        result["values"] for result in jobs["arm"]["results"] if result["metric"] == "aarch64"
    ] == [[12]]
    assert "bench is built for arm64, but plain runs x86_64" in jobs["plain"]["error"]
