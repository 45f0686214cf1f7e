"""Finds the two versions of each model in two folders."""

import os
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from ailab.planning.targets import SpecFile, read_target
from ailab.planning.variants import is_bare_model, with_model_file
from benchmark.core import limits
from benchmark.core.errors import UserError
from benchmark.core.fields import Message, Text
from benchmark.core.results.result import MaybeSide
from benchmark.core.spec.files import FileEntry, is_url
from benchmark.core.spec.sections import Spec
from lab_agent.frameworks.builtin import BARE


class Unmatched(Message):
    """What was not compared, since only one side has it, or neither."""

    name: Text
    side: MaybeSide

    @property
    def reason(self) -> str:
        return f"only in the {self.side}" if self.side else "in neither folder"


@dataclass
class Twins:
    """The specs of both sides, in the same order."""

    control: list[SpecFile] = field(default_factory=list)
    treatment: list[SpecFile] = field(default_factory=list)
    unmatched: list[Unmatched] = field(default_factory=list)

    def add(self, name: str, control: SpecFile | None, treatment: SpecFile | None) -> None:
        if control and treatment:
            self.control.append(control)
            self.treatment.append(treatment)
        elif control or treatment:
            self.unmatched.append(Unmatched(name=name, side="control" if control else "treatment"))
        else:
            self.unmatched.append(Unmatched(name=name, side=""))


def twins_in_folders(
    target: Path | None, control: Path | None, treatment: Path | None, program: Path | None
) -> Twins | None:
    """None unless the sides are folders that hold models. A folder may also be a model itself."""
    folders = [folder for folder in (control, treatment) if folder]
    if not folders or not all(folder.is_dir() for folder in folders):
        return None
    if target:
        specs = read_target(target)
        twins = _of_suite(specs, control, treatment, program)
        if len(specs) == 1 and [model.side for model in twins.unmatched] == [""]:
            return None
    elif control and treatment:
        twins = _of_bare_models(control, treatment)
    else:
        return None
    if not twins.control:
        found = "; ".join(f"{model.name} is {model.reason}" for model in twins.unmatched[:5])
        names = " and ".join(map(str, folders))
        raise UserError(f"There is no model to compare in {names}: {found or 'they hold none'}.")
    return twins


def _of_bare_models(control: Path, treatment: Path) -> Twins:
    before, after = _bare_models(control), _bare_models(treatment)
    paths = sorted({*before, *after})
    if len(paths) > limits.JOBS_PER_SUBMISSION:
        raise UserError(
            f"The folders hold more than {limits.JOBS_PER_SUBMISSION:,} models. Split them."
        )
    stems = Counter(path.with_suffix("") for path in paths)
    twins = Twins()
    for path in paths:
        name = str(path if stems[path.with_suffix("")] > 1 else path.with_suffix(""))
        files = (side.get(path) for side in (before, after))
        twins.add(str(path), *(_bare_spec(file, name) if file else None for file in files))
    return twins


def _bare_models(folder: Path) -> dict[Path, Path]:
    """By their paths within it. Hidden files, such as those that macOS adds, are no models."""
    models = {}
    for file in folder.rglob("*"):
        path = file.relative_to(folder)
        if not any(part.startswith(".") for part in path.parts) and is_bare_model(file):
            models[path] = file
    return models


def _bare_spec(file: Path, name: str) -> SpecFile:
    spec = read_target(file)[0].spec
    model = spec.model.model_copy(update={"name": name[-200:]})
    return SpecFile(file, spec.model_copy(update={"model": model}))


def _of_suite(
    specs: list[SpecFile], control: Path | None, treatment: Path | None, program: Path | None
) -> Twins:
    sides = [_Folder(folder) if folder else None for folder in (control, treatment)]
    twins = Twins()
    for file in specs:
        # Where no folder has the model, the folders may hold two builds of its program.
        by_model = any(side.has_model(file) for side in sides if side)
        before, after = (side.version_of(file, by_model) if side else file for side in sides)
        if not all(sides) and not (before and after) and not by_model:
            before = after = None
        if before and after:
            _require_whole(file, [side for side in sides if side], program)
        twins.add(file.spec.model.name, before, after)
    return twins


def _require_whole(file: SpecFile, folders: list["_Folder"], program: Path | None) -> None:
    """The spec's own copy must not stand in for a file that a failed build left out."""
    spec = file.spec
    entries = [*spec.program.values(), *spec.programs.values(), *spec.model.libraries]
    if spec.model.kind != BARE:
        entries += spec.model.files.values()
    for entry in entries:
        found = [folder.find(file, entry) for folder in folders]
        if any(found) and not all(found):
            lacking = folders[found.index(None)].path
            raise UserError(
                f"{lacking} lacks {entry.filename}, which {file.path} needs and the "
                "other folder has."
            )
        if program and any(found) and entry in spec.program.values():
            raise UserError(
                f"--program would replace {found[-1]}, which is to be compared. Leave it out."
            )


class _Folder:
    """Holds one side's versions of the files that specs name."""

    def __init__(self, path: Path) -> None:
        self.path = path
        # What each file that was found stands for.
        self._replaced: dict[Path, Path] = {}

    def has_model(self, file: SpecFile) -> bool:
        return any(self.find(file, entry) for entry in file.spec.model.files.values())

    def version_of(self, file: SpecFile, by_model: bool) -> SpecFile | None:
        if by_model and not self.has_model(file):
            return None
        spec = file.spec
        if spec.model.kind == BARE:
            found = self.find(file, spec.model.files["model"])
            return _bare_spec(found, spec.model.name) if found else None
        spec = self._with_code(file)
        for key, entry in file.spec.model.files.items():
            if (found := self.find(file, entry)) and key in spec.model.files:
                spec = with_model_file(spec, key, found)
        return SpecFile(file.path, spec, file.notes) if spec != file.spec or by_model else None

    def _with_code(self, file: SpecFile) -> Spec:
        def version(entry: FileEntry) -> FileEntry:
            if found := self.find(file, entry):
                return FileEntry(filename=entry.filename, location=os.path.abspath(found))
            return entry

        spec = file.spec
        for field_name, entries in (("program", spec.program), ("programs", spec.programs)):
            if entries:
                versions = {key: version(entry) for key, entry in entries.items()}
                spec = spec.model_copy(update={field_name: versions})
        if spec.model.libraries:
            libraries = [version(entry) for entry in spec.model.libraries]
            model = spec.model.model_copy(update={"libraries": libraries})
            spec = spec.model_copy(update={"model": model})
        return spec

    def find(self, file: SpecFile, entry: FileEntry) -> Path | None:
        """The longest end of the file's own path that exists in this folder, or else its name."""
        location = entry.filename if is_url(entry.location) else entry.location or entry.filename
        wanted = Path(os.path.abspath(file.path.parent / location))
        ends = [Path(*wanted.parts[start:]) for start in range(1, len(wanted.parts))]
        for end in [*ends, Path(entry.filename)]:
            if not (found := self.path / end).exists():
                continue
            if (other := self._replaced.setdefault(found, wanted)) != wanted:
                raise UserError(
                    f"{found} could stand for {other} or for {wanted}. "
                    "Put each in a subfolder that is named as its own folder is."
                )
            return found
        return None
