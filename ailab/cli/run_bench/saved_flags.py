"""Reads the flags that FAI-PEP keeps in files: its config files, and a spec's `default_args`."""

import json
from pathlib import Path

from pydantic import JsonValue

from ailab.cli.run_bench.schema import SHORT_FLAGS, Flags
from ailab.planning.documents import read_document
from ailab.planning.targets import SPEC_SUFFIXES, blaming
from benchmark.core.errors import UserError

# The other switches say what a run is to do, and count only on the command line.
_SAVED_SWITCHES = ("debug", "async_submit", "host_commands", "unconfined", "share_home")
_NAMES_OF_SHORT_FLAGS = {short: name for name, short in SHORT_FLAGS.items()}


def saved_flags(typed: Flags) -> dict[str, object]:
    """By their fields' names. The spec's own count over those of the config files."""
    folder = typed.config_dir.expanduser()
    paths = [folder / "config_overrides.txt"]
    if not typed.reset_options:
        paths.insert(0, folder / "config.txt")
    saved: dict[str, object] = {}
    for path in paths:
        if path.is_file():
            with blaming(path):
                saved |= _by_field(read_json(path))
    spec = typed.benchmark_file
    if spec and spec.suffix.lower() in SPEC_SUFFIXES and spec.is_file():
        with blaming(spec):
            document = read_document(spec, [])
            if isinstance(document, dict):
                saved |= _by_field(document.get("default_args", {}))
    return saved


def read_json(path: Path) -> JsonValue:
    """FAI-PEP's own files are JSON, whatever their names end in."""
    try:
        document: JsonValue = json.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise UserError(f"cannot be read: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise UserError(f"is not valid JSON in UTF-8: {error}.") from None
    return document


def _by_field(saved: JsonValue) -> dict[str, object]:
    if not isinstance(saved, dict):
        raise UserError('should map flags to their values, as in {"--platform": "android"}.')
    fields: dict[str, object] = {}
    for flag, value in saved.items():
        name = _NAMES_OF_SHORT_FLAGS.get(flag, flag.lstrip("-"))
        is_empty = value in (None, "")
        if name in _SAVED_SWITCHES:
            # A switch that is on is saved with no value.
            fields[name] = True if is_empty else value
        elif _takes_value(name) and not is_empty:
            fields[name] = json.dumps(value) if isinstance(value, dict) else value
    return fields


def _takes_value(name: str) -> bool:
    return name in Flags.model_fields and Flags.model_fields[name].annotation is not bool
