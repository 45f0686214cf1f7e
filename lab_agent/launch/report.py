"""The last stage of a launch: join what the program, the host and the probes measured."""

from benchmark.core.errors import UserError
from benchmark.core.results.measurement import Measurement
from lab_agent.frameworks.runner import Task
from lab_agent.launch.diagnosis import last_lines
from lab_agent.launch.host_commands import run_on_host
from lab_agent.launch.launch import Launch
from lab_agent.launch.parse import has_samples
from lab_agent.launch.run import command_line
from lab_agent.launch.setup import Setup

_EXAMPLE = """PyTorchObserver {"type": "NET", "metric": "latency", "unit": "ms", "value": 1.5}"""


def report_launch(launch: Launch) -> list[Measurement]:
    setup = launch.setup
    batch = setup.batch
    found = launch.reported + launch.collected
    found += run_on_host(setup, setup.cell.test.postprocess, "postprocess")

    if launch.task == Task.PROFILE:
        # A comparison profiles many launches, long after those that it measured.
        if not setup.side:
            batch.recording.extend(launch.recording)
        # Profiling slows the whole model down, so only its operators are kept. Its conditions are
        # not those under which the latency was measured.
        return batch.named(measurement for measurement in found if measurement.scope != "net")

    batch.recording = launch.recording
    batch.command = "\n".join(command_line(command) for command in launch.commands)
    batch.output_without_samples = None if has_samples(found) else launch.output
    # The model's postprocess may yet report for all the launches at once.
    if not setup.cell.model.postprocess:
        _require_samples(setup)

    # A program that measures something itself knows better than a probe outside it.
    reported = {(measurement.type, measurement.metric) for measurement in found}
    for measurement in launch.measurements:
        if (measurement.type, measurement.metric) not in reported:
            found.append(measurement)

    batch.note(launch.conditions)
    setup.workspace.index += 1
    return batch.named(found)


def conclude_cell(setup: Setup) -> list[Measurement]:
    """Comes once, after the last launch. Gives what the model's postprocess reported."""
    found = run_on_host(setup, setup.cell.model.postprocess, "model.postprocess")
    if not has_samples(found):
        _require_samples(setup)
    return setup.batch.named(found)


def _require_samples(setup: Setup) -> None:
    output = setup.batch.output_without_samples
    if output is None:
        return
    raise UserError(
        f"{setup.program_name} printed no samples. Print lines like {_EXAMPLE}, "
        f'or name its format in "parser".{last_lines(output)}'
    )
