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
from benchmark.core.results.batch import Batch, Time
from benchmark.core.results.statistics import Summary
from benchmark.faipep.credentials import scrubbed
from benchmark.faipep.info import known_time
from benchmark.faipep.series import Series, Values, sides

# Its cv is left out: cut to a whole number it is nearly always 0.
STATISTICS = ("mean", "stdev", "MAD", "p0", "p10", "p50", "p90", "p95", "p99", "p100")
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
    platform: Annotated[Name, AfterValidator(lambda name: "" if name == "null" else name)] = ""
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
        return self.numbers.time, *(getattr(self.normal, name) for name in Context.model_fields)

    @property
    def series(self) -> Series:
        return Series(
            **{
                name: getattr(self.normal, name)
                for name in ("type", "metric", "unit", "info_string")
            },
            **dict(self.normvector),
            num_runs=self.numbers.num_runs,
            summary=self.numbers.summary(),
            control_summary=self.numbers.summary("control_"),
        )


class _Entry(Message):
    message: Json[Row]


class Logs(Message):
    """The body: JSON in a string, in JSON in a string."""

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

    def batches(self, device: str, sender: str) -> Iterator[Batch]:
        """For a report that belongs to no job. Their keys follow from the rows alone."""
        context, numbers = self.context, self.rows[0].numbers
        digest = hashlib.sha256(
            "".join([sender, *(row.model_dump_json() for row in self.rows)]).encode()
        ).hexdigest()
        given = {"backend": context.backend, "control_commit": context.control_commit}
        given["sent_by"] = sender if context.user not in ("", sender) else ""
        for side, measurements in sides(self.series, context.identifier, context.net_name).items():
            conditions: dict[str, Scalar] = {name: value for name, value in given.items() if value}
            printed = [
                value for one in measurements for _, value in one.summary or () if value is not None
            ]
            if printed and all(value == int(value) for value in printed):
                conditions["precision_note"] = _TRUNCATED
            yield Batch(
                key=f"{digest} {side}",
                user_identifier=context.user_identifier or identifier_of(digest),
                device=device,
                device_hash=context.platform_hash,
                time=known_time(numbers.time),
                commit=context.control_commit if side == "control" else context.commit,
                commit_time=known_time(
                    numbers.control_commit_time if side == "control" else numbers.commit_time
                ),
                framework=context.framework,
                group=context.group,
                side=side,
                command=scrubbed(context.command)[: limits.TEXT_LENGTH],
                conditions=conditions,
                results=measurements,
            )


def reports(rows: Iterable[Row]) -> Iterator[Report]:
    """A report ends where the context changes, or where a series comes again, as in one that was stored twice."""
    current: dict[tuple[str, str], Row] = {}
    shared = None
    for row in (row for row in rows if row.normal.type):
        key = (row.normal.type, row.normal.metric)
        if current and (key in current or row.report != shared):
            yield Report(list(current.values()))
            current = {}
        current[key], shared = row, row.report
    if current:
        yield Report(list(current.values()))


def page_of(page: str, user_identifiers: Iterable[str]) -> str:
    """The Result URL of several submissions."""
    names = list(dict.fromkeys(user_identifiers))
    return (
        f"{page}?{urlencode({'user_identifier': names}, doseq=True)}"
        if 0 < len(names) <= MOST_IN_A_URL
        else page
    )
