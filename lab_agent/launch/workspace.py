"""Where a cell's files lie, on the device and on the agent's host."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path, PurePosixPath

from benchmark.core.errors import UserError
from benchmark.core.spec.cell import Cell
from benchmark.core.spec.files import FileEntry, OutputFile, inside_folder
from benchmark.core.spec.placeholders import Placeholders
from benchmark.core.spec.typos import placeholders_in
from lab_agent.devices.base import Device, LocalFile
from lab_agent.devices.host.device import HostDevice
from lab_agent.frameworks.recipe import OwnProgram, Recipe
from lab_agent.launch.context import TRANSFER_SECONDS, JobContext


class Workspace:
    """The host's folder lasts for the whole cell. The device's is made anew for each launch."""

    def __init__(self, context: JobContext, cell: Cell, recipe: Recipe, root: Path) -> None:
        self.context = context
        self.cell = cell
        self.recipe = recipe
        self.host = HostDevice(context.device.info, root, context.sandbox)
        self.program = cell.program_for(context.device.info)
        # Stands in for `program`, once the cell is prepared.
        self.own_program: OwnProgram | None = None
        # The launch's number, from 0.
        self.index = 0
        # Where two launches share the device's folder, this one's own within it.
        self.subfolder = ""
        # The names of the files that a built-in runner has written on the host.
        self._written: set[str] = set()

    @property
    def folder(self) -> str:
        """The launch's folder on the device."""
        return str(PurePosixPath(self.context.device.folder, self.subfolder))

    @property
    def has_libraries(self) -> bool:
        """Whether the loader has to search the launch's folder."""
        return bool(self.cell.model.libraries or (self.own_program and self.own_program.files))

    @cached_property
    def entries(self) -> dict[str, FileEntry]:
        """The spec's files by their placeholders. The test's names hide the model's."""
        test = self.cell.test
        entries = dict(self.cell.programs)
        if self.program:
            entries["program"] = self.program
        groups = [("files", self.cell.model.files), ("files", test.files)]
        if test.preprocess:
            groups.append(("preprocess.files", test.preprocess.files))
        if test.postprocess:
            groups.append(("postprocess.files", test.postprocess.files))
        groups.append(("input_files", test.input_files))
        for prefix, files in groups:
            for key, entry in files.items():
                entries[f"{prefix}.{key}"] = entry
        return entries

    def placeholders(self, on_host: bool = False) -> Placeholders:
        machine: Device = self.context.device
        folder = self.folder
        if on_host:
            machine = self.host
            folder = self.host.folder

        values = self._common_values() | {"BUILDDIR": folder} | dict(self.recipe.values)
        if machine.python:
            values["python"] = machine.python
        if self.own_program:
            values["program"] = str(PurePosixPath(self.folder, self.own_program.path))
        if self._checkout_of_faipep:
            values["FAIPEPROOT"] = self._checkout_of_faipep
        for name, entry in self.entries.items():
            if on_host:
                values[name] = str(self.host_path(entry))
            else:
                values[name] = f"{folder}/{self.name_of(entry)}"
        for key, output in self.cell.test.output_files.items():
            values[f"output_files.{key}"] = f"{folder}/{self.output_name(output)}"
        return Placeholders(self.cell, values)

    def stage_host(self) -> None:
        files = []
        if self.cell.host_commands:
            files = self._uploaded_files(self.entries.values())
        self.host.stage(files, self.context.deadline(TRANSFER_SECONDS))

    def device_files(self, runners: Iterable[LocalFile] = ()) -> list[LocalFile]:
        """All that a launch needs on the device. A runner's file replaces any of the same name."""
        files = self._files_of(self._device_entries())
        for name, path in self.recipe.files.items():
            files.append(LocalFile(name, path))
        if self.own_program:
            for own in self.own_program.files:
                files.append(LocalFile(own.name, own.path, own.sha256))
        by_name = {file.name: file for file in (*files, *runners)}
        for file in by_name.values():
            self.context.checked(file.path)
        return [replace(file, name=self._on_device(name)) for name, file in by_name.items()]

    def model_files(self) -> list[LocalFile]:
        return self._files_of(list(self.cell.model.files.values()))

    def source(self, entry: FileEntry) -> Path:
        """Where the host can read one of the spec's files."""
        if entry.is_generated:
            return self._generated_file(entry).path
        if not entry.sha256:
            raise UserError(f"{entry.filename} is a folder. Give one file.")
        return self.context.fetch(entry.sha256)

    def new_file(self, name: str) -> Path:
        """Where a built-in runner may write a file on the host, as if the launch had left it."""
        self._written.add(name)
        return self._cleared(name)

    def pull(self, name: str) -> Path | None:
        """Copy a file from the launch's folder to the host's, if the launch left it."""
        if name in self._written:
            return self.pulled(name)
        path = self._cleared(name)
        deadline = self.context.deadline(TRANSFER_SECONDS)
        if self.context.device.pull(self._on_device(name), path, deadline):
            return path
        return None

    def pulled(self, name: str) -> Path:
        """Where `pull` puts a file."""
        return self.context.checked(Path(self.host.folder, name))

    def output_name(self, output: OutputFile) -> str:
        if output.location.startswith("{TGTDIR}"):
            return self._inside(output.location.removeprefix("{TGTDIR}").lstrip("/"))
        return self.name_of(output)

    def host_path(self, entry: FileEntry) -> Path:
        if not entry.is_generated:
            return Path(self.host.folder, self.name_of(entry))
        # Its location begins with a placeholder for the host's folder.
        _, _, rest = entry.location.partition("}")
        return Path(self.host.folder, self._inside(rest.lstrip("/")))

    def name_of(self, entry: FileEntry | OutputFile) -> str:
        """Within the launch's folder."""
        return self._inside(entry.filename)

    def _cleared(self, name: str) -> Path:
        path = self.pulled(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        # The name may be a link into the file cache, which must not be written through.
        path.unlink(missing_ok=True)
        return path

    def _device_entries(self) -> list[FileEntry]:
        """A test's own `files`, and further programs, go to the device only if they are named."""
        cell = self.cell
        commands = " ".join([*self.recipe.commands, cell.test.arguments, cell.model.command_args])
        entries = [entry for name, entry in self.entries.items() if f"{{{name}}}" in commands]
        if self.program:
            entries.append(self.program)
        if cell.test.asan:
            entries.append(cell.test.asan)
        entries += cell.model.files.values()
        entries += cell.model.libraries
        # A built-in runner is given tensors that were made from them.
        if not self.recipe.runner:
            entries += cell.test.input_files.values()
        return entries

    def _files_of(self, entries: Sequence[FileEntry]) -> list[LocalFile]:
        generated = [self._generated_file(entry) for entry in entries if entry.is_generated]
        return self._uploaded_files(entries) + generated

    def _uploaded_files(self, entries: Iterable[FileEntry]) -> list[LocalFile]:
        hashes: dict[str, str] = {}
        for entry in entries:
            for member, sha256 in entry.contents.items():
                name = self.name_of(entry) + member.removeprefix(entry.filename)
                if hashes.setdefault(name, sha256) != sha256:
                    raise UserError(
                        f'Two different files are named "{name}". Give one another "filename".'
                    )
        fetch = self.context.fetch
        return [LocalFile(name, fetch(sha256), sha256) for name, sha256 in hashes.items()]

    def _generated_file(self, entry: FileEntry) -> LocalFile:
        path = self.context.checked(self.host_path(entry))
        if not path.is_file():
            raise UserError(
                f'No preprocess command made "{entry.location}", which the launch needs.'
            )
        return LocalFile(self.name_of(entry), path)

    @cached_property
    def _checkout_of_faipep(self) -> str | None:
        """FAI-PEP's accuracy specs run scripts from a checkout of it on the agent's host."""
        if "FAIPEPROOT" not in placeholders_in(self.cell):
            return None
        if self.cell.value("FAIPEPROOT") is not None:
            return None
        root = os.environ.get("FAIPEPROOT")
        if not root:
            raise UserError(
                "{FAIPEPROOT} is a checkout of FAI-PEP. Set FAIPEPROOT where the agent runs, "
                "or use --set."
            )
        return root

    def _on_device(self, name: str) -> str:
        return str(PurePosixPath(self.subfolder, name))

    def _inside(self, template: str) -> str:
        name = Placeholders(self.cell, self._common_values()).text(template)
        try:
            return inside_folder(name)
        except ValueError as error:
            raise UserError(f"The file name {error}.") from None

    def _common_values(self) -> dict[str, str]:
        """The placeholders that a file's name may hold, as well as a command."""
        return {
            "TGTDIR": f"{self.folder}/",
            "HOSTDIR": self.host.folder,
            "TEMPDIR": self.host.folder,
            "DEVICEHASH": self.context.device.info.hash,
            "INDEX": str(self.index),
        }
