"""Launches one cell on one device, as often as it is asked to."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from benchmark.core import limits
from benchmark.core.errors import AilabError, UserError
from benchmark.core.results.measurement import Measurement
from benchmark.core.results.result import MaybeSide
from benchmark.core.spec.cell import Cell
from benchmark.core.spec.sections import PlatformArgs, Steps
from benchmark.parsers import Parsed
from lab_agent.deadline import Deadline
from lab_agent.devices.base import Command, LocalFile
from lab_agent.execution.admission import admit
from lab_agent.execution.record import Record
from lab_agent.frameworks import recipe_for
from lab_agent.frameworks.builtin import DESCRIPTION, TENSORS
from lab_agent.launch.commands import read_output, run_command, shown
from lab_agent.launch.context import CALL_SECONDS, TRANSFER_SECONDS, JobContext
from lab_agent.launch.diagnosis import last_lines
from lab_agent.launch.golden import compare_with_golden
from lab_agent.launch.state import Launch, Task
from lab_agent.launch.workspace import Workspace
from lab_agent.probes import PROBES, Probe

# Tells a program in a comparison which side it is: 0 or 1.
SIDE_VARIABLE = "AIBENCH_TREATMENT_GROUP"
# All that is wanted of a built-in runner after such a launch.
_LEFT_BY = {Task.DESCRIBE: DESCRIPTION, Task.REHEARSE: TENSORS}
_EXAMPLE = """PyTorchObserver {"type": "NET", "metric": "latency", "unit": "ms", "value": 1.5}"""


class Trial:
    """Call `prepare`, then `launch` for each launch, then `conclude`, and give what is to be kept to `record.store`."""

    def __init__(self, context: JobContext, cell: Cell, side: MaybeSide = "") -> None:
        self.context = context
        self.cell = cell
        self.side = side
        self.recipe = recipe_for(cell)
        self.workspace = Workspace(context, cell, self.recipe, context.scratch / (side or "cell"))
        self.record = Record(context, cell, self.recipe, side)
        # What the output says has failed, beside the parts that gave results.
        self.failures: list[str] = []
        self.is_at_fault = False
        # What the last launch called each of the test's output_files.
        self.output_names: dict[str, str] = {}
        self._broken_lines = 0
        # The output of the last launch, if it held no samples.
        self._unsampled: str | None = None

    def prepare(self) -> list[Measurement]:
        admit(self.context, self.cell, self.recipe)
        self.workspace.stage_host()
        return self.record.named(self._on_host(self.cell.model.preprocess, "model.preprocess"))

    def launch(self, task: Task = Task.MEASURE) -> list[Measurement]:
        """Start the program afresh. A profiled launch gives only its operators."""
        return self.finish(self.run(task))

    def run(self, task: Task) -> Launch:
        """All of a launch that needs the device, which it has to itself."""
        launch = self.begin(task)
        with staged(self.context, self.workspace.device_files()):
            self.context.sleep(self.cell.platform_args.sleep_before_run)
            with probed(launch, PROBES):
                self._start_commands(launch)
                self.read(launch)
            self.collect(launch)
        return launch

    def begin(self, task: Task, subfolder: str = "") -> Launch:
        self.workspace.subfolder = subfolder
        found = self._on_host(self.cell.test.preprocess, "preprocess")
        commands, folder = self._commands(task), self.workspace.folder
        return Launch(
            self.context, self.cell, commands, folder, task, self.recipe.app, collected=found
        )

    def read(self, launch: Launch) -> None:
        """Find the samples in what the commands printed, or left in a file."""
        cell, recipe = self.cell, self.recipe
        if launch.task == Task.DESCRIBE:
            return
        if launch.task == Task.MEASURE:
            self.record.command = "\n".join(map(shown, launch.commands))
        texts = [_read(path) for path in map(self.workspace.pull, recipe.result_files) if path]
        parser = cell.test.parser or recipe.parser
        # Where the results come in a file, the output may still hold observer lines, but not in the file's format.
        for text in texts:
            launch.reported += self._take(read_output(self.context, text, parser, recipe.warmup))
        warmup = 0 if recipe.result_files else recipe.warmup
        parsed = read_output(
            self.context, launch.output, None if texts else parser, warmup, cell.model.converter
        )
        in_files = {measurement.key for measurement in launch.reported}
        launch.reported += [
            measurement for measurement in self._take(parsed) if measurement.key not in in_files
        ]

    def collect(self, launch: Launch) -> None:
        """Fetch the launch's files, while its folder is still on the device."""
        workspace = self.workspace
        if launch.task in _LEFT_BY and self.recipe.describe_commands:
            workspace.pull(_LEFT_BY[launch.task])
            return
        if launch.task == Task.PROFILE and self.recipe.describe_commands:
            self._keep_artifacts()
            return
        if launch.task == Task.MEASURE:
            launch.collected += compare_with_golden(workspace)
        for key, output in self.cell.test.output_files.items():
            name = self.output_names[key] = workspace.output_name(output)
            if not (path := workspace.pull(name)):
                raise UserError(
                    f'{self.name} did not write output_files.{key} ("{name}") in its folder.'
                )
            if output.upload:
                self.record.artifacts[name] = path
            if output.converter:
                launch.collected += self._take(
                    read_output(self.context, _read(path), converter=output.converter)
                )
        self._keep_artifacts()

    def finish(self, launch: Launch) -> list[Measurement]:
        found = (
            launch.reported
            + launch.collected
            + self._on_host(self.cell.test.postprocess, "postprocess")
        )
        if launch.task == Task.PROFILE:
            return self.record.named(
                measurement for measurement in found if measurement.scope != "net"
            )
        # A model's postprocess may report for all launches at once.
        self._unsampled = (
            None if any(measurement.is_numeric for measurement in found) else launch.output
        )
        if not self.cell.model.postprocess:
            self._refuse_unsampled()
        self.workspace.index += 1
        self.record.note(launch.conditions)
        # A program that measures something itself knows better than a probe outside it.
        reported = {(measurement.type, measurement.metric) for measurement in found}
        return self.record.named(
            found + [m for m in launch.measurements if (m.type, m.metric) not in reported]
        )

    def conclude(self) -> list[Measurement]:
        found = self._on_host(self.cell.model.postprocess, "model.postprocess")
        if not any(measurement.is_numeric for measurement in found):
            self._refuse_unsampled()
        return self.record.named(found)

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Note that an error from within is this trial's, and not the other side's."""
        try:
            yield
        except UserError:
            self.is_at_fault = True
            raise

    @property
    def name(self) -> str:
        """What an error calls its program."""
        if program := self.workspace.program:
            return program.given_as or program.filename
        return "The command" if self.cell.commands else "The runner"

    def _refuse_unsampled(self) -> None:
        if self._unsampled is not None:
            raise UserError(
                f'{self.name} printed no samples. Print lines like {_EXAMPLE}, or name its format in "parser".'
                + last_lines(self._unsampled)
            )

    def _commands(self, task: Task) -> list[Command]:
        recipe, names = self.recipe, self.workspace.placeholders()
        env = {name: names.text(value) for name, value in {**recipe.env, **self.cell.env}.items()}
        if self.cell.model.libraries:
            is_mac = self.context.device.info.facts.os == "macOS"
            variable = "DYLD_LIBRARY_PATH" if is_mac else "LD_LIBRARY_PATH"
            env[variable] = ":".join(filter(None, [self.workspace.folder, env.get(variable)]))
        if self.side:
            env[SIDE_VARIABLE] = str(int(self.side == "treatment"))
        by_task = {
            Task.PROFILE: recipe.profile_commands,
            Task.DESCRIBE: recipe.describe_commands,
            Task.REHEARSE: recipe.rehearsal_commands,
        }
        templates = self.cell.with_extra_args(by_task.get(task) or recipe.commands)
        return [Command(names.shell(template), dict(env)) for template in templates]

    def _start_commands(self, launch: Launch) -> None:
        cell = self.cell
        for number, command in enumerate(launch.commands, start=1):
            name = self.name if len(launch.commands) == 1 else f"Command {number}"
            ended, output, seconds = run_command(
                self.context, self.context.device, command, name, cell.timeout, cell.platform_args
            )
            launch.exits.append(ended)
            launch.seconds.append(seconds)
            launch.output += output

    def _keep_artifacts(self) -> None:
        for name in self.recipe.artifacts:
            if path := self.workspace.pull(name):
                self.record.artifacts[name] = path

    def _on_host(self, steps: Steps | None, name: str) -> list[Measurement]:
        if not steps:
            return []
        args, names, output = (
            steps.platform_args or PlatformArgs(),
            self.workspace.placeholders(on_host=True),
            "",
        )
        for number, template in enumerate(steps.own_commands):
            command = Command(
                names.shell(template), {key: names.text(value) for key, value in args.env.items()}
            )
            where = f"{name}.commands[{number}]"
            output += run_command(
                self.context, self.workspace.host, command, where, self.cell.timeout, args
            )[1]
        return self._take(read_output(self.context, output, converter=self.cell.model.converter))

    def _take(self, parsed: Parsed | None) -> list[Measurement]:
        if not parsed:
            return []
        if parsed.failures and not any(
            measurement.is_numeric for measurement in parsed.measurements
        ):
            raise UserError(f"{self.name} reported a failure: {parsed.failures[0]}")
        self.failures += (
            f"{self.name} reported a failure: {failure}" for failure in parsed.failures
        )
        if parsed.skipped:
            self._broken_lines += parsed.skipped
            self.record.note(
                {"output_note": f"Broken lines of the output were skipped: {self._broken_lines:,}."}
            )
        # The lab knows its own device better than a log does.
        self.record.note(
            {
                key: value
                for key, value in parsed.conditions.items()
                if key not in ("device", "os", "build")
            }
        )
        return list(parsed.measurements)


@contextmanager
def staged(context: JobContext, files: Sequence[LocalFile]) -> Iterator[None]:
    try:
        context.device.stage(files, context.deadline(TRANSFER_SECONDS))
        yield
    finally:
        # The job may have been stopped, which must not stop this. A device that fails here fails the next call too.
        with suppress(AilabError):
            context.device.clear(Deadline(CALL_SECONDS))


@contextmanager
def probed(launch: Launch, probes: Sequence[Probe]) -> Iterator[None]:
    with ExitStack() as stack:
        for probe in probes:
            stack.enter_context(probe(launch))
        yield


def _read(path: Path) -> str:
    if path.stat().st_size > limits.OUTPUT_BYTES:
        raise UserError(
            f"{path.name} is larger than {limits.OUTPUT_BYTES // 2**20} MiB, so it is not read for results."
        )
    return path.read_text(encoding="utf-8-sig", errors="replace")
