"""Talks to the adb server, with total deadlines where adbutils only times out single reads."""

import os
import re
import select
import socket
import struct
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from benchmark.core.errors import UserError
from lab_agent.config.schema import AndroidConfig
from lab_agent.deadline import Deadline
from lab_agent.devices.base import STDERR, STDOUT, DeviceError, Output
from lab_agent.devices.remote.shell import TICK, Session

try:
    from adbutils import AdbClient, AdbConnection, AdbError, adb_path
except ValueError:
    # adbutils reads the variable as it is imported.
    raise UserError("ANDROID_ADB_SERVER_PORT is not a port. Set it to one such as 5037.") from None

# Version 2 of adb's shell protocol: packets of a kind and a length.
_HEADER = struct.Struct("<BI")
_STDIN = 0
_EXIT = 3
_END_OF_INPUT = 4
# An older adbd sets no TMPDIR, and mksh then puts here-documents where only root may write.
_SHELL = "shell,v2,raw:export TMPDIR=${TMPDIR:-/data/local/tmp}; exec sh"
# A serial may hold spaces, so the state after it is known by name.
_STATES = (
    "device|offline|unauthorized|authorizing|connecting|no permissions"
    "|bootloader|recovery|rescue|sideload|detached"
)
_LISTED = re.compile(rf"(?P<serial>.*?\S) +(?P<state>{_STATES})(?: |$)")
_USUAL_ADDRESS = ("127.0.0.1", 5037)


@dataclass(frozen=True)
class Attached:
    """`connection` changes each time that a phone is plugged in or restarts."""

    serial: str
    state: str
    connection: str


def read_listing(text: str) -> list[Attached]:
    """The phones in what `adb devices -l` prints."""
    phones = []
    for line in text.splitlines():
        listed = _LISTED.match(line)
        if listed:
            _, _, transport_id = line.partition("transport_id:")
            phones.append(Attached(listed["serial"], listed["state"], transport_id.strip()))
    return phones


@contextmanager
def passing_server(config: AndroidConfig, deadline: Deadline) -> Iterator[AndroidConfig]:
    """For one look at the phones. Where the lab would start a server, this starts one and ends it.

    It has a port of its own, so that nobody else comes to depend on it meanwhile.
    """
    if _server_address(config) != _USUAL_ADDRESS or _answers(_USUAL_ADDRESS):
        yield config
        return
    with socket.create_server(("127.0.0.1", 0)) as reserved:
        address = reserved.getsockname()
    try:
        argv = [adb_path(), "-L", f"tcp:localhost:{address[1]}", "server", "nodaemon"]
        server = subprocess.Popen(argv, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    except (AdbError, OSError, RuntimeError) as error:
        raise DeviceError("adb cannot be started. Install Android's platform tools.") from error
    try:
        while not _answers(address):
            if server.poll() is not None:
                raise DeviceError("adb's server does not start. To see why, run: adb start-server")
            deadline.sleep(TICK)
        yield config.model_copy(update={"adb_port": address[1]})
    finally:
        server.kill()
        server.wait()


def _server_address(config: AndroidConfig) -> tuple[str, int]:
    usual_host, usual_port = _USUAL_ADDRESS
    host = config.adb_host or os.environ.get("ANDROID_ADB_SERVER_HOST") or usual_host
    port = str(config.adb_port or os.environ.get("ANDROID_ADB_SERVER_PORT") or usual_port)
    if not (port.isdecimal() and 0 < int(port) < 2**16):
        raise UserError(
            f'ANDROID_ADB_SERVER_PORT is "{port}", which is not a port. Set it to one such as 5037.'
        )
    return host, int(port)


def _answers(address: tuple[str, int]) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(address) == 0


class AdbServer:
    def __init__(self, config: AndroidConfig) -> None:
        self._address = _server_address(config)
        self._client = AdbClient(*self._address)

    def attached(self, deadline: Deadline) -> list[Attached]:
        return read_listing(self.ask("host:devices-l", deadline))

    def ask(self, request: str, deadline: Deadline) -> str:
        connection = self.open([request], deadline)
        with connection.conn, _translated():
            return str(connection.read_string_block())

    def open(self, requests: list[str], deadline: Deadline) -> AdbConnection:
        """A connection on which the server has granted these requests."""
        connection = self._connect(deadline)
        try:
            with _translated():
                connection.conn.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                for request in requests:
                    connection.send_command(request)
                    while not _ready(connection.conn, select.POLLIN):
                        deadline.remaining()
                    connection.check_okay()
        except BaseException:
            connection.conn.close()
            raise
        return connection

    def _connect(self, deadline: Deadline) -> AdbConnection:
        host, port = self._address
        timeout = min(5, deadline.remaining())
        try:
            # Where no server answers, adbutils starts one on adb's usual port, whichever was asked
            # for.
            if self._address != _USUAL_ADDRESS:
                socket.create_connection(self._address, timeout).close()
            return self._client.make_connection(timeout)
        except Exception as error:
            # adbutils lets out whatever starting a missing or broken adb raises.
            raise DeviceError(
                f"No adb server answers at {host}:{port}. "
                "Install Android's platform tools and run: "
                f"adb -P {port} start-server"
            ) from error


class AdbSession(Session):
    def __init__(self, server: AdbServer, serial: str, deadline: Deadline) -> None:
        connection = server.open([f"host:transport:{serial}", _SHELL], deadline)
        self._socket: socket.socket = connection.conn
        self._socket.setblocking(False)
        self._received = bytearray()

    def send(self, data: bytes, deadline: Deadline) -> None:
        self._send(_STDIN, data, deadline)

    def end_input(self, deadline: Deadline) -> None:
        self._send(_END_OF_INPUT, b"", deadline)

    def receive(self, output: Output) -> bool:
        if not _ready(self._socket, select.POLLIN):
            return True
        with _translated():
            data = self._socket.recv(2**18)
            if not data:
                raise EOFError
        self._received += data
        while len(self._received) >= _HEADER.size:
            kind, length = _HEADER.unpack_from(self._received)
            end = _HEADER.size + length
            if len(self._received) < end:
                break
            payload = bytes(self._received[_HEADER.size : end])
            del self._received[:end]
            if kind == _EXIT:
                return False
            if kind in (STDOUT, STDERR):
                output(kind, payload)
        return True

    def close(self) -> None:
        self._socket.close()

    def _send(self, kind: int, data: bytes, deadline: Deadline) -> None:
        rest = memoryview(_HEADER.pack(kind, len(data)) + data)
        while rest:
            deadline.remaining()
            if _ready(self._socket, select.POLLOUT):
                with _translated():
                    sent = self._socket.send(rest)
                rest = rest[sent:]


def _ready(connection: socket.socket, event: int) -> bool:
    poll = select.poll()
    poll.register(connection, event)
    return bool(poll.poll(TICK * 1000))


@contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except (AdbError, OSError, EOFError, ValueError) as error:
        lines = str(error).splitlines()
        cause = f" ({lines[0]})" if lines else ""
        raise DeviceError(f"adb lost the phone{cause}. Check its cable and its power.") from None
