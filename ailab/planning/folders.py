"""Finds the two versions of each model in two folders."""

import os
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from ailab.planning.hub import is_hub_address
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
class MatchedSpecs:
    """The specs of both sides, in the same order."""

    control: list[SpecFile] = field(default_factory=list)
    treatment: list[SpecFile] = field(default_factory=list)
    unmatched: list[Unmatched] = field(default_factory=list)

    def add(self, name: str, control: SpecFile | None, treatment: SpecFile | None) -> None:
        if control and treatment:
            self.control.append(control)
            self.treatment.append(treatment)
        elif control:
            self.unmatched.append(Unmatched(name=name, side="control"))
        elif treatment:
            self.unmatched.append(Unmatched(name=name, side="treatment"))
        else:
            self.unmatched.append(Unmatched(name=name, side=""))


def match_folders(
    target: Path | None, control: Path | None, treatment: Path | None, program: Path | None
) -> MatchedSpecs | None:
    """None unless the sides are folders that hold models. A folder may also be a model itself."""
    folders = [folder for folder in (control, treatment) if folder]
    if not folders or not all(folder.is_dir() for folder in folders):
        return None
    if target:
        specs = read_target(target)
        matched = _match_specs(specs, control, treatment, program)
        is_in_neither = bool(matched.unmatched) and not matched.unmatched[0].side
        if len(specs) == 1 and is_in_neither:
            return None
    elif control and treatment:
        matched = _match_bare_models(control, treatment)
    else:
        return None
    if not matched.control:
        reasons = [f"{model.name} is {model.reason}" for model in matched.unmatched[:5]]
        found = "; ".join(reasons) or "they hold none"
        names = " and ".join(str(folder) for folder in folders)
        raise UserError(f"There is no model to compare in {names}: {found}.")
    return matched


def _match_bare_models(control: Path, treatment: Path) -> MatchedSpecs:
    before = _bare_models(control)
    after = _bare_models(treatment)
    paths = sorted({*before, *after})
    if len(paths) > limits.JOBS_PER_SUBMISSION:
        raise UserError(
            f"The folders hold more than {limits.JOBS_PER_SUBMISSION:,} models. Split them."
        )
    stems = Counter(path.with_suffix("") for path in paths)
    matched = MatchedSpecs()
    for path in paths:
        # A name keeps its suffix only where that tells two models apart.
        stem = path.with_suffix("")
        name = str(path) if stems[stem] > 1 else str(stem)
        old = _bare_spec(before.get(path), name)
        new = _bare_spec(after.get(path), name)
        matched.add(str(path), old, new)
    return matched


def _bare_models(folder: Path) -> dict[Path, Path]:
    """By their paths within it. Hidden files, such as those that macOS adds, are no models."""
    models = {}
    for file in folder.rglob("*"):
        path = file.relative_to(folder)
        is_hidden = any(part.startswith(".") for part in path.parts)
        if not is_hidden and is_bare_model(file):
            models[path] = file
    return models


def _bare_spec(file: Path | None, name: str) -> SpecFile | None:
    if not file:
        return None
    spec = read_target(file)[0].spec
    model = spec.model.model_copy(update={"name": name[-200:]})
    return SpecFile(file, spec.model_copy(update={"model": model}))


def _match_specs(
    specs: list[SpecFile], control: Path | None, treatment: Path | None, program: Path | None
) -> MatchedSpecs:
    """A side with no folder has each spec's own files."""
    old_folder = _Folder(control) if control else None
    new_folder = _Folder(treatment) if treatment else None
    folders = [folder for folder in (old_folder, new_folder) if folder]
    matched = MatchedSpecs()
    for file in specs:
        # Where no folder has the model, the folders may hold two builds of its program.
        by_model = any(folder.has_model(file) for folder in folders)
        old = old_folder.version_of(file, by_model) if old_folder else file
        new = new_folder.version_of(file, by_model) if new_folder else file
        if old and new:
            _require_whole(file, folders, program)
        elif len(folders) == 1 and not by_model:
            # The one folder has nothing of this spec, so the spec's own files are no side either.
            old = new = None
        matched.add(file.spec.model.name, old, new)
    return matched


def _require_whole(file: SpecFile, folders: list["_Folder"], program: Path | None) -> None:
    """The spec's own copy must not stand in for a file that a failed build left out."""
    spec = file.spec
    entries = [*spec.program.values(), *spec.programs.values(), *spec.model.libraries]
    if spec.model.kind != BARE:
        entries += spec.model.files.values()
    for entry in entries:
        found = [folder.find(file, entry) for folder in folders]
        if not any(found):
            continue
        if not all(found):
            lacking = folders[found.index(None)].path
            raise UserError(
                f"{lacking} lacks {entry.filename}, which {file.path} needs and the "
                "other folder has."
            )
        if program and entry in spec.program.values():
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
            return _bare_spec(found, spec.model.name)
        spec = self._with_code(file)
        for key, entry in file.spec.model.files.items():
            found = self.find(file, entry)
            if found and key in spec.model.files:
                spec = with_model_file(spec, key, found)
        if spec == file.spec and not by_model:
            return None
        return SpecFile(file.path, spec, file.notes)

    def _with_code(self, file: SpecFile) -> Spec:
        """The spec with this folder's versions of its programs and libraries."""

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
        location = entry.location
        if not location or is_url(location) or is_hub_address(location):
            location = entry.filename
        wanted = Path(os.path.abspath(file.path.parent / location))
        ends = [Path(*wanted.parts[start:]) for start in range(1, len(wanted.parts))]
        for end in [*ends, Path(entry.filename)]:
            found = self.path / end
            if not found.exists():
                continue
            other = self._replaced.setdefault(found, wanted)
            if other != wanted:
                raise UserError(
                    f"{found} could stand for {other} or for {wanted}. "
                    "Put each in a subfolder that is named as its own folder is."
                )
            return found
        return None
