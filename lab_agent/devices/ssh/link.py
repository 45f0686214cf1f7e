"""One ssh connection to a board, with total deadlines where paramiko would wait for ever."""

import logging
import os
import select
import signal
import socket
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from shlex import join, quote

import paramiko
from paramiko.hostkeys import InvalidHostKey
from paramiko.ssh_exception import IncompatiblePeer

from benchmark.core.errors import AilabError
from lab_agent.config.schema import Board
from lab_agent.deadline import Deadline
from lab_agent.devices.base import STDERR, STDOUT, DeviceError, Output
from lab_agent.devices.remote.device import NotReady
from lab_agent.devices.remote.shell import TICK, Session
from lab_agent.devices.ssh.route import Route, find_route

# paramiko logs a traceback for every connection that fails. The lab says the cause itself.
logging.getLogger("paramiko").setLevel(logging.CRITICAL)

_FAULTS = (paramiko.SSHException, OSError, EOFError)
_KEEPALIVE_SECONDS = 5
# A call that is stuck this long past its deadline has the connection cut under it.
_STUCK_SECONDS = 1.0


class _UnknownHostKey(Exception):
    """Holds the key's fingerprint."""


class _RefuseUnknown(paramiko.MissingHostKeyPolicy):
    def missing_host_key(
        self, client: paramiko.SSHClient, hostname: str, key: paramiko.PKey
    ) -> None:
        raise _UnknownHostKey(key.fingerprint)


