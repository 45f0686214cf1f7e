"""`ailab demo`."""

import os
import shlex
import shutil
import signal
import subprocess
import sys
import sysconfig
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import click
from click.core import ParameterSource

from ailab.cli.display.conclusion import conclude
from ailab.cli.display.output import json_option, say
from ailab.cli.options.destination import Destination
from ailab.cli.options.shared import bind_option
from ailab.cli.serve import local_url, reserve
from ailab.client.credentials import DEFAULT_SERVER
from ailab.client.remote import Client
from ailab.examples import onnx_model
from ailab.home import home, token_file
from ailab.planning.comparisons import plan_comparison
from ailab.planning.plans import Work, plan
from benchmark.core.errors import AilabError, LabError, UserError
from benchmark.core.protocol.addresses import is_loopback
from benchmark.core.protocol.client_messages import SubmissionView
from benchmark.core.results.batch import Revision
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
    started, (host, port) = time.monotonic(), bind
    url = _free_address(
        host, port, any_port=context.get_parameter_source("bind") == ParameterSource.DEFAULT
    )
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    with ExitStack() as running:
        say(f"Starting a server at {url} and an agent for this host. Data and logs: {home()}")
        address = f"{f'[{host}]' if ':' in host else host}:{url.rpartition(':')[2]}"
        server = running.enter_context(_started("server", ["serve", "--bind", address], url))
        _await("server", server, lambda: bool(Client(url, token_file("user").read_text()).whoami()))
        client = Client(url, token_file("user").read_text())
        # Whoever opens the demo to other machines has asked for both of its halves in one home.
        shared = (
            ["--share-home"] if not is_loopback(host) or os.environ.get("AILAB_PUBLIC_URL") else []
        )
        agent = running.enter_context(
            _started("agent", ["agent", "--name", _AGENT, "--platform", "host", *shared], url)
        )

        def own_devices() -> list[str]:
            return [
                device.hash
                for device in client.devices()
                if device.agent == _AGENT and device.status == "idle"
            ]

        _await("agent", agent, lambda: bool(own_devices()))
        say(
            "The model is ShuffleNet's real architecture with constant weights: good for timing, not for accuracy."
        )
        destination = Destination(devices=own_devices() or ["host"])
        status = conclude(
            destination.run(plan(onnx_model("shufflenet")), Revision(), client), as_json
        )
        say("\nSo that every page has something to show, two more models and a comparison follow.")
        more = [
            client.submit(work, devices=destination.devices, priority=-1) for work in _more_work()
        ]
        if leave:
            _finish_by(started + _EXIT_SECONDS, client, more)
        else:
            server_setting = "" if url == DEFAULT_SERVER else f"AILAB_SERVER={url} "
            say(
                "The lab stays up until Ctrl-C. Open the Result URL, or try your own model in another terminal:"
            )
            say(f"  {server_setting}{_command()} run MODEL.onnx")
            with suppress(KeyboardInterrupt):
                server.wait()
    say(
        f"The lab has stopped, and keeps its results. To see them again: {_command()} serve --bind {address}"
    )
    return status


def _command() -> str:
    """`make demo` starts this from an environment that is not on the PATH."""
    return (
        "ailab"
        if shutil.which("ailab")
        else shlex.quote(str(Path(sysconfig.get_path("scripts"), "ailab")))
    )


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


def _free_address(host: str, port: int, any_port: bool) -> str:
    try:
        listener = reserve(host, port)
    except UserError:
        if not any_port:
            raise
        listener = reserve(host, 0)
    with listener:
        return local_url(listener)


@contextmanager
def _started(name: str, arguments: list[str], url: str) -> Iterator[subprocess.Popen[bytes]]:
    env = {key: value for key, value in os.environ.items() if key != "AILAB_TOKEN"} | {
        "AILAB_SERVER": url
    }
    with (home() / f"demo-{name}.log").open("wb") as log:
        # In a session of its own, so that Ctrl-C reaches only the demo, which stops the agent before the server.
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "ailab", *arguments],
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    # Ends it if the demo dies without a word, as when its terminal is closed. The server hears the agent out.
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


def _await(name: str, process: subprocess.Popen[bytes], is_ready: Callable[[], bool]) -> None:
    give_up = time.monotonic() + _START_SECONDS
    while process.poll() is None and time.monotonic() < give_up:
        with suppress(AilabError, FileNotFoundError):
            if is_ready():
                return
        time.sleep(0.05)
    raise LabError(
        f"The {name} did not start.{last_lines((home() / f'demo-{name}.log').read_text(errors='replace'))}"
    )
