"""Runs the parsers that a log calls for, and joins what they find."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from pydantic import TypeAdapter, ValidationError

from benchmark.core.errors import UserError, did_you_mean
from benchmark.core.fields import Label, Scalar
from benchmark.core.results.measurement import Measurement
from benchmark.core.results.operators import with_op_types
from benchmark.parsers.errors import ParseError, UnknownFormat
from benchmark.parsers.findings import Findings, Format
from benchmark.parsers.formats import observer
from benchmark.parsers.log import Log
from benchmark.parsers.registry import FORMATS, PARSERS


@dataclass(frozen=True)
class Parsed:
    """What a log says. Measurements are in their stored units, one for each thing measured."""

    format: str
    measurements: list[Measurement]
    notes: list[str] = field(default_factory=list)
    skipped: int = 0
    failures: list[str] = field(default_factory=list)
    conditions: dict[str, Scalar] = field(default_factory=dict)


def parse(text: str, format: str | None = None, warmup: int = 0) -> Parsed:
    """Reads a tool's output, less its first `warmup` runs.

    Observer lines are read whatever the format.
    """
    return parse_log(Log.of(text), format, warmup)


def parse_log(log: Log, format: str | None = None, warmup: int = 0) -> Parsed:
    """As `parse`, for a log that was read in pieces."""
    if format is not None and format not in PARSERS:
        raise ParseError(f'"{format}" is not a format.{did_you_mean(format, FORMATS)} {_known()}')
    if not any(log.lines()):
        raise UnknownFormat(f"The log is empty. {_known()}")
    if warmup < 0:
        raise ParseError(f"The warm-up count is {warmup}. Give 0 or more.")
    try:
        readings = []
        for parser in _parsers_for(log, format):
            readings.append(_read(parser, log, warmup))
        if not any(reading.measurements or reading.failures for reading in readings):
            raise _nothing_found(readings, format)
        return _join([reading for reading in readings if _is_meant(reading)], warmup)
    except ParseError:
        raise
    except UserError as error:
        # A value that leaves the range of a number when it is scaled or added up.
        raise ParseError(str(error)) from None


def _parsers_for(log: Log, format: str | None) -> Iterator[Format]:
    """The parser that was named, and those whose marks the log holds where they are allowed."""
    for parser in PARSERS.values():
        is_allowed = format is None or parser is observer.FORMAT
        if parser.name == format or (is_allowed and log.holds(*parser.marks)):
            yield parser


def _is_meant(reading: Parsed) -> bool:
    """A tool's parser that found nothing was misled by a mark. An observer line is no accident."""
    return bool(reading.measurements or reading.failures) or reading.format == "observer"


def _read(parser: Format, log: Log, warmup: int) -> Parsed:
    found = Findings(warmup)
    parser.read(log, found)
    measurements = found.measurements()
    if measurements and found.last_skipped and found.last_skipped == log.last_line():
        found.fail("The output stops within a result. Check that the tool ran to its end.")
    conditions = _valid_conditions(found)
    return Parsed(
        format=parser.name,
        measurements=measurements,
        notes=list(found.notes),
        skipped=found.skipped,
        failures=list(found.failures),
        conditions=conditions,
    )


def _valid_conditions(found: Findings) -> dict[str, Scalar]:
    given = {name: value for name, value in found.conditions.items() if value != ""}
    if not given:
        return {}
    adapter = TypeAdapter(dict[Label, Scalar])
    valid: dict[str, Scalar] = {}
    for name, value in given.items():
        try:
            valid |= adapter.validate_python({name: value})
        except ValidationError:
            found.skipped += 1
    return valid


def _join(readings: list[Parsed], warmup: int) -> Parsed:
    readings = _told_apart(readings)
    notes: list[str] = []
    failures: list[str] = []
    for reading in readings:
        notes += reading.notes
        failures += reading.failures
    # Where two parsers give one condition, the earlier counts.
    conditions: dict[str, Scalar] = {}
    for reading in reversed(readings):
        conditions |= reading.conditions
    measurements: list[Measurement] = []
    for reading in readings:
        measurements = _merge(measurements, reading.measurements, notes)
    already_dropped = any(PARSERS[reading.format].drops_warmup for reading in readings)
    if warmup and measurements and not already_dropped:
        measurements = _without_warmup(measurements, warmup, notes)
    return Parsed(
        format=_main_format(readings),
        measurements=with_op_types(measurements),
        notes=notes,
        skipped=sum(reading.skipped for reading in readings),
        failures=failures,
        conditions=conditions,
    )


