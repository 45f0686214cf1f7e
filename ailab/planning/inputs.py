"""Gives a spec's tests the data that `--input` names."""

import hashlib
import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from benchmark.core.errors import UserError
from benchmark.core.spec.cell import Cell
from benchmark.core.spec.expand import INPUT
from benchmark.core.spec.files import FileEntry
from benchmark.core.spec.sections import Spec

_TENSOR_SUFFIXES = (".npy", ".txt", ".csv", ".tsv", ".bin", ".raw")


def with_inputs(spec: Spec, settings: Mapping[str, str]) -> tuple[Spec, dict[str, str]]:
    """A file joins each test's input_files.

    Its setting keeps its name and hash, which results carry.
    """
    keys = sorted(key for key in settings if key.startswith(INPUT))
    kept = dict(settings)
    if not keys:
        return spec, kept

    files: dict[str, FileEntry] = {}
    for key in keys:
        name = key.removeprefix(INPUT)
        if path := _file(name, settings[key], spec):
            # Each gets a folder of its own, since two inputs' files may have one name.
            filename = f"input-{len(files)}/{path.name}"
            files[name] = FileEntry(filename=filename, location=os.path.abspath(path))
            kept[key] = f"{path.name}#{_short_hash(path)}"

    tests = []
    for test in spec.tests:
        own = dict(test.input_files)
        for key in keys:
            own.pop(key.removeprefix(INPUT), None)
        tests.append(test.model_copy(update={"input_files": own | files}))
    return spec.model_copy(update={"tests": tests}), kept


def _short_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:8]


def _file(name: str, data: str, spec: Spec) -> Path | None:
    """None where the data are values."""
    if not data.strip():
        raise UserError(f"--input {name} is empty. Give a file, or values.")
    path = Path(os.path.expanduser(data))
    suffix = path.suffix.lower()
    if not os.path.isfile(path):
        if suffix in _TENSOR_SUFFIXES:
            raise UserError(f"--input {name}: {path} does not exist.")
        return None
    has_own_program = any(test.own_commands or test.arguments for test in spec.tests)
    if suffix not in _TENSOR_SUFFIXES and not has_own_program:
        cure = (
            "Save what the model takes with numpy.save, "
            "or end the name in .txt for text or .bin for raw values."
        )
        raise UserError(f"--input {name}: {path.name} is not a tensor. {cure}")
    return path


def inputs_used(cell: Cell, commands: Sequence[str]) -> set[str]:
    """The keys of the settings whose files a program of the user's is given."""
    fields = cell.model_dump_json(exclude={"test": {"input_files"}, "settings": True})
    text = " ".join([*commands, fields])
    used = set()
    for name, entry in cell.test.input_files.items():
        if entry.filename in text or f"{{input_files.{name}}}" in text:
            used.add(INPUT + name)
    return used
