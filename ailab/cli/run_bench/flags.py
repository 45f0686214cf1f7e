"""The flags of FAI-PEP's run_bench.py, and the files in which it saves them."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import click
from pydantic import BeforeValidator, ConfigDict, Field, Json, JsonValue, ValidationError

from ailab.planning.documents import read_document
from ailab.planning.targets import SPEC_SUFFIXES, blaming
from benchmark.core.errors import UserError, did_you_mean, explain
from benchmark.core.fields import Label, Message
from benchmark.core.spec.node import Seconds, Timeout
from benchmark.faipep.info import DEFAULT_JOB_QUEUE, Info, StringMap, listed

Listed = Annotated[list[Label], BeforeValidator(listed)]
_SHORT = {"benchmark_file": "-b", "devices": "-d", "platform": "-p"}


class Flags(Message):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    remote: bool = Field(
        False, description="Submit to the server. By default the benchmark runs here."
    )
    lab: bool = Field(False, description="Serve this machine's devices, as `ailab agent` does.")
    server_addr: str | None = Field(
        None, description="Default: AILAB_SERVER, else http://127.0.0.1:8000."
    )
    remote_access_token: str | None = Field(
        None, description="Default: AILAB_TOKEN, ~/.netrc, or this home's token."
    )
    remote_reporter: str | None = Field(
        None, description="URL|CATEGORY. A run here stores its results there."
    )
    job_queue: Label = Field(
        DEFAULT_JOB_QUEUE, description="aibench_interactive is ailab's default queue."
    )
    platform: Label | None = Field(None, description="android, host, ios or ssh. Default: android.")
    devices: Listed = Field([], description="Kinds, abbreviations or hashes, with commas between.")
    hashes: Listed = Field([], description="These devices only.")
    devices_config: Path | None = Field(
        None, description="A JSON file of kinds and their abbreviations."
    )
    config_dir: Path = Field(
        Path("~/.aibench/git"), description="Where config.txt is read from. It is never written."
    )
    reset_options: bool = Field(False, description="Do not read config.txt.")

    benchmark_file: Path | None = Field(None, description="A spec or a suite.")
    pre_built_binary: Path | None = Field(
        None, description="The program. Without it, one is built from --repo_dir."
    )
    custom_binary: Path | None = Field(None, description="The same as --pre_built_binary.")
    repo_dir: Path | None = Field(None, description="The git repository to build.")
    frameworks_dir: Path | None = Field(None, description="Holds FRAMEWORK/PLATFORM/build.sh.")
    framework: Label | None = Field(None, description="Default: the model's own.")
    commit: Label | None = Field(None, description="The commit to build. Default: HEAD.")
    info: Json[Info] | None = Field(
        None, description="JSON: the programs of a treatment, and of a control."
    )
    string_map: Json[StringMap] | None = Field(None, description="JSON: values of placeholders.")
    env: str = Field("", description='"NAME=VALUE ..." for every test.')
    shared_libs: Listed = Field([], description="Libraries to put beside the program.")
    root_model_dir: Path | None = Field(
        None, description="The folder that // stands for in locations."
    )
    timeout: Timeout | None = Field(
        None, description="Seconds for each command, where the spec gives none."
    )
    cooldown: Seconds | None = Field(
        None, description="Seconds after each test, where the spec gives none."
    )
    user_identifier: Label | None = Field(
        None, description="Names the submission. Default: a random number."
    )
    async_submit: bool = Field(False, description="Submit, print the Result URL and leave.")
    debug: bool = Field(False, description="Print the programs' output.")
    log_output_dir: Path | None = Field(None, description="Save each job's log here.")
    local_reporter: Path | None = Field(
        None, description="Keep a run's results here, for `ailab import`."
    )
    profile: str | None = Field(None, description="Store hardware counters with each test.")

    list_devices: bool = Field(False, description="Print the devices of the queue.")
    list_job_queues: bool = Field(False, description="Print the queues.")
    query_num_devices: Label | None = Field(
        None, description="Print how many devices of a kind are online."
    )
    fetch_status: bool = Field(
        False, description="Print the states of --user_identifier's jobs, as JSON."
    )
    fetch_result: bool = Field(False, description="Print the records of its jobs, as JSON.")
    kill: bool = Field(False, description="Cancel its jobs.")

    claimer_id: Label | None = Field(None, description="The lab's name. Default: this machine's.")
    platform_sig: Label | None = Field(None, description="The kind of the host.")
    android_dir: Label | None = Field(
        None, description="Where on a phone the lab makes its folder."
    )
    hash_platform_mapping: Path | None = Field(
        None, description="A JSON file that gives hashes their kinds."
    )
    monsoon_map: Json[dict[Label, int]] | None = Field(
        None, description="JSON: each hash's Monsoon serial number."
    )
    status_file: Path | None = Field(
        None, description="The lab drains and stops once this file holds 0."
    )
    host_commands: bool = Field(
        False, description="Let a lab run preprocess and postprocess, and download URLs."
    )
    share_home: bool = Field(
        False, description="Run code on this host although a public server has the same home."
    )
    config: Path | None = Field(None, description="A lab.toml, for all that has no flag.")


# These ask for what happens anyway.
_ALWAYS_SO = {"screen_reporter": False, "rt_logging": False, "rt_logging_interval": True}
# Whether each takes a value, and what stands in its place.
_UNUSED = {
    "force_submit": (
        False,
        "a job may wait for any kind that a lab has ever reported, and for no other",
    ),
    "user_string": (True, "work is filed under the name of the token"),
    "logger_level": (True, "--debug prints the programs' output"),
    "model_cache": (True, "files are cached in AILAB_HOME"),
    "reboot": (
        False,
        'a device that fails is checked, and restarted if lab.toml gives it a "power_cycle"',
    ),
    "device_monitor_interval": (True, "devices are looked for every second"),
    "device_name_mapping": (True, "results are filed under the device's kind"),
    "usb_hub_device_mapping": (True, 'lab.toml has "charging_on" and "charging_off"'),
}
_OF_THE_JOB = ("timeout", "cooldown", "shared_libs", "root_model_dir")
_OF_AILAB = {
    "with --program,": "with --pre_built_binary, by --repo_dir and --frameworks_dir,",
    "--program": "--pre_built_binary",
    "--root-model-dir": "--root_model_dir",
    "--share-home": "--share_home",
}


def options() -> Iterator[click.Option]:
    """Each is None unless it is given."""
    for name, field in Flags.model_fields.items():
        spellings = [f"--{name}", *filter(None, [_SHORT.get(name)])]
        if name == "profile":
            yield click.Option(
                spellings, is_flag=False, flag_value="", default=None, help=field.description
            )
        else:
            metavar = "PATH" if field.annotation in (Path, Path | None) else None
            yield click.Option(
                spellings,
                is_flag=field.annotation is bool,
                default=None,
                metavar=metavar,
                help=field.description,
            )
    for name, takes_value in (
        _ALWAYS_SO | {name: about[0] for name, about in _UNUSED.items()}
    ).items():
        yield click.Option([f"--{name}"], is_flag=not takes_value, default=None, hidden=True)


def read_flags(options: Mapping[str, object], unknown: list[str], notes: list[str]) -> Flags:
    """The command line, over the spec's `default_args`, over the saved files. Adds to `notes` what has no effect."""
    typed = {name: value for name, value in options.items() if value not in (None, False)}
    first = _validated(typed)
    folder = first.config_dir.expanduser()
    saved: dict[str, object] = {}
    for name in (
        ["config_overrides.txt"] if first.reset_options else ["config.txt", "config_overrides.txt"]
    ):
        if (folder / name).is_file():
            with blaming(folder / name):
                saved |= _named(read_json(folder / name))
    spec = first.benchmark_file
    if spec and spec.suffix.lower() in SPEC_SUFFIXES and spec.is_file():
        with blaming(spec):
            document = read_document(spec, [])
            saved |= _named(document.get("default_args", {}) if isinstance(document, dict) else {})

    notes += [f"--{name} is not used: {_UNUSED[name][1]}." for name in typed if name in _UNUSED]
    for flag in (word.partition("=")[0] for word in unknown if word.startswith("-")):
        notes.append(
            f"{flag} is not a flag here, and is ignored.{did_you_mean(flag, [f'--{n}' for n in options])}"
        )
    if first.lab:
        notes += [
            f"--{name} is not used by a lab: give it when submitting."
            for name in _OF_THE_JOB
            if name in typed
        ]
    # A program that is named on the command line replaces one that was saved.
    if typed.keys() & {"pre_built_binary", "custom_binary", "info"}:
        saved = {
            name: value
            for name, value in saved.items()
            if name not in ("pre_built_binary", "custom_binary")
        }
    return _validated(saved | typed)


