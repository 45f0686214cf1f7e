"""A spec as its author writes it: a model and its tests."""

import re
from typing import Annotated, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    JsonValue,
    field_validator,
    model_validator,
)

from benchmark.core import limits, patterns
from benchmark.core.errors import shown
from benchmark.core.fields import Label, Name, Scalar, Text
from benchmark.core.spec.budget import BudgetFields, known_statistic
from benchmark.core.spec.files import Converter, FileEntry, OutputFile
from benchmark.core.spec.golden import GoldenFields
from benchmark.core.spec.node import Environment, Node, Seconds, Texts, Timeout
from benchmark.core.spec.probes import ProbeFields
from benchmark.core.spec.requires import Requires

ANY_ABI = "any"


def _count_or_placeholder(value: object) -> object:
    if isinstance(value, str) and re.fullmatch(r"\{[^{}]+\}", value):
        return value
    if not re.fullmatch(r"-1|\d{1,12}", str(value).strip().removesuffix(".0")):
        raise ValueError(f"should be a whole number (it is {shown(value)})")
    return int(float(str(value)))


def _by_position(entries: object) -> object:
    if not isinstance(entries, list):
        return entries
    return {str(index): entry for index, entry in enumerate(entries)}


Iterations = Annotated[int | str, BeforeValidator(_count_or_placeholder)]
Launches = Annotated[int, Field(ge=1, le=limits.LAUNCHES)]
Files = Annotated[dict[Label, FileEntry], BeforeValidator(_by_position)]
Outputs = Annotated[dict[Label, OutputFile], BeforeValidator(_by_position)]


class PlatformArgs(Node):
    env: Environment = Field(default_factory=dict)
    taskset: Annotated[str, Field(pattern=patterns.CPU_MASK)] | None = None
    sleep_before_run: Seconds = 0
    retry: int = Field(1, ge=1, le=10, description="Tries of a command that fails")
    retry_sleep: Seconds = 0
    ignore_status: bool = False


class _Commands(Node):
    commands: Texts = Field(default_factory=list)
    command: Text = ""

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        if self.commands and self.command:
            raise ValueError('has both "command" and "commands". Keep one')
        return self

    @property
    def own_commands(self) -> list[str]:
        """With LF for Windows' line ends: to `sh`, a CR would be part of the line's last word."""
        commands = [self.command] if self.command else self.commands
        return [command.replace("\r\n", "\n") for command in commands]


class HostCommands(_Commands):
    """Commands that run on the agent's host, around a launch."""

    files: Files = Field(default_factory=dict)
    platform_args: PlatformArgs | None = None


class App(Node):
    package: Label
    activity: Label


class Input(Node):
    shapes: list[list[int]] = Field(min_length=1)
    type: Label = "float"


class Model(Node):
    name: Label
    format: Label = "generic"
    framework: Name = ""
    files: Files = Field(default_factory=dict)
    libraries: list[FileEntry] = Field(default_factory=list)
    group: Name = ""
    repeat: Launches = 1
    cooldown: Seconds = 0
    timeout: Timeout = 300
    command_args: Text = ""
    converter: Converter | None = None
    preprocess: HostCommands | None = None
    postprocess: HostCommands | None = None
    platform_args: PlatformArgs | None = None
    platform: Name = ""
    app: App | None = None
    category: Text = ""
    description: Text = ""
    kind: Text = ""


class Test(_Commands, ProbeFields, BudgetFields, GoldenFields):
    identifier: Name = ""
    arguments: Text = Field("", description="The shell text after {program}")
    flags: dict[Label, dict[Label, Scalar]] = Field(
        default_factory=dict, description="By framework: --key value"
    )
    iter: Iterations = -1
    warmup: Iterations = -1
    launches: Launches | None = None
    timeout: Timeout | None = None
    duration: JsonValue = Field(None, description='Keeps the program running, as in "10min"')
    take_turns: bool | None = Field(
        None, description="In a comparison. Default: if a built-in runner is used"
    )
    parser: Name = ""
    files: Files = Field(default_factory=dict)
    input_files: Files = Field(default_factory=dict)
    output_files: Outputs = Field(default_factory=dict)
    inputs: dict[Label, Input] = Field(default_factory=dict)
    preprocess: HostCommands | None = None
    postprocess: HostCommands | None = None
    platform_args: PlatformArgs | None = None
    env: Environment = Field(default_factory=dict)
    log_output: bool = True
    statistics: list[Annotated[str, AfterValidator(known_statistic)]] = Field(default_factory=list)
    matrix: dict[Label, Annotated[list[Scalar], Field(min_length=1)]] = Field(
        default_factory=dict, max_length=50
    )
    exclude: list[Annotated[dict[Label, Scalar], Field(min_length=1)]] = Field(default_factory=list)
    requires: Requires | None = None
    description: Text = ""

    @model_validator(mode="before")
    @classmethod
    def _old_commands_are_flags(cls, given: object) -> object:
        if isinstance(given, dict) and isinstance(given.get("commands"), dict):
            return given | {"commands": [], "flags": given["commands"]}
        return given

    @model_validator(mode="after")
    def _arguments_stand_alone(self) -> Self:
        if self.arguments and self.own_commands:
            raise ValueError('has both "arguments" and commands. Keep one')
        return self


class Spec(Node):
    model: Model
    tests: list[Test] = Field(min_length=1, max_length=limits.CELLS_PER_JOB)
    program: dict[Label, FileEntry] = Field(
        default_factory=dict, description="One file, or one for each ABI"
    )
    programs: Files = Field(default_factory=dict, description="Further programs, by placeholder")
    default_args: dict[Name, JsonValue] = Field(default_factory=dict)

    @field_validator("program", mode="before")
    @classmethod
    def _one_program_suits_any_abi(cls, given: object) -> object:
        is_entry = isinstance(given, dict) and ("location" in given or "filename" in given)
        if is_entry or isinstance(given, str):
            return {ANY_ABI: given}
        return given
