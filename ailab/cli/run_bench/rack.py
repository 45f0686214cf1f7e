"""This machine's devices, as run_bench's flags describe them."""

import os
import signal
import threading
import time
from contextlib import suppress
from pathlib import Path

from pydantic import TypeAdapter

from ailab.cli.display.output import say
from ailab.cli.run_bench.saved_flags import read_json
from ailab.cli.run_bench.schema import Flags
from ailab.home import home
from ailab.planning.targets import blaming
from benchmark.core.errors import AilabError, UserError
from benchmark.core.fields import Label
from benchmark.faipep.info import queue_named
from lab_agent.config.files import load_config
from lab_agent.config.platforms import PLATFORMS
from lab_agent.config.schema import RackConfig
from lab_agent.deadline import Deadline
from lab_agent.devices import open_platform


def rack_config(flags: Flags) -> RackConfig:
    """The flags, laid over lab.toml."""
    written = load_config(flags.config) if flags.config else RackConfig()
    rack = written.model_dump(exclude_unset=True)
    given = {
        "name": flags.claimer_id,
        "only": flags.hashes or flags.devices,
        "host_commands": flags.host_commands,
    }
    rack |= {name: value for name, value in given.items() if value}
    if "job_queue" in flags.model_fields_set:
        rack["queue"] = queue_named(flags.job_queue)
    if flags.platform_sig:
        rack.setdefault("host", {})["kind"] = flags.platform_sig
    if flags.android_dir:
        rack.setdefault("android", {})["folder"] = flags.android_dir
    devices = rack.setdefault("devices", {})
    if flags.hash_platform_mapping:
        for serial, kind in _read_kinds(flags.hash_platform_mapping).items():
            devices.setdefault(serial, {})["kind"] = kind
    for serial, monsoon in (flags.monsoon_map or {}).items():
        device = devices.setdefault(serial, {})
        device.setdefault("monsoon", {})["serial"] = monsoon
    return RackConfig.model_validate(rack)


def _read_kinds(path: Path) -> dict[str, str]:
    with blaming(path):
        return TypeAdapter(dict[Label, Label]).validate_python(read_json(path))


def platform_of(name: str) -> str:
    """What follows the platform, as in android/interpreter, only chooses a build script."""
    for platform in PLATFORMS:
        if name.startswith(platform):
            return platform
    raise UserError(f'--platform "{name}" should begin with one of: {", ".join(PLATFORMS)}.')


def platform_at_hand(rack: RackConfig) -> str:
    """For a run here that names no platform."""
    with suppress(AilabError):
        if open_platform("android", rack, home()).discover(Deadline(10)):
            return "android"
    say(
        "Note: No phone is attached, so this runs on the host. "
        "--platform android would make that an error."
    )
    return "host"


def drain_when_told(status_file: Path) -> None:
    """Once the file holds 0, stop the lab as SIGTERM does."""

    def watch() -> None:
        while True:
            time.sleep(1)
            with suppress(OSError):
                if status_file.read_text(encoding="utf-8-sig", errors="replace").strip() == "0":
                    os.kill(os.getpid(), signal.SIGTERM)
                    return

    threading.Thread(target=watch, name="status file", daemon=True).start()
