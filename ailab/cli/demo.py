"""`ailab demo`."""

import os
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import sysconfig
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import click
from click.core import ParameterSource

from ailab.cli.display.conclusion import conclude
from ailab.cli.display.output import say
from ailab.cli.options.bind import bind_option, host_and_port, local_url, reserve
from ailab.cli.options.destination import Destination
from ailab.cli.options.reports import json_option
from ailab.client.credentials import DEFAULT_SERVER
from ailab.client.remote import Client
from ailab.examples import onnx_model
from ailab.home import home, token_file
from ailab.planning.comparisons import plan_comparison
from ailab.planning.plans import Work, plan
from benchmark.core.errors import AilabError, LabError, UserError
from benchmark.core.protocol.client_messages import SubmissionView
from benchmark.core.results.batch import Revision
from lab_agent.config.schema import RackConfig
from lab_agent.devices.host.confinement.choice import CannotConfine, find_confinement
from lab_agent.launch.diagnosis import last_lines

_AGENT = "demo"
_START_SECONDS = 40
# With --exit, what is not done by then is cancelled.
_EXIT_SECONDS = 38


@click.command()
@bind_option
@click.option(
    "--exit", "leave", is_flag=True, help="Stop the server and the agent once the results are in."
)
@json_option
@click.pass_context
def demo(context: click.Context, bind: tuple[str, int], leave: bool, as_json: bool) -> int:
    """Start a server and an agent on this machine, and benchmark ShuffleNet through them."""
    give_up = time.monotonic() + _EXIT_SECONDS
    host, port = bind
    any_port = context.get_parameter_source("bind") == ParameterSource.DEFAULT
    with _reserve(host, port, any_port) as listener:
        url = local_url(listener)
        address = host_and_port(host, listener.getsockname()[1])
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)

    say(f"Starting a server at {url} and an agent for this host. Data and logs: {home()}")
    with _server(address, url) as server, _agent(url):
        client = _client(url)
        destination = Destination(devices=_own_devices(client) or ["host"])
        say(
            "The model is ShuffleNet's real architecture with constant weights: "
            "good for timing, not for accuracy."
        )
        report = destination.run(plan(onnx_model("shufflenet")), Revision(), client)
        status = conclude(report, as_json)

        say("\nSo that every page has something to show, two more models and a comparison follow.")
        submissions = []
        for work in _more_work():
            submissions.append(client.submit(work, devices=destination.devices, priority=-1))
        if leave:
            _finish_by(give_up, client, submissions)
        else:
            _stay_up(server, url)
    say(
        "The lab has stopped, and keeps its results. "
        f"To see them again: {_command()} serve --bind {address}"
    )
    return status


@contextmanager
def _server(address: str, url: str) -> Iterator[subprocess.Popen[bytes]]:
    with _started("server", ["serve", "--bind", address], url) as server:
        _await("server", server, lambda: _client(url).whoami())
        yield server


@contextmanager
def _agent(url: str) -> Iterator[None]:
    arguments = ["agent", "--name", _AGENT, "--platform", "host"]
    try:
        find_confinement(home(), RackConfig())
    except CannotConfine:
        # Only those who are given one of the demo's tokens can send it a job.
        say("Note: Nothing on this machine can confine jobs, so the demo runs them unconfined.")
        arguments += ["--unconfined", "--share-home"]
    with _started("agent", arguments, url) as agent:
        _await("agent", agent, partial(_own_devices, _client(url)))
        yield


def _client(url: str) -> Client:
    return Client(url, token_file("user").read_text())


def _own_devices(client: Client) -> list[str]:
    hashes = []
    for device in client.devices():
        if device.agent == _AGENT and device.status == "idle":
            hashes.append(device.hash)
    return hashes


def _stay_up(server: subprocess.Popen[bytes], url: str) -> None:
    example = f"{_command()} run MODEL.onnx"
    if url != DEFAULT_SERVER:
        example = f"AILAB_SERVER={url} {example}"
    say(
        "The lab stays up until Ctrl-C. "
        "Open the Result URL, or try your own model in another terminal:"
    )
    say(f"  {example}")
    with suppress(KeyboardInterrupt):
        server.wait()


def _command() -> str:
    """`make demo` starts this from an environment that is not on the PATH."""
    if shutil.which("ailab"):
        return "ailab"
    script = Path(sysconfig.get_path("scripts"), "ailab")
    return shlex.quote(str(script))


def _more_work() -> list[Work]:
    """SqueezeNet, Inception, and SqueezeNet on one thread against two."""
    squeezenet = onnx_model("squeezenet")
    brief = {"iter": 10, "warmup": 2}
    return [
        plan(squeezenet),
        plan(onnx_model("inception_v1"), settings=brief),
        plan_comparison(
            squeezenet,
            settings=brief,
            control_settings={"threads": 2},
            treatment_settings={"threads": 1},
            max_pairs=10,
        ),
    ]


def _finish_by(deadline: float, client: Client, submissions: list[SubmissionView]) -> None:
    for submission in submissions:
        while time.monotonic() < deadline and not client.job(submission.jobs[0].id).status.is_final:
            time.sleep(0.5)
        client.cancel(submission.user_identifier)


def _reserve(host: str, port: int, any_port: bool) -> socket.socket:
    try:
        return reserve(host, port)
    except UserError:
        if not any_port:
            raise
        return reserve(host, 0)


def _log_of(name: str) -> Path:
    return home() / f"demo-{name}.log"


@contextmanager
def _started(name: str, arguments: list[str], url: str) -> Iterator[subprocess.Popen[bytes]]:
    env = dict(os.environ, AILAB_SERVER=url)
    env.pop("AILAB_TOKEN", None)
    with _log_of(name).open("wb") as log:
        # In a session of its own, so that Ctrl-C reaches only the demo, which stops the agent
        # before the server.
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "ailab", *arguments],
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    # Ends it if the demo dies without a word, as when its terminal is closed. The server
    # stays a little longer, to hear the agent's last report.
    ending = 'sleep 3; kill "$0"' if name == "server" else 'kill "$0"; sleep 1; kill "$0"'
    on_death = ["sh", "-c", f"read _ || {{ {ending}; }}", str(process.pid)]
    quiet = subprocess.DEVNULL
    guard = subprocess.Popen(
        on_death, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, start_new_session=True
    )
    try:
        yield process
    finally:
        # An agent lets its job finish at the first signal, and ends it at the second.
        for stop, seconds in ((process.terminate, 1), (process.terminate, 12), (process.kill, 5)):
            stop()
            with suppress(subprocess.TimeoutExpired):
                process.wait(seconds)
        guard.communicate(b"\n")


def _await(name: str, process: subprocess.Popen[bytes], is_ready: Callable[[], object]) -> None:
    give_up = time.monotonic() + _START_SECONDS
    while process.poll() is None and time.monotonic() < give_up:
        with suppress(AilabError, FileNotFoundError):
            if is_ready():
                return
        time.sleep(0.05)
    log = _log_of(name).read_text(errors="replace")
    raise LabError(f"The {name} did not start.{last_lines(log)}")
