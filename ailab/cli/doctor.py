"""`ailab doctor`."""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack
from datetime import UTC, datetime
from importlib.util import find_spec
from pathlib import Path
from typing import Literal, NamedTuple

import click

from ailab.cli.display.layout import show_table
from ailab.cli.display.output import show_json
from ailab.cli.options.devices import config_option
from ailab.cli.options.reports import json_option
from ailab.client.credentials import is_lab_unset
from ailab.client.remote import Client
from ailab.home import home
from benchmark.core.device import DeviceInfo
from benchmark.core.errors import AilabError, LabError
from benchmark.core.units import format_quantity
from lab_agent.config.files import load_config
from lab_agent.config.platforms import PLATFORMS
from lab_agent.config.schema import RackConfig
from lab_agent.deadline import Deadline
from lab_agent.devices import open_platform
from lab_agent.runtimes.catalog import RUNTIMES
from lab_agent.runtimes.installed import installed
from lab_agent.runtimes.store import RuntimeStore
from lab_agent.service.server_api import Unreachable

_NATIVE_RUNTIMES = {".onnx": "onnxruntime", ".tflite": "litert"}
# The module that each of the other built-in runners needs, and what installs it.
_PYTHON_RUNTIMES = {
    ".prototxt": ("cv2", "'ailab[caffe]'"),
    ".pte": ("executorch", "'ailab[executorch]'"),
}
_LEAST_SPACE = 10**9
_MOST_SKEW_SECONDS = 60

State = Literal["ok", "missing", "error"]


class Check(NamedTuple):
    """What is `missing` is not needed by every lab. An `error` is something that this one needs."""

    name: str
    state: State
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
    needed = set(platforms or rack.platforms)
    if rack.boards and not platforms:
        needed.add("ssh")
    checks = [_home(), *_server(), *_runtimes(), _downloaded_runtimes()]
    for name in platforms or PLATFORMS:
        checks += _devices(name, rack, needed=name in needed)
    if as_json:
        show_json({"checks": [check._asdict() for check in checks]})
    else:
        show_table(["Check", "State", "Detail"], checks)
    if any(check.state == "error" for check in checks):
        return LabError.exit_status
    return 0


def _home() -> Check:
    free = shutil.disk_usage(home()).free
    state: State = "ok" if free > _LEAST_SPACE else "error"
    return Check("home", state, f"{home()}, {format_quantity(free, 'B')} free")


def _server() -> Iterator[Check]:
    client = Client()
    try:
        identity = client.whoami()
        devices = client.devices()
    except AilabError as error:
        if isinstance(error, Unreachable) and is_lab_unset(client.server):
            yield Check("server", "missing", str(error))
        else:
            yield Check("server", "error", str(error))
        return
    online = [device for device in devices if device.status in ("idle", "busy")]
    yield Check("server", "ok", f"{client.server}, {len(online)} of {len(devices)} devices online")
    if identity.name:
        yield Check("token", "ok", f"{identity.name}, role {identity.role}")
    else:
        yield Check("token", "missing", "Reading works, but submitting needs AILAB_TOKEN.")
    skew = abs(identity.time - datetime.now(UTC)).total_seconds()
    if skew > _MOST_SKEW_SECONDS:
        detail = f"{skew:.0f} s from the server's. Jobs do not mind, but logs will confuse."
        yield Check("clock", "missing", detail)


def _runtimes() -> Iterator[Check]:
    for suffix, runtime_name in _NATIVE_RUNTIMES.items():
        product = RUNTIMES[runtime_name]
        runtime = installed(runtime_name)
        detail = f"{product.title} {product.default_version}, downloaded at its first use"
        if runtime:
            detail = f"{product.title} {runtime.version}, installed"
        yield Check(f"{suffix} models", "ok", detail)
    for suffix, (module, source) in _PYTHON_RUNTIMES.items():
        name = f"{suffix} models"
        if find_spec(module):
            yield Check(name, "ok", module)
        else:
            yield Check(name, "missing", f"Run: pip install {source}")


def _downloaded_runtimes() -> Check:
    names = [path.name for path in RuntimeStore(home()).archives()]
    if names:
        return Check("runtimes", "ok", f"Downloaded: {', '.join(names)}")
    detail = "Jobs download those for devices. For an offline lab, run: ailab runtimes fetch"
    return Check("runtimes", "missing", detail)


def _devices(platform: str, rack: RackConfig, needed: bool) -> Iterator[Check]:
    lacking: State = "error" if needed else "missing"
    try:
        infos = _survey(platform, rack)
    except AilabError as error:
        yield Check(platform, lacking, str(error))
        return
    if not infos:
        yield Check(platform, lacking, "No device is attached or configured.")
    for info in infos:
        state: State = "ok" if info.state == "ready" else "error"
        detail = f"{info.kind} ({info.hash}) is {info.state}. {info.advice}"
        yield Check(platform, state, detail.strip())


def _survey(platform: str, rack: RackConfig) -> list[DeviceInfo]:
    deadline = Deadline(30)
    with ExitStack() as started:
        if platform == "android":
            # A bad ANDROID_ADB_SERVER_PORT fails this import, which must fail this check alone.
            from lab_agent.devices.android.adb import passing_server

            android = started.enter_context(passing_server(rack.android, deadline))
            rack = rack.model_copy(update={"android": android})
        return [device.info for device in open_platform(platform, rack, home()).survey(deadline)]
