"""Plans a target with one of its files replaced: a program or a model, whichever the file is."""

import os
from collections.abc import Mapping
from pathlib import Path

from ailab.planning import hub
from ailab.planning.cells import RunnableCell, with_program
from ailab.planning.plans import Work, plan, plan_specs
from ailab.planning.sweeps import Matrix
from ailab.planning.targets import SPEC_SUFFIXES, SpecFile, blaming, read_target
from benchmark.core.errors import UserError
from benchmark.core.spec.expand import expand
from benchmark.core.spec.files import FileEntry
from benchmark.core.spec.sections import Spec
from benchmark.core.spec.typos import placeholders_in
from lab_agent.frameworks import spec_for_model
from lab_agent.frameworks.builtin import BARE


def plan_variant(
    target: Path | None,
    file: Path | None,
    *,
    program: Path | None,
    settings: Mapping[str, str],
    root: str | Path | None,
    matrix: Matrix | None = None,
) -> Work:
    """With no target, the file is its own."""
    if not file:
        if not target:
            raise UserError("Name a spec or a model file, or give a model for each side.")
        return plan(target, program=program, settings=settings, matrix=matrix, root=root)
    address = file
    if hub.is_hub_address(address):
        file = hub.fetch_model(hub.HubFile.parse(address))
    if not file.exists():
        raise UserError(f"{file} does not exist.")
    if not target or (is_bare_model(target) and is_bare_model(file)):
        _require_runnable_alone(file)
        return plan(address, program=program, settings=settings, matrix=matrix, root=root)

    specs = read_target(target)
    if all(_is_program(file, spec_file, program, settings) for spec_file in specs):
        return plan_specs(specs, program=file, settings=settings, matrix=matrix, root=root)
    if len(specs) > 1:
        raise UserError(
            f"{target} is a suite, and {file} is not a program that all its specs run. "
            "Name one spec."
        )
    original = specs[0]
    spec = with_model_file(original.spec, _replaced_key(original, file), file)
    variant = SpecFile(original.path, spec)
    return plan_specs([variant], program=program, settings=settings, matrix=matrix, root=root)


def is_bare_model(path: Path) -> bool:
    if hub.is_hub_address(path):
        return hub.HubFile.parse(path).is_model
    with blaming(path):
        return spec_for_model(path) is not None


def with_model_file(spec: Spec, key: str, file: Path) -> Spec:
    """The file takes the name of the one it replaces, by which the spec's commands may know it."""
    name = spec.model.files[key].filename
    if Path(name).suffix != file.suffix:
        name = file.name
    given = {key: FileEntry(filename=name, location=os.path.abspath(file), given_as=file.name)}
    for companion_key, companion in _companions(file).items():
        given[f"{key}_{companion_key}"] = companion

    taken_names = {entry.filename for entry in given.values()}
    files = {}
    for own_key, entry in spec.model.files.items():
        if entry.filename not in taken_names:
            files[own_key] = entry
    model = spec.model.model_copy(update={"files": files | given})
    return spec.model_copy(update={"model": model})


def _companions(file: Path) -> dict[str, FileEntry]:
    """The files that belong with a bare model, such as its external weights."""
    if not is_bare_model(file):
        return {}
    companions = {}
    for key, entry in read_target(file)[0].spec.model.files.items():
        if entry.filename != file.name:
            location = os.path.abspath(file.parent / entry.location)
            companions[key] = FileEntry(filename=entry.filename, location=location)
    return companions


def _require_runnable_alone(file: Path) -> None:
    if not (is_bare_model(file) or file.suffix.lower() in SPEC_SUFFIXES):
        raise UserError(
            f"{file} is not a model that a built-in runner takes, so name the spec that runs it."
        )


def _is_program(
    file: Path, target: SpecFile, program: Path | None, settings: Mapping[str, str]
) -> bool:
    spec = target.spec
    if is_bare_model(file) or file.is_dir() or not _runs_program(target, file, settings):
        return False
    if not (file.suffix and _keys_with_suffix(spec, file.suffix)):
        return True
    # It is named like one of the model's files. So it is taken for one, unless the program is
    # named alike, or is missing and this file could be run.
    if program:
        return program.suffix == file.suffix
    if spec.program:
        return any(Path(entry.filename).suffix == file.suffix for entry in spec.program.values())
    return os.access(file, os.X_OK)


def _runs_program(target: SpecFile, program: Path, settings: Mapping[str, str]) -> bool:
    """Whether the spec would run a program if it were given this one."""
    if target.spec.program or "program" in placeholders_in(target.spec):
        return True
    with blaming(target.path):
        cells = expand(with_program(target.spec, program), settings)
        return any(RunnableCell.of(cell).runs_program for cell in cells)


def _keys_with_suffix(spec: Spec, suffix: str) -> list[str]:
    files = spec.model.files
    return [key for key in files if Path(files[key].filename).suffix == suffix]


def _replaced_key(target: SpecFile, file: Path) -> str:
    """The entry of model.files that the file stands for."""
    model = target.spec.model
    keys = _keys_with_suffix(target.spec, file.suffix)
    if not keys and model.kind != BARE:
        keys = list(model.files)
    if not keys:
        raise UserError(
            f"{target.path} runs no {{program}} and has no such model file, "
            f"so {file} would not be used."
        )
    if len(keys) == 1:
        return keys[0]
    if "model" in keys:
        return "model"
    raise UserError(
        f"{target.path}: {file} could replace any of model.files {', '.join(keys)}. "
        'Give that entry a location such as "{weights}", and compare with '
        "--control-set weights=... and --treatment-set weights=..."
    )
