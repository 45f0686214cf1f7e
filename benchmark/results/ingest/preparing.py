"""Checks a batch and computes its rows, before any lock is taken."""

import hashlib
from dataclasses import dataclass
from operator import attrgetter
from typing import NamedTuple

from benchmark import models
from benchmark.core.errors import UserError
from benchmark.core.jobs.identifiers import identifier_of
from benchmark.core.jobs.params import params_among_settings
from benchmark.core.results.batch import Batch
from benchmark.core.results.measurement import Measurement, group_by_subject
from benchmark.core.results.statistics import STATISTICS
from benchmark.core.results.tokens import with_own_rates
from benchmark.core.results.validation import admitted

_OF_MEASUREMENT = ("scope", "calls", "info_string")
FIGURES = (*_OF_MEASUREMENT, *STATISTICS)
_of_measurement = attrgetter(*_OF_MEASUREMENT)
_statistics = attrgetter(*STATISTICS)


class Row(NamedTuple):
    """A result, as the tables take it."""

    measurement: Measurement
    # Its values of FIGURES.
    figures: tuple[object, ...]
    samples: bytes
    facts: str


@dataclass(frozen=True, slots=True)
class Prepared:
    batch: Batch
    key: str
    rows: list[Row]
    timeline: bytes
    user: str
    user_identifier: str
    job: int | None = None
    hidden: bool = False


def prepare(batch: Batch, user: str, key_name: str) -> Prepared:
    """Raises UserError for a batch that cannot be right. An attempt's has no use for `key_name`."""
    rows = [_row(measurement) for measurement in _measurements(batch)]
    key = _key(batch, key_name)
    timeline = models.Timeline.pack(batch.timeline) if batch.timeline else b""
    return Prepared(batch, key, rows, timeline, user, batch.user_identifier or identifier_of(key))


def _row(measurement: Measurement) -> Row:
    figures = _of_measurement(measurement) + _statistics(measurement.statistics())
    facts = ""
    if measurement.facts and measurement.scope == "operator":
        facts = measurement.facts.model_dump_json(exclude_defaults=True)
    return Row(measurement, figures, models.Samples.pack(measurement.values), facts)


def _measurements(batch: Batch) -> list[Measurement]:
    # An attempt's results have been through a parser, and must fare as those of a local run do.
    results = admitted(batch) if batch.attempt is None else batch.results
    measurements = []
    for group in group_by_subject(result.normalized() for result in results):
        measurement = group[0]
        if len(group) > 1:
            raise UserError(
                f"results: {measurement.type} {measurement.metric} is there twice. "
                "Put its values in one result."
            )
        measurements.append(measurement)
    measurements = _with_settings(batch, measurements)
    # A job's verdicts name its sides' results as they were sent.
    if batch.side and batch.attempt is not None:
        return measurements
    return with_own_rates(batch, measurements)


def _with_settings(batch: Batch, measurements: list[Measurement]) -> list[Measurement]:
    """Add the params that the first release kept among a batch's conditions.

    A comparison's sides are left as they are, since its verdicts name them by their params.
    """
    added = params_among_settings(batch.conditions)
    if batch.side or not added:
        return measurements
    for measurement in measurements:
        for name in measurement.params:
            added.pop(name, None)
    return [measurement.replace(params=measurement.params | added) for measurement in measurements]


def _key(batch: Batch, key_name: str) -> str:
    """Senders choose their keys, so one sender's cannot hide another's batch."""
    sender = f"user {key_name}" if batch.attempt is None else f"attempt {batch.attempt}"
    return hashlib.sha256(f"{sender}\n{batch.key or batch.content()}".encode()).hexdigest()
