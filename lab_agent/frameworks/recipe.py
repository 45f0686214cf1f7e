"""How one runtime is launched for one cell."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from benchmark.core.spec.cell import Cell


@dataclass(frozen=True)
class Recipe:
    """Commands and environment values are templates: `values`, `{python}` and the spec's placeholders fill them.

    File names are relative to the launch's folder on the device.
    """

    framework: str
    commands: Sequence[str]
    # A further launch, whose operator times are kept and whose other numbers are not: profiling changes timing.
    profile_commands: Sequence[str] = ()
    # Only a built-in runner has these, and it can also take turns. The first writes down what its
    # model takes, and the second runs it briefly and keeps its inputs and outputs.
    describe_commands: Sequence[str] = ()
    rehearsal_commands: Sequence[str] = ()
    values: Mapping[str, str] = field(default_factory=dict)
    env: Mapping[str, str] = field(default_factory=dict)
    # The lab's own files, such as a runner, that are pushed beside the spec's.
    files: Mapping[str, Path] = field(default_factory=dict)
    parser: str | None = None
    # Runs that the parser drops from the start of a log which does not mark its warm-ups.
    warmup: int = 0
    # Where a launch leaves these, they are read for results like its output, or kept as artifacts.
    result_files: Sequence[str] = ()
    artifacts: Sequence[str] = ()
    # The network as it runs, and its format: one of the model's files or one of `artifacts`.
    graph: tuple[str, str] | None = None
    # The file that the program writes for each of the model's outputs, beyond the test's output_files.
    outputs: Mapping[str, str] = field(default_factory=dict)
    # The only platforms where the commands can work, if there are such.
    platforms: Sequence[str] = ()
    # True if the commands run nothing of the submitter's where they are started: they only hand it to a phone.
    safe_on_host: bool = False
    # The Android package that the commands start. It is no child of theirs, so it is measured apart.
    app: str = ""
    # The names that the recipe takes from --set, the matrix or the spec, beyond the placeholders in its commands.
    reads: Callable[[str], bool] = lambda name: False


# Builds a cell's recipe, with no I/O and no device, or raises UserError that names the field at fault.
Framework = Callable[[Cell], Recipe]
