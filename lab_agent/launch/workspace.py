"""Where a cell's files lie, on the device and on the agent's host."""

import os
from dataclasses import replace
from functools import cached_property
from pathlib import Path, PurePosixPath

from benchmark.core.errors import UserError
from benchmark.core.spec.cell import Cell
from benchmark.core.spec.files import FileEntry, OutputFile, inside_folder
from benchmark.core.spec.placeholders import Placeholders
from benchmark.core.spec.typos import placeholders_in
from lab_agent.devices.base import LocalFile
from lab_agent.devices.host.device import HostDevice
from lab_agent.frameworks.recipe import Recipe
from lab_agent.launch.context import TRANSFER_SECONDS, JobContext


class Workspace:
    """The host's folder lasts for the whole cell; the device's is made anew for each launch."""

    def __init__(self, context: JobContext, cell: Cell, recipe: Recipe, root: Path) -> None:
        self.context = context
        self.cell = cell
        self.recipe = recipe
        self.host = HostDevice(context.device.info, root)
        self.program = cell.program_for(context.device.info)
        # The launch's number, from 0.
        self.index = 0
        # Where two launches share the device's folder, this one's own within it.
        self.subfolder = ""
        # The lab's own files that go with each launch, by name.
        self.lab_files = dict(recipe.files)

    @property
    def folder(self) -> str:
        """The launch's, on the device."""
        return str(PurePosixPath(self.context.device.folder, self.subfolder))

    @cached_property
    def entries(self) -> dict[str, FileEntry]:
        """By placeholder. The test's names hide the model's."""
        cell = self.cell
        named = dict(cell.programs) | ({"program": self.program} if self.program else {})
        for prefix, files in (("files", cell.model.files), ("files", cell.test.files)):
            named |= {f"{prefix}.{key}": entry for key, entry in files.items()}
        for steps, prefix in (
            (cell.test.preprocess, "preprocess"),
            (cell.test.postprocess, "postprocess"),
        ):
            named |= {
                f"{prefix}.files.{key}": entry
                for key, entry in (steps.files if steps else {}).items()
            }
        return named | {f"input_files.{key}": entry for key, entry in cell.test.input_files.items()}

    def placeholders(self, on_host: bool = False) -> Placeholders:
        folder = self.host.folder if on_host else self.folder
        given = self._folders() | {"BUILDDIR": folder} | dict(self.recipe.values)
        if python := self.host.python if on_host else self.context.device.python:
            given["python"] = python
        if root := self._faipep_root:
            given["FAIPEPROOT"] = root
        for name, entry in self.entries.items():
            given[name] = str(self.host_path(entry)) if on_host else f"{folder}/{self._name(entry)}"
        for key, output in self.cell.test.output_files.items():
            given[f"output_files.{key}"] = f"{folder}/{self.output_name(output)}"
        return Placeholders(self.cell, given)

    @cached_property
    def _faipep_root(self) -> str | None:
        """FAI-PEP's accuracy specs run scripts from a checkout of it on the agent's host."""
        if (
            "FAIPEPROOT" not in placeholders_in(self.cell)
            or self.cell.value("FAIPEPROOT") is not None
        ):
            return None
        if root := os.environ.get("FAIPEPROOT"):
            return root
        raise UserError(
            "{FAIPEPROOT} is a checkout of FAI-PEP. Set FAIPEPROOT where the agent runs, or use --set."
        )

    def stage_host(self) -> None:
        files = self._stored(list(self.entries.values())) if self.cell.host_steps else []
        self.host.stage(files, self.context.deadline(TRANSFER_SECONDS))

    def device_files(self) -> list[LocalFile]:
        """All that a launch needs. A test's own `files`, and further programs, go only if a command names them."""
        cell = self.cell
        commands = " ".join([*self.recipe.commands, cell.test.arguments, cell.model.command_args])
        entries = [entry for name, entry in self.entries.items() if f"{{{name}}}" in commands]
        entries += [
            *filter(None, [self.program, cell.test.asan]),
            *cell.model.files.values(),
            *cell.model.libraries,
        ]
        entries += cell.test.input_files.values()
        files = self._stored(entries) + [
            LocalFile(name, path) for name, path in self.lab_files.items()
        ]
        for entry in (entry for entry in entries if entry.is_generated):
            if not self.host_path(entry).is_file():
                raise UserError(
                    f'No preprocess command made "{entry.location}", which the launch needs.'
                )
            files.append(LocalFile(self._name(entry), self.host_path(entry)))
        distinct = {file.name: file for file in files}.values()
        return [replace(file, name=self._on_device(file.name)) for file in distinct]

    def pull(self, name: str) -> Path | None:
        """Copy a file from the launch's folder to the host's, if the launch left it."""
        path = self.pulled(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        # The name may be a link into the file cache, which must not be written through.
        path.unlink(missing_ok=True)
        is_there = self.context.device.pull(
            self._on_device(name), path, self.context.deadline(TRANSFER_SECONDS)
        )
        return path if is_there else None

    def pulled(self, name: str) -> Path:
        """Where `pull` puts a file."""
        return Path(self.host.folder, name)

    def output_name(self, output: OutputFile) -> str:
        if output.location.startswith("{TGTDIR}"):
            return self._inside(output.location.removeprefix("{TGTDIR}").lstrip("/"))
        return self._name(output)

    def host_path(self, entry: FileEntry) -> Path:
        name = (
            self._inside(entry.location.partition("}")[2].lstrip("/"))
            if entry.is_generated
            else self._name(entry)
        )
        return Path(self.host.folder, name)

    def _on_device(self, name: str) -> str:
        return str(PurePosixPath(self.subfolder, name))

    def _name(self, entry: FileEntry | OutputFile) -> str:
        return self._inside(entry.filename)

    def _inside(self, template: str) -> str:
        try:
            return inside_folder(Placeholders(self.cell, self._folders()).text(template))
        except ValueError as error:
            raise UserError(f"The file name {error}.") from None

    def _folders(self) -> dict[str, str]:
        device, host = self.context.device, self.host.folder
        folders = {"TGTDIR": f"{self.folder}/", "HOSTDIR": host, "TEMPDIR": host}
        return folders | {"DEVICEHASH": device.info.hash, "INDEX": str(self.index)}

    def _stored(self, entries: list[FileEntry]) -> list[LocalFile]:
        hashes: dict[str, str] = {}
        for entry in entries:
            for member, sha256 in entry.contents.items():
                name = self._name(entry) + member.removeprefix(entry.filename)
                if hashes.setdefault(name, sha256) != sha256:
                    raise UserError(
                        f'Two different files are named "{name}". Give one another "filename".'
                    )
        return [
            LocalFile(name, self.context.fetch(sha256), sha256) for name, sha256 in hashes.items()
        ]
