"""`ailab doctor`."""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack
from datetime import UTC, datetime
from importlib.util import find_spec
from pathlib import Path
from typing import Literal, NamedTuple

import click

from ailab.cli.display.output import json_option, show_json, show_table
from ailab.cli.options.shared import config_option
from ailab.client.credentials import DEFAULT_SERVER
from ailab.client.remote import Client
from ailab.home import home, token_file
from benchmark.core.device import DeviceInfo
from benchmark.core.errors import AilabError
from benchmark.core.units import format_quantity
from lab_agent.config.files import load_config
from lab_agent.config.platforms import PLATFORMS
from lab_agent.config.schema import RackConfig
from lab_agent.deadline import Deadline
from lab_agent.devices import open_platform
from lab_agent.service.server_api import Unreachable

# The module that each built-in runner needs, and what installs it.
_RUNTIMES = {
    ".onnx": ("onnxruntime", "onnxruntime"),
    ".tflite": ("ai_edge_litert", "'ailab[litert]'"),
    ".prototxt": ("cv2", "'ailab[caffe]'"),
    ".pte": ("executorch", "'ailab[executorch]'"),
}
_LEAST_SPACE = 10**9


class Check(NamedTuple):
    """`missing` is something that not every lab needs; `error` is something that this one does."""

    name: str
    state: Literal["ok", "missing", "error"]
    detail: str


@click.command()
@click.option(
    "--platform",
    "platforms",
    multiple=True,
    type=click.Choice(list(PLATFORMS)),
    help="Look only at this one.",
)
@config_option
@json_option
def doctor(platforms: tuple[str, ...], config: Path | None, as_json: bool) -> int:
    """Check the server, the token, the runtimes, and the devices that an agent here would see.

    Ends with 3 if something that was asked for or configured does not work.
    """
    rack = load_config(config) if config else RackConfig()
    needed = platforms or [*rack.platforms, *(["ssh"] if rack.boards else [])]
    checks = [_home(), *_server(), *_runtimes()]
    for name in platforms or PLATFORMS:
        checks += _devices(name, rack, needed=name in needed)
    if as_json:
        show_json({"checks": [check._asdict() for check in checks]})
    else:
        show_table(["Check", "State", "Detail"], checks)
    return 3 if any(check.state == "error" for check in checks) else 0


def _home() -> Check:
    free = shutil.disk_usage(home()).free
    return Check(
        "home",
        "ok" if free > _LEAST_SPACE else "error",
        f"{home()}, {format_quantity(free, 'B')} free",
    )


def _server() -> Iterator[Check]:
    client = Client()
    try:
        identity, devices = client.whoami(), client.devices()
    except AilabError as error:
        # With no server named and none ever started here, this may be a machine for local runs only.
        unused = client.server == DEFAULT_SERVER and not token_file("user").exists()
        yield Check(
            "server",
            "missing" if unused and isinstance(error, Unreachable) else "error",
            str(error),
        )
        return
    online = sum(device.status in ("idle", "busy") for device in devices)
    yield Check("server", "ok", f"{client.server}, {online} of {len(devices)} devices online")
    if identity.name:
        yield Check("token", "ok", f"{identity.name}, role {identity.role}")
    else:
        yield Check("token", "missing", "Reading works, but submitting needs AILAB_TOKEN.")
    if (skew := abs((identity.time - datetime.now(UTC)).total_seconds())) > 60:
        yield Check(
            "clock",
            "missing",
            f"{skew:.0f} s from the server's. Jobs do not mind, but logs will confuse.",
        )


def _runtimes() -> Iterator[Check]:
    for suffix, (module, source) in _RUNTIMES.items():
        found = find_spec(module)
        yield Check(
            f"{suffix} models",
            "ok" if found else "missing",
            module if found else f"Run: pip install {source}",
        )


def _devices(platform: str, rack: RackConfig, needed: bool) -> list[Check]:
    lacking: Literal["missing", "error"] = "error" if needed else "missing"
    try:
        infos = _survey(platform, rack)
    except AilabError as error:
        return [Check(platform, lacking, str(error))]
    return [
        Check(
            platform,
            "ok" if info.state == "ready" else "error",
            f"{info.kind} ({info.hash}) is {info.state}. {info.advice}".strip(),
        )
        for info in infos
    ] or [Check(platform, lacking, "No device is attached or configured.")]


def _survey(platform: str, rack: RackConfig) -> list[DeviceInfo]:
    deadline = Deadline(30)
    with ExitStack() as started:
        if platform == "android":
            # Other commands should not wait for adb's library to load.
            from lab_agent.devices.android.adb import passing_server

            android = started.enter_context(passing_server(rack.android, deadline))
            rack = rack.model_copy(update={"android": android})
        return [device.info for device in open_platform(platform, rack, home()).survey(deadline)]
