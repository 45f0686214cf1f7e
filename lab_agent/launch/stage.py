"""The first stage of a launch: write its commands, and put its files on the device."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from benchmark.core.errors import AilabError
from benchmark.core.results.measurement import Measurement
from benchmark.core.spec.placeholders import Placeholders
from lab_agent.deadline import Deadline
from lab_agent.devices.base import Command, LocalFile
from lab_agent.launch.admission import admit
from lab_agent.launch.context import CALL_SECONDS, TRANSFER_SECONDS, JobContext
from lab_agent.launch.host_commands import run_on_host
from lab_agent.launch.setup import Setup
from lab_agent.launch.state import Launch, Task

# Tells a program in a comparison which side it is: 0 for the control, 1 for the treatment.
SIDE_VARIABLE = "AIBENCH_TREATMENT_GROUP"


def prepare_cell(setup: Setup) -> list[Measurement]:
    """Comes once, before the first launch. Gives what the model's preprocess reported."""
    admit(setup.context, setup.cell, setup.recipe)
    setup.workspace.stage_host()
    reported = run_on_host(setup, setup.cell.model.preprocess, "model.preprocess")
    return setup.record.named(reported)


def prepare_launch(setup: Setup, task: Task, subfolder: str = "") -> Launch:
    """Two launches that share the device each have a `subfolder`."""
    workspace = setup.workspace
    workspace.subfolder = subfolder
    # It may make some of the files, so it goes first.
    preprocessed = run_on_host(setup, setup.cell.test.preprocess, "preprocess")
    return Launch(
        setup=setup,
        task=task,
        commands=_commands(setup, task),
        folder=workspace.folder,
        files=workspace.device_files(),
        collected=preprocessed,
    )


@contextmanager
def staged(context: JobContext, files: Sequence[LocalFile]) -> Iterator[None]:
    try:
        context.device.stage(files, context.deadline(TRANSFER_SECONDS))
        yield
    finally:
        # This deadline is its own, so that a cancel does not stop the clearing too. A device that
        # fails here will fail its next call as well.
        with suppress(AilabError):
            context.device.clear(Deadline(CALL_SECONDS))


def _commands(setup: Setup, task: Task) -> list[Command]:
    recipe = setup.recipe
    by_task = {
        Task.PROFILE: recipe.profile_commands,
        Task.DESCRIBE: recipe.describe_commands,
        Task.REHEARSE: recipe.rehearsal_commands,
    }
    templates = setup.cell.with_extra_args(by_task.get(task) or recipe.commands)
    placeholders = setup.workspace.placeholders()
    environment = _environment(setup, placeholders)
    return [Command(placeholders.shell(template), dict(environment)) for template in templates]


def _environment(setup: Setup, placeholders: Placeholders) -> dict[str, str]:
    environment = {}
    for name, template in {**setup.recipe.env, **setup.cell.env}.items():
        environment[name] = placeholders.text(template)

    if setup.cell.model.libraries:
        variable = "LD_LIBRARY_PATH"
        if setup.context.device.info.facts.os == "macOS":
            variable = "DYLD_LIBRARY_PATH"
        folders = [setup.workspace.folder]
        if environment.get(variable):
            folders.append(environment[variable])
        environment[variable] = ":".join(folders)

    if setup.side:
        environment[SIDE_VARIABLE] = "1" if setup.side == "treatment" else "0"
    return environment
