"""The fourth stage of a launch: fetch its files, while its folder is still on the device."""

from benchmark.core.errors import UserError
from lab_agent.frameworks.runner import Task
from lab_agent.launch.launch import Launch
from lab_agent.launch.parse import parse_text, read_results
from lab_agent.launch.setup import Setup


def collect_files(launch: Launch) -> None:
    setup = launch.setup
    if launch.task == Task.MEASURE and setup.cell.test.golden:
        # It loads numpy, whose 70 ms would be a fifth of a run that has no golden outputs.
        from lab_agent.launch.golden import compare_with_golden

        launch.collected += compare_with_golden(setup.workspace)
    # A built-in runner writes the test's outputs only when it measures.
    if launch.task == Task.MEASURE or not setup.runner:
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
        setup.batch.output_files[key] = path
        if output.upload:
            setup.batch.artifacts[name] = path
        if output.converter:
            launch.collected += parse_text(setup, read_results(path), converter=output.converter)


def _collect_artifacts(setup: Setup) -> None:
    for name in setup.recipe.artifacts:
        path = setup.workspace.pull(name)
        if path:
            setup.batch.artifacts[name] = path
