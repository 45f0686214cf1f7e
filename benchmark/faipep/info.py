"""FAI-PEP's `info`: the programs that a spec is run with, and those that it is compared with."""

from datetime import datetime
from typing import Annotated

from pydantic import BeforeValidator, ConfigDict, Field, Json, JsonValue

from benchmark.core.fields import Label, Message, Name, Text
from benchmark.core.jobs.identifiers import coin_seed
from benchmark.core.jobs.plan import USUAL_PAIRS, CompareOptions
from benchmark.core.protocol.client_messages import DEFAULT_QUEUE
from benchmark.core.results.batch import Revision, Time
from benchmark.core.spec.files import FileEntry
from benchmark.core.spec.node import Texts, as_text
from benchmark.core.spec.sections import ANY_ABI, Spec

# FAI-PEP's name for the default queue.
DEFAULT_JOB_QUEUE = "aibench_interactive"

StringMap = dict[Label, Annotated[Text, BeforeValidator(as_text)]]


class Build(Message):
    """One side of `info`."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    programs: dict[Label, FileEntry] = Field(default_factory=dict, max_length=1000)
    commit: Name | None = None
    commit_time: Time | None = None
    string_map: StringMap | Json[StringMap] | None = None

    @property
    def revision(self) -> Revision:
        return Revision(commit=self.commit or "", commit_time=known_time(self.commit_time))

    def running(self, spec: Spec, libraries: list[str]) -> Spec:
        """The spec with these programs.

        Those that were built beside the main one lie beside it on the device too.
        """
        others = dict(self.programs)
        main = others.pop("program", None)
        beside = [entry for entry in others.values() if entry != main]
        for library in libraries:
            beside.append(FileEntry.model_validate(library))

        model = spec.model
        if beside:
            model = model.model_copy(update={"libraries": model.libraries + beside})
        program = {ANY_ABI: main} if main else spec.program
        return spec.model_copy(
            update={"model": model, "program": program, "programs": spec.programs | others}
        )


def _listed_or_empty(given: object) -> object:
    return listed(given or [])


class Info(Message):
    treatment: Build = Field(default_factory=Build)
    control: Build | None = None
    meta: dict[str, JsonValue] = Field(default_factory=dict)
    shared_libs: Annotated[Texts, BeforeValidator(_listed_or_empty)] = Field(default_factory=list)


class _Benchmark(Message):
    content: dict[str, JsonValue]


class Benchmarks(Message):
    """What FAI-PEP's client submits, and its lab is given."""

    benchmark: _Benchmark
    info: Info = Field(default_factory=Info)


def compare_options(user_identifier: str) -> CompareOptions:
    """How a comparison that FAI-PEP's client submits is run.

    The seed follows from the identifier, so that a request that is sent again asks for the same
    job. FAI-PEP's tools expect results of both sides, even where they are one build, and know no
    status for an undecided gate.
    """
    return CompareOptions(
        seed=coin_seed(user_identifier),
        max_pairs=USUAL_PAIRS,
        measure_identical=True,
        undecided_passes=True,
    )


def queue_named(job_queue: str) -> str:
    return DEFAULT_QUEUE if job_queue == DEFAULT_JOB_QUEUE else job_queue


def job_queue_of(queue: str) -> str:
    return DEFAULT_JOB_QUEUE if queue == DEFAULT_QUEUE else queue


def listed(given: object) -> object:
    """A comma-joined list, as a list."""
    if not isinstance(given, str):
        return given
    return [item.strip() for item in given.split(",") if item.strip()]


def known_time(time: datetime | None) -> datetime | None:
    """FAI-PEP's tools write 0 for a time that they do not know."""
    if time is None or time.timestamp() == 0:
        return None
    return time
