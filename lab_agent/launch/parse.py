"""The third stage of a launch: find the samples in what it printed, or left in a file."""

from pathlib import Path

from benchmark.core import limits
from benchmark.core.errors import UserError
from benchmark.core.results.measurement import Measurement
from benchmark.core.spec.files import Converter
from benchmark.parsers import Parsed, UnknownFormat, parse
from lab_agent.launch.context import JobContext
from lab_agent.launch.launch import Launch
from lab_agent.launch.setup import Setup

_OBSERVER_MARKER = "PyTorchObserver "
_OBSERVER_MARKERS = ("Caffe2Observer ", _OBSERVER_MARKER)
# The lab knows its own device better than a log does.
_DEVICE_CONDITIONS = ("device", "os", "build")


def parse_launch(launch: Launch) -> None:
    setup = launch.setup
    if setup.runner:
        results = setup.runner.read(launch.task)
        setup.batch.note(results.conditions)
        launch.reported += results.measurements
        launch.own_times = results.own_times
        return

    recipe = setup.recipe
    parser = setup.cell.test.parser or recipe.parser

    output_parser = parser
    for name in recipe.result_files:
        path = setup.workspace.pull(name)
        if path:
            launch.reported += parse_text(setup, read_results(path), parser, recipe.warmup)
            # The output may still hold observer lines, but not in the file's format.
            output_parser = None

    warmup = 0 if recipe.result_files else recipe.warmup
    in_files = {measurement.key for measurement in launch.reported}
    converter = setup.cell.model.converter
    for measurement in parse_text(setup, launch.output, output_parser, warmup, converter):
        if measurement.key not in in_files:
            launch.reported.append(measurement)


def parse_text(
    setup: Setup,
    text: str,
    parser: str | None = None,
    warmup: int = 0,
    converter: Converter | None = None,
) -> list[Measurement]:
    """Gives the measurements. The text's conditions and failures go to the cell's batch."""
    parsed = read_output(setup.context, text, parser, warmup, converter)
    if not parsed:
        return []

    failures = [f"{setup.program_name} reported a failure: {cause}" for cause in parsed.failures]
    if failures and not has_samples(list(parsed.measurements)):
        raise UserError(failures[0])
    setup.batch.failures += failures
    setup.batch.note_skipped_lines(parsed.skipped)

    conditions = dict(parsed.conditions)
    for name in _DEVICE_CONDITIONS:
        conditions.pop(name, None)
    setup.batch.note(conditions)
    return list(parsed.measurements)


def read_output(
    context: JobContext,
    output: str,
    parser: str | None = None,
    warmup: int = 0,
    converter: Converter | None = None,
) -> Parsed | None:
    """What a program's output reports, or None if it is in no known format."""
    if converter:
        output = "\n".join(_as_observer_line(line, converter) for line in output.splitlines())
    try:
        parsed = parse(output, parser, warmup)
    except UnknownFormat:
        return None
    for note in parsed.notes:
        context.say(note)
    return parsed


def read_results(path: Path) -> str:
    if path.stat().st_size > limits.OUTPUT_BYTES:
        most = f"{limits.OUTPUT_BYTES // 2**20} MiB"
        raise UserError(f"{path.name} is larger than {most}, so it is not read for results.")
    return path.read_text(encoding="utf-8-sig", errors="replace")


def has_samples(measurements: list[Measurement]) -> bool:
    return any(measurement.is_numeric for measurement in measurements)


def _as_observer_line(line: str, converter: Converter) -> str:
    """A spec's converter takes JSON after a marker of its own choice, or else on any line."""
    if any(marker in line for marker in _OBSERVER_MARKERS):
        return line
    _, marker, rest = line.partition(converter.args.get("identifier") or "{")
    if not marker:
        return line
    if marker == "{":
        rest = marker + rest
    return _OBSERVER_MARKER + rest
