"""How one runtime is launched for one cell."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from benchmark.core.spec.cell import Cell
from lab_agent.frameworks.runner import Runner, Site
from lab_agent.runtimes.library import Library


@dataclass(frozen=True)
class OwnProgram:
    """A `{program}` that the lab has found, and the files to push for it."""

    # Absolute on the device, or relative to the launch's folder.
    path: str
    files: Sequence[Library] = ()


@dataclass(frozen=True)
class Recipe:
    """Commands and the values of `env` are templates, for `values` and the spec's placeholders.

    File names are relative to the launch's folder on the device.
    """

    framework: str
    commands: Sequence[str] = ()
    # Profiling changes timing, so it has a further launch, of which only operator times are kept.
    profile_commands: Sequence[str] = ()
    # Makes the built-in runner that stands in for both kinds of commands, once the device is known.
    runner: Callable[[Site], Runner] | None = None
    # Finds `{program}` for a device, where the test gives none.
    own_program: Callable[[Site], OwnProgram] | None = None
    # Finds the libraries that a user's program loads, by name, on the machine that submits it.
    libraries_of: Callable[[Path], Mapping[str, Path]] | None = None
    # These refuse work before anything is sent. The first gets the cell's files by their hashes.
    check_model: Callable[[Cell, Mapping[str, Path]], None] | None = None
    check_device: Callable[[Site], None] | None = None
    values: Mapping[str, str] = field(default_factory=dict)
    env: Mapping[str, str] = field(default_factory=dict)
    # The lab's own files, such as a launcher, that are pushed beside the spec's.
    files: Mapping[str, Path] = field(default_factory=dict)
    parser: str | None = None
    # Runs that the parser drops from the start of a log which does not mark its warm-ups.
    warmup: int = 0
    # Where a launch leaves these, they are read for results like its output, or kept as artifacts.
    result_files: Sequence[str] = ()
    artifacts: Sequence[str] = ()
    # The network as it runs, and its format: one of the model's files or one of `artifacts`.
    graph: tuple[str, str] | None = None
    # The file that is written for each of the model's outputs, beyond the test's output_files.
    outputs: Mapping[str, str] = field(default_factory=dict)
    # The only platforms where the commands can work, if there are such.
    platforms: Sequence[str] = ()
    # True if the commands only hand the submitter's program to a phone, and run none of it.
    safe_on_host: bool = False
    # The Android package that the commands start. It is no child of theirs, so is measured apart.
    app: str = ""
    # The names that it takes from --set, the matrix or the spec, beyond its commands' placeholders.
    reads: Callable[[str], bool] = lambda name: False


# Builds a cell's recipe, with no I/O and no device. A UserError names the field at fault.
Framework = Callable[[Cell], Recipe]
