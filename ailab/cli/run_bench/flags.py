"""Reads run_bench's command line, and words errors in its flags."""

import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import click
from pydantic import ValidationError

from ailab.cli.run_bench.saved_flags import saved_flags
from ailab.cli.run_bench.schema import SHORT_FLAGS, Flags
from benchmark.core.errors import UserError, did_you_mean, explain

# These ask for what happens anyway.
_REDUNDANT = ("screen_reporter", "rt_logging", "rt_logging_interval")
# Each with what stands in its place.
_UNUSED = {
    "force_submit": "a job may wait for any kind that a lab has ever reported, and for no other",
    "user_string": "work is filed under the name of the token",
    "logger_level": "--debug prints the programs' output",
    "model_cache": "files are cached in AILAB_HOME",
    "reboot": (
        'a device that fails is checked, and restarted if lab.toml gives it a "power_cycle"'
    ),
    "device_monitor_interval": "devices are looked for every second",
    "device_name_mapping": "results are filed under the device's kind",
    "usb_hub_device_mapping": 'lab.toml has "charging_on" and "charging_off"',
}
# Those of the flags above that take no value.
_IGNORED_SWITCHES = ("screen_reporter", "rt_logging", "force_submit", "reboot")
_OF_THE_JOB = ("timeout", "cooldown", "shared_libs", "root_model_dir")
_BINARIES = ("pre_built_binary", "custom_binary")
# The words of `ailab` in an error, and what run_bench says in their place.
_REWORDINGS = {
    "with --program,": "with --pre_built_binary, by --repo_dir and --frameworks_dir,",
    "--program": "--pre_built_binary",
    "--root-model-dir": "--root_model_dir",
    "--share-home": "--share_home",
}


def options() -> Iterator[click.Option]:
    """Each is None unless it is given."""
    for name in Flags.model_fields:
        yield _option(name)
    for name in (*_REDUNDANT, *_UNUSED):
        is_flag = name in _IGNORED_SWITCHES
        yield click.Option([f"--{name}"], is_flag=is_flag, default=None, hidden=True)


def read_flags(options: Mapping[str, object], unknown: list[str], notes: list[str]) -> Flags:
    """The command line, over the spec's `default_args`, over the saved files.

    Adds to `notes` what has no effect.
    """
    typed = {name: value for name, value in options.items() if value not in (None, False)}
    saved = saved_flags(_validated(typed))
    notes += _ignored(typed, unknown, known=options)
    # A program that is named on the command line replaces one that was saved.
    if typed.keys() & {*_BINARIES, "info"}:
        for name in _BINARIES:
            saved.pop(name, None)
    return _validated(saved | typed)


@contextmanager
def in_its_words() -> Iterator[None]:
    """Errors name the flags of this command, and not those of `ailab`."""
    try:
        yield
    except UserError as error:
        message = re.sub(r"--set (\S+)=\.\.\.", r"""--string_map '{"\1": "..."}'""", str(error))
        for ours, its in _REWORDINGS.items():
            message = message.replace(ours, its)
        raise UserError(message) from None


def _option(name: str) -> click.Option:
    field = Flags.model_fields[name]
    spellings = [f"--{name}"]
    if name in SHORT_FLAGS:
        spellings.append(SHORT_FLAGS[name])
    if name == "profile":
        # Its value may be left out.
        return click.Option(
            spellings, is_flag=False, flag_value="", default=None, help=field.description
        )
    is_flag = field.annotation is bool
    metavar = "PATH" if field.annotation in (Path, Path | None) else None
    return click.Option(
        spellings, is_flag=is_flag, default=None, metavar=metavar, help=field.description
    )


def _ignored(typed: Collection[str], unknown: list[str], known: Collection[str]) -> Iterator[str]:
    """A note for each flag on the command line that has no effect."""
    for name in typed:
        if name in _UNUSED:
            yield f"--{name} is not used: {_UNUSED[name]}."
    spellings = [f"--{name}" for name in known]
    for word in unknown:
        if word.startswith("-"):
            flag = word.partition("=")[0]
            yield f"{flag} is not a flag here, and is ignored.{did_you_mean(flag, spellings)}"
    if "lab" in typed:
        for name in _OF_THE_JOB:
            if name in typed:
                yield f"--{name} is not used by a lab: give it when submitting."


def _validated(values: Mapping[str, object]) -> Flags:
    try:
        return Flags.model_validate(values)
    except ValidationError as error:
        raise UserError(f"--{explain(error, most=1)}") from None
