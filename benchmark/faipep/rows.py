"""The rows that FAI-PEP sends to store-result, and the batches that they stand for."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from operator import attrgetter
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
_OF_TREATMENT = {name: name for name in STATISTICS}
_OF_CONTROL = {name: f"control_{name}" for name in STATISTICS}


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

    def summary(self, fields: Mapping[str, str]) -> Summary | None:
        """`fields` has the row's name for each statistic."""
        extra = self.__pydantic_extra__
        if extra.keys().isdisjoint(fields.values()):
            return None
        return Summary(**{statistic: extra.get(name) for statistic, name in fields.items()})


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


_context = attrgetter(*Context.model_fields)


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
        return self.numbers.time, _context(self.normal)

    @property
    def series(self) -> Series:
        names = self.normal
        values = self.normvector.values
        return Series(
            type=names.type,
            metric=names.metric,
            unit=names.unit,
            info_string=names.info_string,
            values=values,
            control_values=self.normvector.control_values,
            num_runs=self.numbers.num_runs,
            # Where there are samples, the statistics are computed from them.
            summary=None if values else self.numbers.summary(_OF_TREATMENT),
            control_summary=self.numbers.summary(_OF_CONTROL),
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

    def batches(
        self, device: str, sender: str, key_name: str, annotation: Annotation
    ) -> Iterator[Batch]:
        """For a report that belongs to no job. Their keys follow from the rows and `key_name`."""
        context = self.context
        numbers = self.rows[0].numbers
        digest = self._digest(key_name)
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
                labels=annotation.labels,
                note=annotation.note,
                results=measurements,
            )

    def _digest(self, key_name: str) -> str:
        digest = hashlib.sha256(key_name.encode())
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
        report = row.report
        if current and (key in current or report != shared):
            yield Report(list(current.values()))
            current = {}
        current[key] = row
        shared = report
    if current:
        yield Report(list(current.values()))


def page_of(page: str, user_identifiers: Iterable[str]) -> str:
    """The Result URL of several submissions."""
    names = list(dict.fromkeys(user_identifiers))
    if not names or len(names) > MOST_IN_A_URL:
        return page
    return f"{page}?{urlencode({'user_identifier': names}, doseq=True)}"
