"""A cell: one test at one point of its matrix, with all that is needed to run it."""

from collections.abc import Iterator, Sequence
from functools import reduce
from typing import cast

from pydantic import Field, JsonValue
from pydantic_core import to_jsonable_python

from benchmark.core.device import DeviceInfo
from benchmark.core.fields import Label, Message, Text
from benchmark.core.results.measurement import Params
from benchmark.core.spec.files import FileEntry, is_url
from benchmark.core.spec.node import Location, Node, as_text, walk
from benchmark.core.spec.sections import ANY_ABI, Model, PlatformArgs, Steps, Test


class Cell(Message):
    model: Model
    test: Test
    position: int = Field(0, ge=0, description="Of the test in its spec")
    params: Params = Field(default_factory=dict)
    settings: dict[Label, Text] = Field(default_factory=dict, description="From --set")
    program: dict[Label, FileEntry] = Field(default_factory=dict, description="By ABI")
    programs: dict[Label, FileEntry] = Field(default_factory=dict)

    @property
    def label(self) -> str:
        return cell_label(self.test.identifier, self.params)

    @property
    def launches(self) -> int:
        return self.test.launches or self.model.repeat

    @property
    def timeout(self) -> float:
        """Seconds for each command. A power test is ended by its collection time, which must come first."""
        collection = self.test.collection_seconds
        return max(self.test.timeout or self.model.timeout, collection + 30 if collection else 0)

    @property
    def platform_args(self) -> PlatformArgs:
        return self.test.platform_args or self.model.platform_args or PlatformArgs()

    @property
    def env(self) -> dict[str, str]:
        return self.test.env or self.platform_args.env

    @property
    def commands(self) -> list[str]:
        """The author's commands for the device. With none, the model's framework builds them."""
        return ["{program} {arguments}"] if self.test.arguments else self.test.own_commands

    @property
    def host_steps(self) -> list[Steps]:
        steps = (
            self.model.preprocess,
            self.test.preprocess,
            self.test.postprocess,
            self.model.postprocess,
        )
        return [step for step in steps if step and step.own_commands]

    def with_extra_args(self, templates: Sequence[str]) -> list[str]:
        """`command_args` follows each command that has {program}, and `pep_extra_args` a lone command."""
        commands = []
        for template in templates:
            for piece, applies in (
                ("command_args", "{program}" in template),
                ("pep_extra_args", len(templates) == 1),
            ):
                if applies and self.value(piece) and f"{{{piece}}}" not in template:
                    template = f"{template.rstrip()} {{{piece}}}"
            commands.append(template)
        return commands

    def files(self) -> Iterator[tuple[Location, FileEntry]]:
        return ((at, node) for at, node in walk(self) if isinstance(node, FileEntry))

    def program_for(self, device: DeviceInfo) -> FileEntry | None:
        """The build for the ABI that the device prefers."""
        return next(
            (self.program[abi] for abi in (*device.facts.abis, ANY_ABI) if abi in self.program),
            None,
        )

    def unmet_by(self, device: DeviceInfo) -> str | None:
        """Why the device cannot run this cell, if it cannot."""
        if self.program and not self.program_for(device):
            return f"needs ABI {' or '.join(self.program)}, has {', '.join(device.facts.abis) or 'none known'}"
        if self.host_steps and not device.host_commands:
            return "needs preprocess or postprocess commands on the agent's host: start it with --host-commands"
        if not device.host_commands and any(is_url(entry.location) for _, entry in self.files()):
            return "needs a URL to be downloaded on the agent's host: start it with --host-commands"
        return self.test.requires.unmet_by(device) if self.test.requires else None

    def value(self, name: str) -> JsonValue:
        """What a dotted name stands for: in the settings, else the matrix, else the test, else the model."""
        for given in (self.settings, self.params):
            if name in given:
                return given[name]
        for section in (self.test, self.model):
            if (found := reduce(_written, name.split("."), cast(object, section))) is not None:
                return cast(JsonValue, to_jsonable_python(found))
        # No other default is a placeholder.
        defaults: dict[str, JsonValue] = {
            "iter": -1,
            "warmup": -1,
            "repeat": self.launches,
            "launches": self.launches,
        }
        defaults.update(timeout=_whole(self.timeout), command_args="", pep_extra_args="")
        return defaults.get(name)


def cell_label(identifier: str, params: Params) -> str:
    """A test, with its point of the matrix."""
    point = ", ".join(f"{key}={as_text(value)}" for key, value in params.items())
    return f"{identifier} ({point})" if point else identifier


def _whole(number: float) -> float:
    """Validation makes 300.0 of a field's 300. An author's own 1.0, as in mobilenet_1.0_224, is never put here."""
    return int(number) if number == int(number) else number


def _written(holder: object, key: str) -> object:
    """What the author wrote under a key of a section or a mapping."""
    if not isinstance(holder, Node):
        return holder.get(key) if isinstance(holder, dict) else None
    name = key if key in (holder.model_extra or ()) else key.replace("-", "_")
    value = dict(holder)[name] if name in holder.model_fields_set else None
    return (
        _whole(value) if isinstance(value, float) and name in type(holder).model_fields else value
    )
