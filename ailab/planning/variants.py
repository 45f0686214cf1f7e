"""Plans a target with one of its files replaced: a program or a model, whichever the file is."""

import os
from collections.abc import Mapping
from pathlib import Path

from ailab.planning.plans import Work, plan, plan_specs, refuse_unused
from ailab.planning.targets import SPEC_SUFFIXES, SpecFile, blaming, read_target
from benchmark.core.errors import UserError
from benchmark.core.spec.expand import expand
from benchmark.core.spec.files import FileEntry
from benchmark.core.spec.sections import ANY_ABI, Spec
from benchmark.core.spec.typos import placeholders_in
from lab_agent.frameworks import recipe_for, spec_for_model
from lab_agent.frameworks.builtin import BARE


def plan_variant(
    target: Path | None,
    file: Path | None,
    *,
    program: Path | None,
    settings: Mapping[str, str],
    root: str | Path | None,
) -> Work:
    """With no target, the file is its own."""
    if file and not file.exists():
        raise UserError(f"{file} does not exist.")
    if file and (not target or (is_bare_model(target) and is_bare_model(file))):
        if not (is_bare_model(file) or file.suffix.lower() in SPEC_SUFFIXES):
            raise UserError(
                f"{file} is not a model that a built-in runner takes, so name the spec that runs it."
            )
        target, file = file, None
    if not target:
        raise UserError("Name a spec or a model file, or give a model for each side.")
    if not file:
        return plan(target, program=program, settings=settings, root=root)
    specs = read_target(target)
    as_program = [_is_program(file, one, program, settings) for one in specs]
    if all(as_program):
        return plan(target, program=file, settings=settings, root=root)
    if len(specs) > 1:
        raise UserError(
            f"{target} is a suite, and {file} is not a program that all its specs run. Name one spec."
        )
    specs = [SpecFile(specs[0].path, _with_model(specs[0], file))]
    work = plan_specs(specs, program=program, settings=settings, root=root)
    refuse_unused(settings, specs, work)
    return work


def is_bare_model(path: Path) -> bool:
    with blaming(path):
        return spec_for_model(path) is not None


def _is_program(
    file: Path, target: SpecFile, program: Path | None, settings: Mapping[str, str]
) -> bool:
    spec = target.spec
    if is_bare_model(file) or file.is_dir() or not _runs_program(target, file, settings):
        return False
    if not (file.suffix and _same_suffix(spec, file)):
        return True
    # It is named like one of the model's files. So it is one, unless the program is missing or is named alike.
    programs = [program.name] if program else [entry.filename for entry in spec.program.values()]
    return (
        any(Path(name).suffix == file.suffix for name in programs)
        if programs
        else os.access(file, os.X_OK)
    )


def _runs_program(target: SpecFile, program: Path, settings: Mapping[str, str]) -> bool:
    if target.spec.program or "program" in placeholders_in(target.spec):
        return True
    given = target.spec.model_copy(update={"program": {ANY_ABI: FileEntry(filename=program.name)}})
    with blaming(target.path):
        commands = [
            command for cell in expand(given, settings) for command in recipe_for(cell).commands
        ]
    return any("{program}" in command for command in commands)


def _same_suffix(spec: Spec, file: Path) -> list[str]:
    return [
        key for key, entry in spec.model.files.items() if Path(entry.filename).suffix == file.suffix
    ]


def _with_model(target: SpecFile, file: Path) -> Spec:
    spec = target.spec
    keys = _same_suffix(spec, file) or ([] if spec.model.kind == BARE else list(spec.model.files))
    if not keys:
        raise UserError(
            f"{target.path} runs no {{program}} and has no such model file, so {file} would not be used."
        )
    if len(keys) > 1 and "model" not in keys:
        raise UserError(
            f"{target.path}: {file} could replace any of model.files {', '.join(keys)}. Give that entry a location "
            'such as "{weights}", and compare with --control-set weights=... and --treatment-set weights=...'
        )
    return with_model_file(spec, keys[0] if len(keys) == 1 else "model", file)


def with_model_file(spec: Spec, key: str, file: Path) -> Spec:
    """The file takes the name of the one it replaces, by which the spec's commands may know it."""
    replaced = spec.model.files[key].filename
    name = replaced if Path(replaced).suffix == file.suffix else file.name
    given = {key: FileEntry(filename=name, location=os.path.abspath(file), given_as=file.name)}
    if is_bare_model(file):
        for extra, entry in read_target(file)[0].spec.model.files.items():
            if entry.filename != file.name:
                location = os.path.abspath(file.parent / entry.location)
                given[f"{key}_{extra}"] = FileEntry(filename=entry.filename, location=location)
    names = {entry.filename for entry in given.values()}
    kept = {
        other: entry for other, entry in spec.model.files.items() if entry.filename not in names
    }
    return spec.model_copy(update={"model": spec.model.model_copy(update={"files": kept | given})})
