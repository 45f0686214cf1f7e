"""A cell: one test at one point of its matrix, with all that is needed to run it."""

from collections.abc import Iterator, Sequence
from typing import cast

from pydantic import Field, JsonValue
from pydantic_core import to_jsonable_python

from benchmark.core import limits
from benchmark.core.device import DeviceInfo
from benchmark.core.fields import Label, Message, Text
from benchmark.core.results.measurement import Params
from benchmark.core.spec.files import FileEntry, is_url
from benchmark.core.spec.node import Location, Node, as_text, walk
from benchmark.core.spec.requires import lacks_abi
from benchmark.core.spec.sections import ANY_ABI, HostCommands, Model, PlatformArgs, Test


class Cell(Message):
    model: Model
    test: Test
    position: int = Field(0, ge=0, description="Of the test in its spec")
    params: Params = Field(default_factory=dict)
    settings: dict[Label, Text] = Field(default_factory=dict, description="From --set")
    program: dict[Label, FileEntry] = Field(default_factory=dict, description="By ABI")
    programs: dict[Label, FileEntry] = Field(default_factory=dict)
    runtime_library: FileEntry | None = Field(None, description="The file that the option names")
    duration: float | None = Field(
        None, gt=0, le=limits.LONGEST_DURATION, description="The seconds of a sustained run"
    )

    @property
    def label(self) -> str:
        return cell_label(self.test.identifier, self.params)

    @property
    def launches(self) -> int:
        return self.test.launches or self.model.repeat

    @property
    def timeout(self) -> float:
        """Seconds for each command."""
        timeout = self.test.timeout or self.model.timeout
        collection = self.test.collection_seconds
        if collection:
            # A power test is ended by its collection time, which must come first.
            return max(timeout, collection + 30)
        return timeout + (self.duration or 0)

    @property
    def platform_args(self) -> PlatformArgs:
        return self.test.platform_args or self.model.platform_args or PlatformArgs()

    @property
    def env(self) -> dict[str, str]:
        return self.test.env or self.platform_args.env

    @property
    def commands(self) -> list[str]:
        """The author's commands for the device. With none, the model's framework builds them."""
        if self.test.arguments:
            return ["{program} {arguments}"]
        return self.test.own_commands

    @property
    def host_commands(self) -> list[HostCommands]:
        """The `preprocess` and `postprocess` sections that have commands, in running order."""
        sections = (
            self.model.preprocess,
            self.test.preprocess,
            self.test.postprocess,
            self.model.postprocess,
        )
        return [section for section in sections if section and section.own_commands]

    def with_extra_args(self, templates: Sequence[str]) -> list[str]:
        """`command_args` follows each command with {program}, and `pep_extra_args` a lone one."""
        commands = []
        for template in templates:
            if "{program}" in template:
                template = self._followed_by(template, "command_args")
            if len(templates) == 1:
                template = self._followed_by(template, "pep_extra_args")
            commands.append(template)
        return commands

    def _followed_by(self, template: str, name: str) -> str:
        placeholder = f"{{{name}}}"
        if not self.value(name) or placeholder in template:
            return template
        return f"{template.rstrip()} {placeholder}"

    def files(self) -> Iterator[tuple[Location, FileEntry]]:
        for at, node in walk(self):
            if isinstance(node, FileEntry):
                yield at, node

    def program_for(self, device: DeviceInfo) -> FileEntry | None:
        """The build for the ABI that the device prefers."""
        for abi in (*device.facts.abis, ANY_ABI):
            if abi in self.program:
                return self.program[abi]
        return None

    def unmet_by(self, device: DeviceInfo) -> str | None:
        """Why the device cannot run this cell, if it cannot."""
        if self.program and not self.program_for(device):
            return lacks_abi(self.program, device)
        if not device.host_commands:
            cure = "on the agent's host: start it with --host-commands"
            if self.host_commands:
                return f"needs preprocess or postprocess commands {cure}"
            if any(is_url(entry.location) for _, entry in self.files()):
                return f"needs a URL to be downloaded {cure}"
        if self.test.requires:
            return self.test.requires.unmet_by(device)
        return None

    def value(self, name: str) -> JsonValue:
        """What a dotted name stands for in the settings, the matrix, the test or the model.

        The first of those that has it wins.
        """
        for given in (self.settings, self.params):
            if name in given:
                return given[name]
        for section in (self.test, self.model):
            found: object = section
            for key in name.split("."):
                found = _written(found, key)
            if found is not None:
                return cast(JsonValue, to_jsonable_python(found))
        # No other default is a placeholder.
        defaults: dict[str, JsonValue] = {
            "iter": -1,
            "warmup": -1,
            "repeat": self.launches,
            "launches": self.launches,
            "timeout": _whole(self.timeout),
            "command_args": "",
            "pep_extra_args": "",
        }
        return defaults.get(name)


def cell_label(identifier: str, params: Params) -> str:
    """A test, with its point of the matrix."""
    if not params:
        return identifier
    point = ", ".join(f"{key}={as_text(value)}" for key, value in params.items())
    return f"{identifier} ({point})"


def _whole(number: float) -> float:
    """300 for 300.0, which is what validation makes of a field's 300."""
    if number == int(number):
        return int(number)
    return number


def _written(holder: object, key: str) -> object:
    """What the author wrote under a key of a section or a mapping."""
    if isinstance(holder, dict):
        return holder.get(key)
    if not isinstance(holder, Node):
        return None
    name = key
    if key not in (holder.model_extra or ()):
        name = key.replace("-", "_")
    if name not in holder.model_fields_set:
        return None
    value = dict(holder)[name]
    # The 1.0 of an author's own key, as in mobilenet_1.0_224, stays as it was written.
    if isinstance(value, float) and name in type(holder).model_fields:
        return _whole(value)
    return value
