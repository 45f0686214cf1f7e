"""A rack on one machine, in private namespaces: real adb, adbd phones and sshd boards."""

import os
import shutil
import signal
import socket
import subprocess
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path
from unittest.mock import patch

import adbutils
import psutil
import pytest

from lab_agent.config.schema import RackConfig
from lab_agent.deadline import Deadline
from lab_agent.devices import open_platform
from tests.rig.namespace import UNSHARE, Namespace, can_unshare, wait_until
from tests.rig.needs import need

HERE = Path(__file__).parent
ADB_ROOT = HERE.parents[1] / ".rig/adb"
ADB_PORT = 18200
SSHD = "/usr/sbin/sshd"
HIDE_PYTHON = "for path in /usr/bin/python3 /usr/local/bin/python3; do\n"
HIDE_PYTHON += "[ ! -e $path ] || mount --bind /bin/false $path; done"
# Android has these, and Debian's build of toybox does not.
BORROWED_TOOLS = ["awk", "dd", "diff", "expr", "gzip", "tr"]
BATTERY = (
    "Current Battery Service state:\n  USB powered: true\n  level: 87\n  scale: 100\n"
    "  temperature: 291\n"
)
GETPROP = r"""[ $# = 0 ] && exec cat /props
value=$(grep -F "[$1]: " /props | sed 's/^[^ ]* \[\(.*\)\]$/\1/')
echo "${value:-${2:-}}"
"""


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Machine:
    """What phones and boards share. `root` is a folder of the host."""

    daemon = ""

    def __init__(self, rack, root, port):
        self.rack, self.root, self.port = rack, root, port
        self.service = None

    def write(self, name, text):
        path = self.root / name.lstrip("/")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        path.write_text(text)
        return path

    def unplug(self):
        self.service.kill()
        wait_until(lambda: not listening(self.port))

    def hang(self):
        self.service.signal(self.daemon, signal.SIGSTOP)

    def resume(self):
        self.service.signal(self.daemon, signal.SIGCONT)

    def programs(self):
        """The command lines of what runs there besides the daemon."""
        lines = []
        for process in self.service.processes():
            with suppress(psutil.Error):
                lines.append(" ".join(process.cmdline()))
        return [
            line for line in lines if line and self.daemon not in line and "phone.sh" not in line
        ]


class Phone(Machine):
    """Its shell is mksh and its tools are toybox's.

    `root` is its /, and files there may be changed while it runs.
    """

    daemon = "adbd"

    def __init__(self, rack, root, port, model):
        super().__init__(rack, root, port)
        self.serial = f"127.0.0.1:{port}"
        for folder in ("data/local/tmp", "system/bin"):
            (root / folder).mkdir(parents=True)
        tools = dict.fromkeys(rack.toybox_tools, "/adb/bin/toybox") | {"sh": "/adb/bin/mksh"}
        for name, target in (tools | {name: f"/usr/bin/{name}" for name in BORROWED_TOOLS}).items():
            (root / "system/bin" / name).symlink_to(target)
        self.tool("getprop", GETPROP)
        self.tool("dumpsys", '[ "$1" = battery ] && exec cat /battery')
        self.write("battery", BATTERY)
        self.write("sys/class/thermal/thermal_zone0/type", "cpu-0\n")
        self.write("sys/class/thermal/thermal_zone0/temp", "35000\n")
        self._props = {}
        self.set_props(
            {
                "ro.product.model": model,
                "ro.build.version.release": "14",
                "ro.build.version.sdk": "34",
                "ro.build.fingerprint": "rig/phone:14/UQ1A/1:user/test-keys",
                "ro.product.cpu.abilist": "x86_64",
                "ro.soc.model": "Rig1",
                "sys.boot_completed": "1",
            }
        )

    def set_props(self, props):
        self._props |= props
        self.write("props.new", "".join(f"[{k}]: [{v}]\n" for k, v in self._props.items())).replace(
            self.root / "props"
        )

    def tool(self, name, script):
        """Put a stand-in on the phone's PATH. Without a #! line it is a shell script."""
        self.write(
            f"system/bin/{name}", script if script[:2] == "#!" else f"#!/system/bin/sh\n{script}\n"
        ).chmod(0o755)

    def plug(self):
        argv = [HERE / "phone.sh", self.root, self.port]
        self.service = self.rack.namespace.start(
            argv, self.root / "adbd.log", ADBROOT=str(ADB_ROOT)
        )
        wait_until(lambda: listening(self.port))
        self.rack.adb.connect(self.serial)
        wait_until(lambda: self.serial in [device.serial for device in self.rack.adb.device_list()])

    def unplug(self):
        """As with USB, adb forgets it."""
        super().unplug()
        self.rack.adb.disconnect(self.serial)

    def device(self, config=None):
        return self.rack.ready("android", self.serial, config or RackConfig())


