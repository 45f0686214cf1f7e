"""The first stage of a launch: write its commands, and put its files on the device."""

import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from benchmark.core.errors import AilabError
from benchmark.core.results.measurement import Measurement
from benchmark.core.spec.placeholders import Placeholders
from lab_agent.deadline import Deadline
from lab_agent.devices.base import Command, LocalFile
from lab_agent.frameworks.runner import Task
from lab_agent.launch.admission import admit, is_harmless
from lab_agent.launch.context import CALL_SECONDS, TRANSFER_SECONDS, JobContext
from lab_agent.launch.host_commands import run_on_host
from lab_agent.launch.launch import Launch
from lab_agent.launch.parse import parse_launch
from lab_agent.launch.run import run_commands
from lab_agent.launch.setup import Setup

# Tells a program in a comparison which side it is: 0 for the control, 1 for the treatment.
SIDE_VARIABLE = "AIBENCH_TREATMENT_GROUP"


def prepare_cell(setup: Setup) -> list[Measurement]:
    """Comes once, before the first launch. Gives what the model's preprocess reported."""
    admit(setup.context, setup.cell, setup.recipe)
    if setup.recipe.check_device:
        setup.recipe.check_device(setup.workspace)
    if setup.recipe.own_program:
        setup.workspace.own_program = setup.recipe.own_program(setup.workspace)
    setup.workspace.stage_host()
    reported = run_on_host(setup, setup.cell.model.preprocess, "model.preprocess")
    return setup.batch.named(reported)


def prepare_launch(setup: Setup, task: Task, subfolder: str = "") -> Launch:
    """Two launches that share the device each have a `subfolder`."""
    setup.workspace.subfolder = subfolder
    preprocessed = prepare_files(setup)
    if setup.runner and setup.runner.needs_profile():
        _launch_beforehand(setup, Task.PROFILE)
    launch = _new_launch(setup, task)
    launch.collected += preprocessed
    return launch


def prepare_files(setup: Setup) -> list[Measurement]:
    """Run the test's preprocess, which may make some of the files, and give what it reported.

    A built-in runner then learns what the model takes: from its file, or else from the device.
    """
    reported = run_on_host(setup, setup.cell.test.preprocess, "preprocess")
    if setup.runner and setup.runner.needs_description():
        _launch_beforehand(setup, Task.DESCRIBE)
    return reported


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


def _launch_beforehand(setup: Setup, task: Task) -> None:
    """Only a built-in runner learns from it. It measures nothing, so it has no probes."""
    launch = _new_launch(setup, task)
    with staged(setup.context, launch.files):
        run_commands(launch)
        parse_launch(launch)


def _new_launch(setup: Setup, task: Task) -> Launch:
    workspace = setup.workspace
    placeholders = workspace.placeholders()
    library_folders = [workspace.folder] if workspace.has_libraries else []
    if setup.runner:
        invocation = setup.runner.invocation(task)
        scripts = [shlex.join(invocation.words)]
        files = workspace.device_files(invocation.files)
        if invocation.library_folder:
            library_folders.append(f"{workspace.folder}/{invocation.library_folder}")
    else:
        scripts = [placeholders.shell(template) for template in _templates(setup, task)]
        files = workspace.device_files()
    environment = _environment(setup, placeholders, library_folders)
    harmless = is_harmless(setup.cell, setup.recipe)
    commands = [Command(script, dict(environment), is_harmless=harmless) for script in scripts]
    return Launch(setup, task, commands, workspace.folder, files)


def _templates(setup: Setup, task: Task) -> list[str]:
    recipe = setup.recipe
    if task == Task.PROFILE and recipe.profile_commands:
        return setup.cell.with_extra_args(recipe.profile_commands)
    return setup.cell.with_extra_args(recipe.commands)


def _environment(
    setup: Setup, placeholders: Placeholders, library_folders: Sequence[str]
) -> dict[str, str]:
    environment = {}
    for name, template in {**setup.recipe.env, **setup.cell.env}.items():
        environment[name] = placeholders.text(template)

    if library_folders:
        variable = "LD_LIBRARY_PATH"
        if setup.context.device.info.facts.os == "macOS":
            variable = "DYLD_LIBRARY_PATH"
        folders = list(library_folders)
        if environment.get(variable):
            folders.append(environment[variable])
        environment[variable] = ":".join(folders)

    if setup.side:
        environment[SIDE_VARIABLE] = "1" if setup.side == "treatment" else "0"
    return environment
