"""Turns the locations that a cell names into files on this machine, known by their hashes."""

import os
import re
from pathlib import Path

from ailab.planning.cells import RunnableCell, in_field
from ailab.planning.hub import is_hub_address
from ailab.planning.sources import Sources
from ailab.planning.targets import SpecFile
from benchmark.core.errors import UserError
from benchmark.core.spec.cell import Cell
from benchmark.core.spec.files import FileEntry, is_url, map_files
from benchmark.core.spec.node import Location
from benchmark.core.spec.placeholders import PLACEHOLDER, Placeholders
from benchmark.core.spec.sections import ANY_ABI

_STARTS_PROGRAM = re.compile(r"""(^|[;&|(\n])[ \t]*(exec +)?["']?\{program\}""")


class CellFiles:
    """A location is relative to the spec's file."""

    def __init__(self, runnable: RunnableCell, file: SpecFile, sources: Sources) -> None:
        self._runnable = runnable
        self._cell = runnable.cell
        self._folder = file.path.parent
        self._typed = {*runnable.cell.settings, *file.typed_axes}
        self._sources = sources

    def resolve(self) -> Cell:
        """The cell as the server sees it, with a hash in place of each location."""
        if self._runnable.lacks_program:
            raise UserError(
                f"tests[{self._cell.position}] runs {{program}}. "
                'Give it with --program, or as "program" in the spec.'
            )
        return map_files(self._cell, self._resolve_entry)

    def check(self) -> list[str]:
        """Check the local files, and give notes on what a run would still need."""
        notes = []
        needs_download = False
        if self._runnable.lacks_program:
            notes.append("needs --program")
        for at, entry in self._cell.files():
            location = Placeholders(self._cell, {}).text(entry.location)
            needs_download |= _is_remote(location)
            if entry.is_generated or _is_remote(location):
                continue
            if unfilled := PLACEHOLDER.findall(location):
                notes += [f"needs --set {name}=..." for name in unfilled]
            elif location.startswith("//") and not self._sources.root:
                notes.append("needs --root-model-dir")
            else:
                self._resolve_entry(at, entry)
        check_model = self._runnable.recipe.check_model
        if check_model and not (notes or needs_download):
            check_model(self.resolve(), self._sources.paths)
        return notes

    def _resolve_entry(self, at: Location, entry: FileEntry) -> FileEntry:
        if entry.is_generated:
            return entry
        with in_field(self._place_in_spec(at)):
            folder = self._folder_of(entry)
            location = self._filled(entry.location, folder)
            entry = entry.model_copy(update={"location": location})
            path = self._sources.locate(entry, folder)
            if at[0] == "program" and not _is_remote(location):
                self._require_executable(path)
            if at[0] == "runtime_library" and path.is_dir():
                raise UserError(
                    f"{path} is a folder. Name the library, the AAR or the wheel in it."
                )
            return self._sources.resolve(entry, path)

    def _place_in_spec(self, at: Location) -> Location:
        if at[0] == "test":
            return ("tests", self._cell.position, *at[1:])
        if at == ("program", ANY_ABI):
            return ("program",)
        return at

    def _folder_of(self, entry: FileEntry) -> Path:
        """A path that the user typed with --set or --matrix is relative to where it was typed."""
        placeholder = PLACEHOLDER.match(entry.location)
        if placeholder and placeholder[1] in self._typed:
            return Path()
        return self._folder

    def _filled(self, location: str, folder: Path) -> str:
        """A real path may hold braces, so one that exists is taken as it is."""
        if os.path.exists(folder / location):
            return location
        location = Placeholders(self._cell, {}).text(location)
        unfilled = PLACEHOLDER.search(location)
        if unfilled and not os.path.exists(folder / location):
            raise UserError(f'"{location}" needs a value: give --set {unfilled[1]}=...')
        return location

    def _require_executable(self, program: Path) -> None:
        """A program that is only an argument, as in `python {program}`, needs no such right."""
        commands = self._runnable.recipe.commands
        is_started = any(_STARTS_PROGRAM.search(command) for command in commands)
        if is_started and not program.stat().st_mode & 0o111:
            raise UserError(f"{program} is not executable. Run: chmod +x {program}")


def _is_remote(location: str) -> bool:
    return is_url(location) or is_hub_address(location)
