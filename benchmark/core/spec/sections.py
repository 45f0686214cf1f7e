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
    """The section `platform_args` of a model, a test, a `preprocess` or a `postprocess`."""

    env: Environment = Field(
        default_factory=dict,
        description="Environment variables for the commands. A test's own `env` replaces them all.",
    )
    taskset: Annotated[str, Field(pattern=patterns.CPU_MASK)] | None = Field(
        None,
        description=(
            "Pins the device's commands to the cores of this hexadecimal mask. The test's `pin` "
            "outranks it."
        ),
    )
    sleep_before_run: Seconds = Field(0, description="Seconds to wait before each launch.")
    retry: int = Field(
        1,
        ge=1,
        le=10,
        description="How many times a failing command is tried in all, so 1 means no retry.",
    )
    retry_sleep: Seconds = Field(0, description="Seconds to wait between two tries.")
    ignore_status: bool = Field(
        False,
        description="Whether a command may end with a status other than 0 and not fail the test.",
    )


class _Commands(Node):
    commands: Texts = Field(
        default_factory=list, description="A list of shell commands, which `sh` runs in order."
    )
    command: Text = Field("", description="One shell command, in place of `commands`.")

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
    """The section `preprocess` or `postprocess` of a model or a test.

    Its commands run on the agent's host, so the agent's operator has to allow them. Their output is
    read for results too.
    """

    files: Files = Field(
        default_factory=dict, description="Files that these commands read or make, by key."
    )
    platform_args: PlatformArgs | None = Field(
        None,
        description=(
            "The variables and retries of these commands. Those of the test and the model do not "
            "apply."
        ),
    )


class App(Node):
    """The section `model.app`, which names an Android app.

    A further key, `result_file`, names a file in the app's own folder to read the results from.
    """

    package: Label = Field(description="The app's package, such as `org.pytorch.minibench`.")
    activity: Label = Field(
        description="The activity that the lab starts, such as `.BenchmarkActivity`."
    )


class Input(Node):
    """An entry of a test's `inputs`, under the input's name."""

    shapes: list[list[int]] = Field(
        min_length=1,
        description=(
            "A list of shapes, as in `[[1, 3, 224, 224]]`. Several shapes make one test for each, "
            "and every input must then list as many."
        ),
    )
    type: Label = Field(
        "float",
        description="The type of the input's values, in the word that the binary uses for it.",
    )


class Model(Node):
    """The section `model`, at the top level of a spec."""

    name: Label = Field(description="The name under which every result of the spec is shown.")
    format: Label = Field(
        "generic",
        description=(
            "The model's format, such as `onnx` or `tflite`. It chooses how a test with no "
            "commands is launched."
        ),
    )
    framework: Name = Field(
        "", description="Takes the place of `format` in that choice, if it names a known format."
    )
    files: Files = Field(
        default_factory=dict,
        description=(
            "The model's files, by key. Each is pushed to the device, and `{files.KEY}` is its "
            "path there."
        ),
    )
    libraries: list[FileEntry] = Field(
        default_factory=list,
        description=(
            "A list of shared libraries. They are pushed to the device and put on "
            "`LD_LIBRARY_PATH`, or on macOS `DYLD_LIBRARY_PATH`."
        ),
    )
    group: Name = Field(
        "",
        description=(
            "A name that is stored with the results, and filters as `group`. Each group has "
            "histories of its own. `--set group=NAME` replaces it."
        ),
    )
    repeat: Launches = Field(
        1, description="How many times each test is launched, unless the test gives `launches`."
    )
    cooldown: Seconds = Field(
        0,
        description=(
            "Seconds of rest after each test. The lab's own wait for a cool device usually serves "
            "better."
        ),
    )
    timeout: Timeout = Field(
        300,
        description=(
            "How long each command may take: a number of seconds, or a time such as `5 min`."
        ),
    )
    command_args: Text = Field(
        "",
        description="Shell text that is added to the end of every command that holds `{program}`.",
    )
    converter: Converter | None = Field(
        None,
        description="Reads results from lines of JSON that are not observer lines, as in FAI-PEP.",
    )
    preprocess: HostCommands | None = Field(
        None, description="Commands that run on the agent's host before a test's first launch."
    )
    postprocess: HostCommands | None = Field(
        None, description="Commands that run on the agent's host after a test's last launch."
    )
    platform_args: PlatformArgs | None = Field(
        None,
        description="How commands are started and retried, in tests that have no `platform_args`.",
    )
    platform: Name = Field(
        "",
        description=(
            "For ExecuTorch, `android` or `ios` says which benchmark app is meant. It does not "
            "choose the device."
        ),
    )
    app: App | None = Field(
        None, description="The Android app to start, where the program is an `.apk`."
    )
    category: Text = Field("", description="A remark of your own. It has no effect on the run.")
    description: Text = Field("", description="A remark of your own. It has no effect on the run.")
    kind: Text = Field(
        "",
        description=(
            "A remark of your own. Avoid `bare`, with which the lab marks a model that was given "
            "with no spec."
        ),
    )