class SshLink:
    def __init__(self, board: Board, deadline: Deadline) -> None:
        self._client = paramiko.SSHClient()
        self.route = find_route(board, deadline)
        self._cut = False
        self._proxy: subprocess.Popen[bytes] | None = None
        self._load_keys(board)
        if self.route.proxy:
            self._socket = self._start_proxy()
        else:
            self._socket = _connect(self.route, deadline)
        try:
            with self.guarded(deadline):
                self._log_in(board)
        except BaseException:
            self.close()
            raise

    @property
    def is_open(self) -> bool:
        transport = self._client.get_transport()
        return bool(transport and transport.is_active() and not self._cut)

    def close(self) -> None:
        self._cut = True
        # This wakes whichever thread waits in paramiko.
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
        self._client.close()
        self._socket.close()
        proxy, self._proxy = self._proxy, None
        if proxy:
            with suppress(OSError):
                os.killpg(proxy.pid, signal.SIGKILL)
            proxy.wait()

    def lost(self) -> DeviceError:
        advice = "Check the board's power and network."
        if self.route.proxy:
            advice = f"Check the board, and the way to it: {self.route.proxy}"
        return DeviceError(f"The ssh connection to {self.route.place} was lost. {advice}")

    def start_shell(self, deadline: Deadline) -> paramiko.Channel:
        with self.guarded(deadline):
            transport = self._client.get_transport()
            if not transport:
                raise EOFError
            channel = transport.open_session()
            channel.exec_command("exec sh")
        return channel

    @contextmanager
    def guarded(self, deadline: Deadline) -> Iterator[None]:
        """Around calls that wait for the board."""
        done = threading.Event()

        def cut_if_stuck() -> None:
            with suppress(AilabError):
                while not done.wait(min(TICK, deadline.remaining())):
                    pass
            if not done.wait(_STUCK_SECONDS):
                self.close()

        threading.Thread(target=cut_if_stuck, daemon=True).start()
        try:
            yield
        except _FAULTS:
            deadline.remaining()
            raise self.lost() from None
        finally:
            done.set()

    def _start_proxy(self) -> socket.socket:
        ours, theirs = socket.socketpair()
        with theirs:
            self._proxy = subprocess.Popen(
                ["sh", "-c", self.route.proxy],
                stdin=theirs.fileno(),
                stdout=theirs.fileno(),
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
        return ours

    def _load_keys(self, board: Board) -> None:
        self._client.set_missing_host_key_policy(_RefuseUnknown())
        if board.key and not board.key.is_file():
            raise NotReady(
                "unauthorized", f'Its key {board.key} is not a file. Correct "key" in lab.toml.'
            )
        for known_hosts in self.route.known_hosts:
            try:
                with suppress(FileNotFoundError):
                    self._client.load_system_host_keys(str(known_hosts))
            except (OSError, ValueError, InvalidHostKey):
                raise NotReady(
                    "unauthorized",
                    (
                        f"{known_hosts} cannot be read as plain host keys. "
                        'Name another file as "known_hosts" in lab.toml.'
                    ),
                ) from None

    def _log_in(self, board: Board) -> None:
        route = self.route
        file = quote(str(route.known_hosts[0]))
        try:
            # With a socket, the name only finds the host key, and the usual port leaves it as it
            # is.
            self._client.connect(
                route.known_as,
                username=route.user,
                key_filename=[str(key) for key in route.keys],  # type: ignore[arg-type]
                look_for_keys=not route.keys,
                sock=self._socket,
            )
        except _UnknownHostKey as unknown:
            adding = f"ssh-keyscan -p {route.port} {quote(route.host)} >> {file}"
            if route.proxy or route.host_key_alias:
                adding = f"ssh -o UserKnownHostsFile={file} {quote(board.address)} true"
            raise NotReady(
                "unauthorized",
                f"Its host key, {unknown}, is not known. If that is the board's, add it: {adding}",
            ) from None
        except paramiko.BadHostKeyException as changed:
            raise NotReady(
                "unauthorized",
                f"Its host key has changed, to {changed.key.fingerprint}. "
                "If the board was installed anew, forget the old one: "
                f"ssh-keygen -f {file} -R {quote(route.known_as)}",
            ) from None
        except IncompatiblePeer as error:
            raise NotReady(
                "unauthorized",
                (
                    f"{error}. Update the board's ssh server, or let it use more algorithms. "
                    "SHA-1 is not enough."
                ),
            ) from None
        except (paramiko.SSHException, ValueError) as error:
            # paramiko also calls it a failed login when the connection is cut in the middle of one.
            was_refused = self.is_open or isinstance(error, paramiko.AuthenticationException)
            if self._cut or not was_refused:
                raise EOFError from None
            raise NotReady(
                "unauthorized",
                "It refused the login. The lab needs a key that has no passphrase or is in "
                f"ssh-agent. Put it on the board: {_copy_id_command(board, route.port)}",
            ) from None
        transport = self._client.get_transport()
        if transport:
            transport.set_keepalive(_KEEPALIVE_SECONDS)


def _copy_id_command(board: Board, port: int) -> str:
    argv = ["ssh-copy-id"]
    if board.key:
        argv += ["-i", str(board.key)]
    login = board.address
    if board.user:
        login = f"{board.user}@{login}"
    return join([*argv, "-p", str(port), login])


def _connect(route: Route, deadline: Deadline) -> socket.socket:
    try:
        connection = socket.create_connection((route.host, route.port), deadline.remaining())
    except (OSError, UnicodeError) as error:
        cause = getattr(error, "strerror", None) or error
        advice = "Check its power and its address."
        raise DeviceError(f"{route.place} cannot be reached: {cause}. {advice}") from None
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    if hasattr(socket, "TCP_USER_TIMEOUT"):
        # Without it, Linux takes a quarter of an hour to give up on a board that has lost its
        # power.
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, 60_000)
    return connection


class SshSession(Session):
    def __init__(self, link: SshLink, deadline: Deadline) -> None:
        self._link = link
        self._channel = link.start_shell(deadline)
        self._poll = select.poll()
        self._poll.register(self._channel, select.POLLIN)

    def send(self, data: bytes, deadline: Deadline) -> None:
        with self._link.guarded(deadline):
            self._channel.sendall(data)
        deadline.remaining()

    def end_input(self, deadline: Deadline) -> None:
        with self._link.guarded(deadline):
            self._channel.shutdown_write()

    def receive(self, output: Output) -> bool:
        channel = self._channel
        self._poll.poll(TICK * 1000)
        # Read first, since the last bytes may arrive between the two.
        ended = channel.eof_received or channel.closed
        for stream, ready, read in (
            (STDOUT, channel.recv_ready, channel.recv),
            (STDERR, channel.recv_stderr_ready, channel.recv_stderr),
        ):
            if ready():
                try:
                    data = read(2**18)
                except _FAULTS:
                    raise self._link.lost() from None
                output(stream, data)
                ended = False
        if ended and not self._link.is_open:
            raise self._link.lost()
        return not ended

    def close(self) -> None:
        with suppress(AilabError), self._link.guarded(Deadline(_STUCK_SECONDS)):
            self._channel.close()
