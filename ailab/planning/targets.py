"""Reads what a user names for a run: a spec, a suite of specs, or a bare model file."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

from pydantic import Field, JsonValue, ValidationError

from ailab.planning import hub
from ailab.planning.documents import read_document
from benchmark.core import limits
from benchmark.core.errors import UserError, did_you_mean, explain, field_path
from benchmark.core.spec.meta import filled, with_meta
from benchmark.core.spec.node import Node
from benchmark.core.spec.sections import Spec
from benchmark.core.spec.typos import refuse_typos
from lab_agent.frameworks import BARE_FORMATS, spec_for_model

SPEC_SUFFIXES = (".json", ".yaml", ".yml")


@dataclass(frozen=True)
class SpecFile:
    path: Path
    spec: Spec
    notes: Sequence[str] = ()
    # The keys of its matrix that came from the command line.
    typed_axes: Sequence[str] = ()


class _Suite(Node):
    benchmarks: list[str] = Field(min_length=1)
    meta: dict[str, JsonValue] = Field(default_factory=dict)


class FileError(UserError):
    """An error that already names its file."""


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    """Put a file's name in front of the errors that its content causes."""
    try:
        yield
    except FileError:
        raise
    except ValidationError as error:
        raise FileError(f"{path}: {explain(error)}") from None
    except UserError as error:
        raise FileError(f"{path}: {error}") from None


def read_target(path: Path) -> list[SpecFile]:
    if hub.is_hub_address(path):
        return [_hub_model(hub.HubFile.parse(path))]
    specs = []
    for spec in _read(path, {}, ()):
        specs.append(spec)
        if len(specs) > limits.JOBS_PER_SUBMISSION:
            raise UserError(
                f"{path}: lists more than {limits.JOBS_PER_SUBMISSION:,} specs. Split the suite."
            )
    return specs


def _hub_model(file: hub.HubFile) -> SpecFile:
    """It is named after its whole address, since most repositories call their file "model"."""
    file.require_model()
    (model_file,) = read_target(hub.fetch_model(file))
    spec = model_file.spec
    model = spec.model.model_copy(update={"name": file.model_name})
    return SpecFile(model_file.path, spec.model_copy(update={"model": model}))


def _read(
    path: Path, meta: Mapping[str, JsonValue], suites: tuple[Path, ...]
) -> Iterator[SpecFile]:
    """`suites` are those that led here, and `meta` is what they fill their specs' gaps with."""
    with blaming(path):
        notes: list[str] = []
        document = _document(path, notes)
        if "benchmarks" not in document:
            yield SpecFile(path, _spec(document, meta), notes)
            return
        if path.resolve() in suites:
            raise UserError("is a suite that lists itself.")
        suite = _Suite.model_validate(document)
        refuse_typos(suite)
        for number, member in enumerate(suite.benchmarks):
            member_path = path.parent / member
            if not member_path.is_file():
                raise UserError(
                    f'benchmarks[{number}]: "{member}" does not exist. '
                    "Paths are relative to the suite."
                )
            yield from _read(member_path, filled(suite.meta, meta), (*suites, path.resolve()))


def _document(path: Path, notes: list[str]) -> Mapping[str, JsonValue]:
    if not path.exists():
        neighbours = [other.name for other in path.parent.glob("*")][:1000]
        raise UserError(f"no such file.{did_you_mean(path.name, neighbours)}")
    if path.suffix.lower() not in SPEC_SUFFIXES:
        if bare := spec_for_model(path):
            return bare
        raise UserError(
            f"is neither a spec ({', '.join(SPEC_SUFFIXES)}) nor a model that runs with none "
            f"({', '.join(BARE_FORMATS)}). For another format, write a spec."
        )
    document = read_document(path, notes)
    if not isinstance(document, dict):
        raise UserError(
            'should hold a mapping with "model" and "tests", or a suite\'s "benchmarks".'
        )
    return document


def _spec(document: Mapping[str, JsonValue], meta: Mapping[str, JsonValue]) -> Spec:
    try:
        return Spec.model_validate(with_meta(document, meta))
    except ValidationError as error:
        _refuse_placeholder_typos_field(error)
        raise


def _refuse_placeholder_typos_field(error: ValidationError) -> None:
    """A field that is missing has most often been misspelt."""
    fault = error.errors()[0]
    if fault["type"] != "missing":
        return
    *parent, name = fault["loc"]
    keys = [str(key) for key in fault["input"]]
    if close := get_close_matches(str(name), keys, n=1, cutoff=0.7):
        typed = field_path([*parent, close[0]])
        raise UserError(f'{typed} is not a field. Did you mean "{name}"?') from None