def _main_format(readings: list[Parsed]) -> str:
    for reading in readings:
        if reading.format != "observer":
            return reading.format
    return "observer"


def _told_apart(readings: list[Parsed]) -> list[Parsed]:
    """In a log of several runtimes' tools, each one's conditions are its parameters."""
    runtimes = {_runtime(reading) for reading in readings if reading.measurements}
    if len([runtime for runtime in runtimes if runtime]) < 2:
        return readings
    apart = []
    for reading in readings:
        if _runtime(reading):
            own = []
            for measurement in reading.measurements:
                own.append(measurement.replace(params=reading.conditions | measurement.params))
            reading = replace(reading, measurements=own, conditions={})
        apart.append(reading)
    return apart


def _runtime(reading: Parsed) -> Scalar | None:
    # Observer lines come from within another tool, whatever they call it.
    if reading.format == "observer":
        return None
    return reading.conditions.get("framework")


def _merge(
    earlier: list[Measurement], later: list[Measurement], notes: list[str]
) -> list[Measurement]:
    """Both lists, with a metric that both give kept once.

    A metric of several named tests is never a double.
    """
    if not earlier:
        return later
    merged = {measurement.key: measurement for measurement in earlier}
    by_metric = {_metric_of(measurement): measurement for measurement in earlier}
    tests_per_metric = Counter(_metric_of(measurement) for measurement in later)
    for measurement in later:
        metric = _metric_of(measurement)
        twin = merged.get(measurement.key)
        if twin is None and tests_per_metric[metric] == 1 and not measurement.identifier:
            twin = by_metric.get(metric)
        if twin is None or _of_other_runtimes(twin, measurement):
            merged[measurement.key] = measurement
        elif _mislabelled(twin, measurement):
            notes.append(
                f"The samples of {measurement.type} {measurement.metric} are in ms but labelled "
                "us. The tool's mean is used."
            )
            merged[twin.key] = twin.replace(values=[], summary=measurement.summary)
    return list(merged.values())


def _metric_of(measurement: Measurement) -> tuple[str, str, str]:
    return measurement.scope, measurement.type, measurement.metric


def _of_other_runtimes(first: Measurement, second: Measurement) -> bool:
    runtimes = {first.params.get("framework"), second.params.get("framework")}
    return len(runtimes) == 2 and None not in runtimes


def _mislabelled(samples: Measurement, summary: Measurement) -> bool:
    """Before May 2020 speed_benchmark_torch printed whole milliseconds under the unit us."""
    mean = summary.summary.mean if summary.summary else None
    if not (mean and samples.values and samples.unit == summary.unit == "us"):
        return False
    ratio = samples.values[-1] * 1000 / mean
    return 0.5 < ratio < 2 and all(value.is_integer() for value in samples.values)


def _without_warmup(
    measurements: list[Measurement], warmup: int, notes: list[str]
) -> list[Measurement]:
    most = max(len(measurement.values) for measurement in measurements)
    if not most:
        notes.append("No warm-up was dropped: the log holds summaries, not samples.")
        return measurements
    if most <= warmup:
        raise ParseError(
            f"A warm-up of {warmup} leaves none of the {most} samples. Give at most {most - 1}."
        )
    notes.append(f"Samples: {most} read, {warmup} dropped as warm-up, {most - warmup} kept.")
    kept = []
    whole_metrics = []
    for measurement in measurements:
        if len(measurement.values) > warmup:
            measurement = measurement.replace(values=measurement.values[warmup:])
        elif measurement.is_numeric:
            whole_metrics.append(measurement.metric)
        kept.append(measurement)
    if whole_metrics:
        names = ", ".join(dict.fromkeys(whole_metrics))
        notes.append(f"Results with too few samples to drop a warm-up are whole: {names:.300}.")
    return kept


def _nothing_found(readings: list[Parsed], format: str | None) -> ParseError:
    for reading in readings:
        if reading.skipped:
            return ParseError(
                f"The log looks like {reading.format} output, but its lines with results are "
                f"broken ({reading.skipped:,} skipped). "
                "Check that it is whole and as the tool printed it."
            )
    for reading in readings:
        if reading.notes:
            return ParseError(f"The log holds no results. {reading.notes[0]}")
    if format:
        return UnknownFormat(f"The log holds no {format} results. {_known()}")
    return UnknownFormat(f"The log holds no results in a known format. {_known()}")


def _known() -> str:
    return f"The formats known are {', '.join(FORMATS)}."
