"""The fourth stage of a launch: fetch its files, while its folder is still on the device."""

from benchmark.core.errors import UserError
from lab_agent.frameworks.builtin import DESCRIPTION, TENSORS
from lab_agent.launch.parse import parse_text, read_results
from lab_agent.launch.setup import Setup
from lab_agent.launch.state import Launch, Task

# All that is wanted of a built-in runner after such a launch.
_LEFT_BY = {Task.DESCRIBE: DESCRIPTION, Task.REHEARSE: TENSORS}


def collect_files(launch: Launch) -> None:
    setup = launch.setup
    is_built_in = bool(setup.recipe.describe_commands)
    if is_built_in and launch.task in _LEFT_BY:
        setup.workspace.pull(_LEFT_BY[launch.task])
        return
    if launch.task == Task.MEASURE and setup.cell.test.golden:
        # It loads numpy, whose 70 ms would be a fifth of a run that has no golden outputs.
        from lab_agent.launch.golden import compare_with_golden

        launch.collected += compare_with_golden(setup.workspace)
    # A built-in runner writes no outputs while it profiles.
    if not (is_built_in and launch.task == Task.PROFILE):
        _collect_output_files(launch)
    _collect_artifacts(setup)


def _collect_output_files(launch: Launch) -> None:
    setup = launch.setup
    for key, output in setup.cell.test.output_files.items():
        name = setup.workspace.output_name(output)
        path = setup.workspace.pull(name)
        if not path:
            raise UserError(
                f'{setup.program_name} did not write output_files.{key} ("{name}") in its folder.'
            )
        setup.record.output_files[key] = path
        if output.upload:
            setup.record.artifacts[name] = path
        if output.converter:
            launch.collected += parse_text(setup, read_results(path), converter=output.converter)


def _collect_artifacts(setup: Setup) -> None:
    for name in setup.recipe.artifacts:
        path = setup.workspace.pull(name)
        if path:
            setup.record.artifacts[name] = path