class Test(_Commands, ProbeFields, BudgetFields, GoldenFields):
    """An item of the list `tests`, at the top level of a spec.

    Its commands run on the device, in a clean folder. Give one of `command`, `commands` and
    `arguments`, or none to have the lab build the command from `model.format`.
    """

    identifier: Name = Field(
        "",
        description=(
            "Names the test's results, and `{ID}` in it is the test's position. The default is "
            "the model's name for a lone test, and else the position."
        ),
    )
    arguments: Text = Field(
        "", description="Shell text that follows `{program}`, in place of a whole command."
    )
    flags: dict[Label, dict[Label, Scalar]] = Field(
        default_factory=dict,
        description=(
            "Adds or replaces flags in a command that the lab builds. They stand under the "
            "binary's key, as in `{tflite: {use_gpu: true}}`."
        ),
    )
    iter: Iterations = Field(
        -1,
        description=(
            "How many timed runs a launch makes, where -1 leaves that to the runner or the "
            "binary. Your own commands get the number, -1 too, through `{iter}`."
        ),
    )
    warmup: Iterations = Field(
        -1,
        description=(
            "How many runs come before the timed ones, where -1 leaves that to the runner or the "
            "binary. Your own commands get the number, -1 too, through `{warmup}`."
        ),
    )
    launches: Launches | None = Field(
        None,
        description=(
            "How many times the test is launched, by default the model's `repeat`. The samples of "
            "all launches are pooled, and the lab records which launch gave which."
        ),
    )
    timeout: Timeout | None = Field(
        None, description="How long each command may take. The default is the model's `timeout`."
    )
    duration: JsonValue = Field(
        None,
        description=(
            "Keeps the program running for this long, as in `10min`, to find the speed that lasts."
        ),
    )
    take_turns: bool | None = Field(
        None,
        description=(
            "Whether the two sides of a comparison both stay loaded and run by turns. The default "
            "is true for a built-in runner, and false for any other program."
        ),
    )
    parser: Name = Field(
        "",
        description=(
            "The name of the log format in which the program reports. By default the lab "
            "recognises it from the output."
        ),
    )
    files: Files = Field(
        default_factory=dict,
        description=(
            "Files for the commands on the agent's host, by key. One is pushed only if a command "
            "on the device names it."
        ),
    )
    input_files: Files = Field(
        default_factory=dict,
        description=(
            "Files that are pushed to the device, by key. For a built-in runner, the key is the "
            "name or the position of the input that the file fills."
        ),
    )
    output_files: Outputs = Field(
        default_factory=dict, description="Files that the program writes, by key."
    )
    inputs: dict[Label, Input] = Field(
        default_factory=dict,
        description="The shape and type of each input, by name, for a command that the lab builds.",
    )
    preprocess: HostCommands | None = Field(
        None, description="Commands that run on the agent's host before each launch."
    )
    postprocess: HostCommands | None = Field(
        None, description="Commands that run on the agent's host after each launch."
    )
    platform_args: PlatformArgs | None = Field(
        None,
        description="How commands are started and retried. It replaces the model's as a whole.",
    )
    env: Environment = Field(
        default_factory=dict, description="Environment variables for the commands."
    )
    log_output: bool = Field(
        True,
        description=(
            "Accepted for FAI-PEP's sake, with no effect. The job's log always has the program's "
            "output."
        ),
    )
    statistics: list[Annotated[str, AfterValidator(known_statistic)]] = Field(
        default_factory=list,
        description=(
            "Further statistics to show, such as `p99`. They become columns in the terminal, and "
            "`statistics` in `--json`."
        ),
    )
    matrix: dict[Label, Annotated[list[Scalar], Field(min_length=1)]] = Field(
        default_factory=dict,
        max_length=50,
        description=(
            "A list of values for each of some keys, as in `{threads: [1, 4]}`. The test runs "
            "once for every combination."
        ),
    )
    exclude: list[Annotated[dict[Label, Scalar], Field(min_length=1)]] = Field(
        default_factory=list,
        description="A list of combinations to leave out of the matrix, as in `[{threads: 4}]`.",
    )
    requires: Requires | None = Field(None, description="What a device must have to run this test.")
    description: Text = Field("", description="A remark of your own. It has no effect on the run.")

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
    """The top level of a spec's file."""

    model: Model = Field(
        description="What is measured: the model's name, its format and its files."
    )
    tests: list[Test] = Field(
        min_length=1,
        max_length=limits.CELLS_PER_JOB,
        description="A list of the ways in which the model is run.",
    )
    program: dict[Label, FileEntry] = Field(
        default_factory=dict,
        description=(
            "The benchmark program, `{program}`: one file, or one for each ABI, as in "
            "`{arm64-v8a: bench64, armeabi-v7a: bench32}`. `--program` replaces it."
        ),
    )
    programs: Files = Field(
        default_factory=dict,
        description="Further programs, by key. Each key is a placeholder for that program.",
    )
    default_args: dict[Name, JsonValue] = Field(
        default_factory=dict,
        description="Default flags for FAI-PEP's `run_bench`. No other command reads them.",
    )

    @field_validator("program", mode="before")
    @classmethod
    def _one_program_suits_any_abi(cls, given: object) -> object:
        is_entry = isinstance(given, dict) and ("location" in given or "filename" in given)
        if is_entry or isinstance(given, str):
            return {ANY_ABI: given}
        return given