@contextmanager
def in_its_words() -> Iterator[None]:
    """Errors name the flags of this command, and not those of `ailab`."""
    try:
        yield
    except UserError as error:
        message = re.sub(r"--set (\S+)=\.\.\.", r"""--string_map '{"\1": "..."}'""", str(error))
        for ours, its in _OF_AILAB.items():
            message = message.replace(ours, its)
        raise UserError(message) from None


def read_json(path: Path) -> JsonValue:
    """FAI-PEP's own files are JSON, whatever their names end in."""
    try:
        document: JsonValue = json.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise UserError(f"cannot be read: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise UserError(f"is not valid JSON in UTF-8: {error}.") from None
    return document


def _named(saved: JsonValue) -> dict[str, object]:
    """Saved flags by their fields' names. What a run is to do, and in which mode, is said only on the command line."""
    if not isinstance(saved, dict):
        raise UserError('should map flags to their values, as in {"--platform": "android"}.')
    named: dict[str, object] = {}
    for flag, value in saved.items():
        name = next((name for name, short in _SHORT.items() if short == flag), flag.lstrip("-"))
        if name in ("debug", "async_submit", "host_commands", "share_home"):
            named[name] = value in (None, "") or value
        elif (
            name in Flags.model_fields
            and Flags.model_fields[name].annotation is not bool
            and value not in (None, "")
        ):
            named[name] = json.dumps(value) if isinstance(value, dict) else value
    return named


def _validated(values: Mapping[str, object]) -> Flags:
    try:
        return Flags.model_validate(values)
    except ValidationError as error:
        raise UserError(f"--{explain(error, most=1)}") from None
