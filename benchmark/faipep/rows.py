"""The rows that FAI-PEP sends to store-result, and the batches that they stand for."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Annotated
from urllib.parse import urlencode

from pydantic import AfterValidator, ConfigDict, Field, Json

from benchmark.core import limits
from benchmark.core.fields import Count, Message, Name, Number, Scalar, Text
from benchmark.core.jobs.identifiers import identifier_of
from benchmark.core.results.annotation import Annotation
from benchmark.core.results.batch import Batch, Time
from benchmark.core.results.measurement import Measurement
from benchmark.core.results.statistics import Summary
from benchmark.faipep.credentials import scrubbed
from benchmark.faipep.info import known_time
from benchmark.faipep.series import Series, Values, sides

# FAI-PEP's cv is left out: cut to a whole number it is nearly always 0.
STATISTICS = ("mean", "stdev", "MAD", "p0", "p10", "p50", "p90", "p95", "p99", "p100")


def _null_as_empty(name: str) -> str:
    return "" if name == "null" else name


# A Result URL for more submissions than this is that of all results.
MOST_IN_A_URL = 20

_TRUNCATED = "FAI-PEP cut the statistics of results that have no samples to whole numbers."
_Short = Annotated[Name, Field(max_length=200)]


class Numbers(Message):
    __pydantic_extra__: dict[str, Number | None] = Field(init=False)
    model_config = ConfigDict(extra="allow")

    time: Time | None = None
    commit_time: Time | None = None
    control_commit_time: Time | None = None
    num_runs: Count | None = None

    def summary(self, prefix: str = "") -> Summary:
        return Summary(**{name: self.__pydantic_extra__.get(prefix + name) for name in STATISTICS})


class Context(Message):
    """What the rows of one report share."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    user_identifier: _Short = ""
    user: _Short = ""
    identifier: Name = ""
    net_name: Name = ""
    framework: Name = ""
    group: Name = ""
    backend: Name = ""
    platform: Annotated[Name, AfterValidator(_null_as_empty)] = ""
    platform_hash: Name = ""
    commit: Name = ""
    control_commit: Name = ""
    command: Text = ""


class Names(Context):
    type: Name = ""
    metric: Name = ""
    unit: Name = ""
    info_string: Text = ""


class Vectors(Message):
    values: Values | None = None
    control_values: Values | None = None


class Row(Message):
    numbers: Numbers = Field(default_factory=Numbers, alias="int")
    normal: Names
    normvector: Vectors = Field(default_factory=Vectors)

    @property
    def report(self) -> tuple[object, ...]:
        """Equal for the rows of one report."""
        context = [getattr(self.normal, name) for name in Context.model_fields]
        return self.numbers.time, *context

    @property
    def series(self) -> Series:
        return Series(
            type=self.normal.type,
            metric=self.normal.metric,
            unit=self.normal.unit,
            info_string=self.normal.info_string,
            values=self.normvector.values,
            control_values=self.normvector.control_values,
            num_runs=self.numbers.num_runs,
            summary=self.numbers.summary(),
            control_summary=self.numbers.summary("control_"),
        )


class _Entry(Message):
    message: Json[Row]


class Logs(Annotation):
    """The body: JSON in a string, in JSON in a string. `ailab import` adds labels and a note."""

    logs: Json[Annotated[list[_Entry], Field(max_length=limits.ROWS_PER_BATCH, fail_fast=True)]]


@dataclass(frozen=True)
class Report:
    """The rows of one test's run."""

    rows: list[Row]

    @property
    def context(self) -> Context:
        return self.rows[0].normal

    @property
    def series(self) -> list[Series]:
        return [row.series for row in self.rows]

    def batches(self, device: str, sender: str, said: Annotation) -> Iterator[Batch]:
        """For a report that belongs to no job. Their keys follow from the rows alone."""
        context = self.context
        numbers = self.rows[0].numbers
        digest = self._digest(sender)
        for side, measurements in sides(self.series, context.identifier, context.net_name).items():
            commit = context.commit
            commit_time = numbers.commit_time
            if side == "control":
                commit = context.control_commit
                commit_time = numbers.control_commit_time
            yield Batch(
                key=f"{digest} {side}",
                user_identifier=context.user_identifier or identifier_of(digest),
                device=device,
                device_hash=context.platform_hash,
                time=known_time(numbers.time),
                commit=commit,
                commit_time=known_time(commit_time),
                framework=context.framework,
                group=context.group,
                side=side,
                command=scrubbed(context.command)[: limits.TEXT_LENGTH],
                conditions=self._conditions(sender, measurements),
                labels=said.labels,
                note=said.note,
                results=measurements,
            )

    def _digest(self, sender: str) -> str:
        digest = hashlib.sha256(sender.encode())
        for row in self.rows:
            digest.update(row.model_dump_json().encode())
        return digest.hexdigest()

    def _conditions(self, sender: str, measurements: list[Measurement]) -> dict[str, Scalar]:
        context = self.context
        conditions: dict[str, Scalar] = {}
        if context.backend:
            conditions["backend"] = context.backend
        if context.control_commit:
            conditions["control_commit"] = context.control_commit
        if sender and context.user not in ("", sender):
            conditions["sent_by"] = sender
        if _has_only_whole_statistics(measurements):
            conditions["precision_note"] = _TRUNCATED
        return conditions


def _has_only_whole_statistics(measurements: list[Measurement]) -> bool:
    statistics = []
    for measurement in measurements:
        for _, value in measurement.summary or ():
            if value is not None:
                statistics.append(value)
    return bool(statistics) and all(value == int(value) for value in statistics)


def reports(rows: Iterable[Row]) -> Iterator[Report]:
    """Group rows into reports.

    A report ends where the context changes, or where a series comes again, as it does in a report
    that was stored twice.
    """
    current: dict[tuple[str, str], Row] = {}
    shared = None
    for row in rows:
        if not row.normal.type:
            continue
        key = (row.normal.type, row.normal.metric)
        if current and (key in current or row.report != shared):
            yield Report(list(current.values()))
            current = {}
        current[key] = row
        shared = row.report
    if current:
        yield Report(list(current.values()))


def page_of(page: str, user_identifiers: Iterable[str]) -> str:
    """The Result URL of several submissions."""
    names = list(dict.fromkeys(user_identifiers))
    if not names or len(names) > MOST_IN_A_URL:
        return page
    return f"{page}?{urlencode({'user_identifier': names}, doseq=True)}"