class Board(Machine):
    """It has its own processes and the host's files.

    `root` is the home folder of whoever logs in.
    """

    daemon = "sshd"

    def __init__(self, rack, root, port, name, has_python):
        super().__init__(rack, root, port)
        self.serial = name
        self._has_python = has_python
        root.mkdir()
        for key in ("host", "client"):
            subprocess.run(
                ["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", root / key], check=True
            )
        self.known_hosts = self.write(
            "known_hosts", f"[127.0.0.1]:{port} {(root / 'host.pub').read_text()}"
        )
        self.write(
            "sshd_config",
            f"ListenAddress 127.0.0.1:{port}\nHostKey {root}/host\n"
            f"AuthorizedKeysFile {root}/client.pub\n"
            f"SetEnv HOME={root}\nPidFile none\nStrictModes no\nUsePAM no\n"
            "PasswordAuthentication no\n"
            "KbdInteractiveAuthentication no\nPermitRootLogin prohibit-password\n"
            "DisableForwarding yes\n",
        )

    def plug(self):
        script = (
            "mount -t tmpfs tmpfs /run; mkdir /run/sshd; "
            f"{SSHD} -D -e -f {self.root}/sshd_config & wait"
        )
        if not self._has_python:
            # Its mounts are its own.
            script = f"{HIDE_PYTHON}; {script}"
        self.service = self.rack.namespace.start(
            [*UNSHARE, "sh", "-c", script], self.root / "sshd.log"
        )
        wait_until(lambda: listening(self.port))

    def entry(self, **more):
        """Its section of lab.toml."""
        files = {"key": str(self.root / "client"), "known_hosts": str(self.known_hosts)}
        return {"address": "127.0.0.1", "port": self.port, "user": "root", **files, **more}

    def config(self, **more):
        return RackConfig.model_validate({"boards": {self.serial: self.entry(**more)}})

    def device(self, config=None):
        return self.rack.ready("ssh", self.serial, config or self.config())


class Rack:
    def __init__(self, folder, namespace):
        self.folder, self.namespace = folder, namespace
        self.adb = adbutils.AdbClient("127.0.0.1", ADB_PORT)
        self.toybox_tools = subprocess.check_output([ADB_ROOT / "bin/toybox"], text=True).split()
        self._ports = count(ADB_PORT + 1)
        self.start_adb()

    def start_adb(self):
        libraries = ADB_ROOT / "usr/lib/x86_64-linux-gnu"
        adb = ADB_ROOT / "usr/lib/android-sdk/platform-tools/adb"
        self.adb_server = self.namespace.start(
            [adb, "-L", f"tcp:localhost:{ADB_PORT}", "server", "nodaemon"],
            self.folder / "adb.log",
            HOME=str(self.folder),
            LD_LIBRARY_PATH=f"{libraries}:{libraries}/android",
            ADB_MDNS="0",
            ADB_EMU="0",
            ADB_USB="0",
        )
        wait_until(lambda: listening(ADB_PORT))

    def phone(self, model="Rig", plugged=True):
        """A phone of the kind MODEL-14-34."""
        port = next(self._ports)
        phone = Phone(self, self.folder / f"phone-{port}", port, model)
        if plugged:
            phone.plug()
        return phone

    def board(self, name="board", has_python=True):
        need(shutil.which(SSHD), "openssh-server is not installed")
        port = next(self._ports)
        board = Board(self, self.folder / f"board-{port}", port, name, has_python)
        board.plug()
        return board

    def ready(self, platform, serial, config):
        """The lab's Device for a phone or a board."""
        opened = open_platform(platform, config, self.folder / "home")

        def found():
            return [
                d
                for d in opened.discover(Deadline(30))
                if (d.info.hash, d.info.state) == (serial, "ready")
            ]

        return wait_until(found)[0]


@contextmanager
def open_rack(folder):
    """Inside it, the caller and what it starts see only the rack's network and adb server."""
    need((ADB_ROOT / "bin/toybox").exists(), "adb is not unpacked: run tests/rig/fetch-adb.sh")
    need(can_unshare(), "private namespaces need root")
    variables = {
        "ANDROID_ADB_SERVER_HOST": "127.0.0.1",
        "ANDROID_ADB_SERVER_PORT": str(ADB_PORT),
        "ADBUTILS_ADB_PATH": "/bin/false",
        "SSH_AUTH_SOCK": "",
    }
    with ExitStack() as stack:
        namespace = Namespace()
        stack.callback(namespace.close)
        stack.enter_context(namespace.joined())
        stack.enter_context(patch.dict(os.environ, variables))
        yield Rack(folder, namespace)


@pytest.fixture
def rack(tmp_path_factory):
    """List it before any fixture that starts a server or an agent, so they start in its network."""
    with open_rack(tmp_path_factory.mktemp("rack")) as opened:
        yield opened
