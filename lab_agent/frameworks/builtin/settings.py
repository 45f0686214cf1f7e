"""What a cell asks of a built-in runner."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from benchmark.core import limits
from benchmark.core.errors import UserError
from benchmark.core.results.tokens import LENGTHS
from benchmark.core.spec.cell import Cell
from benchmark.core.spec.expand import INPUT, SETTABLE
from benchmark.core.spec.files import FileEntry
from benchmark.core.spec.placeholders import SHELL_PIECES
from benchmark.core.spec.typos import placeholders_in
from lab_agent.frameworks.builtin.onnx_providers import Provider
from lab_agent.frameworks.options import Options

# The `model.kind` of a model that was given with no spec.
BARE = "bare"
# Within the launch's folder, where the runner lies and leaves its files.
FOLDER = "_runner"
GRAPH = f"{FOLDER}/graph.onnx"

# The option that states a decoder's longest context, by the name that Transformers gives it.
LENGTH_LIMIT = "max_position_embeddings"
LONGEST_CONTEXT = 10**8

_SIZES = re.compile(r"[-\d\s.,x×\[\]()]+")


@dataclass(frozen=True)
class Counts:
    # These two are None where the lab chooses.
    runs: int | None
    warmup: int | None
    # None for the runtime's default.
    threads: int | None
    # The seconds of a sustained run, which replace `runs`.
    duration: float | None


@dataclass(frozen=True)
class Sizes:
    """Only the model tells its dimensions, so a wrong name is refused once that is read."""

    # Those that nothing else can be meant for.
    certain: dict[str, str] = field(default_factory=dict)
    # Those that may have another use.
    possible: dict[str, str] = field(default_factory=dict)

    def __contains__(self, name: str) -> bool:
        return name in self.certain or name in self.possible


@dataclass(frozen=True)
class LibraryChoice:
    """Where the native runner's library comes from. With none of these, the lab chooses."""

    # An interpreter on the device, whose package has it.
    python: str
    version: str
    file: FileEntry | None


@dataclass(frozen=True)
class OnnxRuntimeSettings:
    model: FileEntry
    library: LibraryChoice
    provider: Provider


@dataclass(frozen=True)
class LiteRtSettings:
    model: FileEntry
    library: LibraryChoice
    accelerator: str


@dataclass(frozen=True)
class CaffeSettings:
    model: FileEntry
    python: str
    weights: FileEntry | None


@dataclass(frozen=True)
class ExecuTorchSettings:
    model: FileEntry
    python: str
    method: str


RuntimeSettings = OnnxRuntimeSettings | LiteRtSettings | CaffeSettings | ExecuTorchSettings


@dataclass(frozen=True)
class GenerationSettings:
    """Only the model tells whether it can generate tokens."""

    # Those that were given, by their options' names.
    lengths: Mapping[str, int]
    longest_context: int | None
    checks_limits: bool


@dataclass(frozen=True)
class Settings:
    runtime: RuntimeSettings
    counts: Counts
    sizes: Sizes
    profiles: bool
    # By output: the file for each that is written only to be held against its golden file.
    golden_files: Mapping[str, str]
    generation: GenerationSettings


def read_settings(options: Options, runtime: RuntimeSettings) -> Settings:
    test = options.cell.test
    if options.cell.value("pep_extra_args"):
        raise UserError('"pep_extra_args" would not reach the built-in runner. Remove it.')
    golden_files = {}
    for number, key in enumerate(test.golden):
        if key not in test.output_files:
            golden_files[key] = f"{FOLDER}/golden{number}.npy"
    counts = _read_counts(options)
    profiles = options.switch("operators", default=True)
    generation = _read_generation(options)
    return Settings(runtime, counts, _read_sizes(options), profiles, golden_files, generation)


def _read_generation(options: Options) -> GenerationSettings:
    lengths = {}
    for name in LENGTHS:
        count = options.count(name, 1 if name == "prompt_tokens" else 0)
        if count is not None:
            lengths[name] = count
    longest = options.count(LENGTH_LIMIT, 1, LONGEST_CONTEXT)
    return GenerationSettings(lengths, longest, options.switch("check_limits", default=True))


def _read_counts(options: Options) -> Counts:
    return Counts(
        runs=options.count("iter", 1, limits.SAMPLES_PER_RESULT),
        warmup=options.count("warmup", 0, limits.SAMPLES_PER_RESULT),
        threads=options.count("threads", 1, 4096),
        duration=options.cell.duration,
    )


def read_python(options: Options) -> str:
    python = options.text("python")
    if "/" in python and not python.startswith("/"):
        raise UserError(
            f'python "{python}" should be an absolute path on the device, or the name of a command.'
        )
    return python


def read_library_choice(options: Options) -> LibraryChoice:
    python = read_python(options)
    version = options.text("runtime_version")
    has_file = bool(options.text("runtime_library"))
    if python and (version or has_file):
        other = "runtime_version" if version else "runtime_library"
        raise UserError(f"Both python and {other} choose the runtime. Keep one.")
    return LibraryChoice(python, version, options.cell.runtime_library)


def _read_sizes(options: Options) -> Sizes:
    """The values that may be sizes. It comes last, since it passes over the options read so far."""
    cell = options.cell
    sizes = Sizes(certain=options.input_shapes())
    # A model that generates nothing may have a dimension that is named like a length.
    taken = {*options.asked, *SETTABLE, *SHELL_PIECES}.difference(LENGTHS)
    used = placeholders_in(cell)
    typed = {**cell.params, **cell.settings}
    written = {**(cell.model.model_extra or {}), **(cell.test.model_extra or {})}
    for name in {**written, **typed}:
        if name in taken or name.startswith(INPUT):
            continue
        value = cell.value(name)
        text = ",".join(map(str, value)) if isinstance(value, list) else str(value)
        # With no spec, no setting can be meant for a placeholder.
        has_no_other_use = name in typed and cell.model.kind == BARE
        if not (_SIZES.fullmatch(text) or has_no_other_use):
            continue
        if name in typed and name not in used:
            sizes.certain[name] = text
        else:
            sizes.possible[name] = text
    return sizes


def input_values(cell: Cell) -> Mapping[str, str]:
    """What --input gave that is no file, by input."""
    values = {}
    for key, text in cell.settings.items():
        name = key.removeprefix(INPUT)
        if key.startswith(INPUT) and name not in cell.test.input_files:
            values[name] = text
    return values
