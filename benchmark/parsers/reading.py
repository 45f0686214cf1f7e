"""Runs the parsers that a log calls for, and joins what they find."""

from collections import Counter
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
    """Reads a tool's output, less its first `warmup` runs. Observer lines are read whatever the format."""
    return parse_log(Log.of(text), format, warmup)


def parse_log(log: Log, format: str | None = None, warmup: int = 0) -> Parsed:
    """As `parse`, for a log that was read in pieces."""
    if format is not None and format not in PARSERS:
        raise ParseError(f'"{format}" is not a format.{did_you_mean(format, FORMATS)} {_known()}')
    if not any(log.lines()):
        raise UnknownFormat(f"The log is empty. {_known()}")
    if warmup < 0:
        raise ParseError(f"The warm-up count is {warmup}. Give 0 or more.")
    wanted = [
        parser
        for parser in PARSERS.values()
        if format in (None, parser.name) or parser is observer.FORMAT
    ]
    try:
        readings = [
            _read(parser, log, warmup)
            for parser in wanted
            if parser.name == format or log.holds(*parser.marks)
        ]
        if not any(reading.measurements or reading.failures for reading in readings):
            raise _nothing_found(readings, format)
        # A tool's parser that found nothing was misled by a mark, but an observer line is never an accident.
        return _join(
            [r for r in readings if r.measurements or r.failures or r.format == "observer"], warmup
        )
    except ParseError:
        raise
    except (
        UserError
    ) as error:  # A value that leaves the range of a number when it is scaled or added up.
        raise ParseError(str(error)) from None


def _read(parser: Format, log: Log, warmup: int) -> Parsed:
    found = Findings(warmup)
    parser.read(log, found)
    measurements = found.measurements()
    if measurements and found.last_skipped and found.last_skipped == log.last_line():
        found.fail("The output stops within a result. Check that the tool ran to its end.")
    conditions = _valid_conditions(found)
    return Parsed(
        parser.name,
        measurements,
        list(found.notes),
        found.skipped,
        list(found.failures),
        conditions,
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
    notes = [note for reading in readings for note in reading.notes]
    readings = _told_apart(readings)
    measurements: list[Measurement] = []
    for reading in readings:
        measurements = _merge(measurements, reading.measurements, notes)
    if (
        warmup
        and measurements
        and not any(PARSERS[reading.format].drops_warmup for reading in readings)
    ):
        measurements = _without_warmup(measurements, warmup, notes)
    tools = [r.format for r in readings if r.format != "observer"]
    return Parsed(
        format=tools[0] if tools else "observer",
        measurements=with_op_types(measurements),
        notes=notes,
        skipped=sum(reading.skipped for reading in readings),
        failures=[failure for reading in readings for failure in reading.failures],
        conditions={
            name: value
            for reading in reversed(readings)
            for name, value in reading.conditions.items()
        },
    )


def _told_apart(readings: list[Parsed]) -> list[Parsed]:
    """In a log of several runtimes' tools, each one's conditions are its parameters."""
    tools = [reading for reading in readings if reading.measurements and _runtime(reading)]
    if len(set(map(_runtime, tools))) < 2:
        return readings
    apart = []
    for reading in readings:
        if _runtime(reading):
            own = [m.replace(params=reading.conditions | m.params) for m in reading.measurements]
            reading = replace(reading, measurements=own, conditions={})
        apart.append(reading)
    return apart


def _runtime(reading: Parsed) -> Scalar | None:
    # Observer lines come from within another tool, whatever they call it.
    return None if reading.format == "observer" else reading.conditions.get("framework")


def _merge(
    earlier: list[Measurement], later: list[Measurement], notes: list[str]
) -> list[Measurement]:
    """Both lists, with a metric that both give kept once. A metric of several named tests is never a double."""
    if not earlier:
        return later
    merged = {m.key: m for m in earlier}
    by_metric = {(m.scope, m.type, m.metric): m for m in earlier}
    tests = Counter((m.scope, m.type, m.metric) for m in later)
    for m in later:
        metric = m.scope, m.type, m.metric
        twin = merged.get(m.key) or (
            by_metric.get(metric) if tests[metric] == 1 and not m.identifier else None
        )
        if twin is None or _of_other_runtimes(twin, m):
            merged[m.key] = m
        elif _mislabelled(twin, m):
            notes.append(
                f"The samples of {m.type} {m.metric} are in ms but labelled us. The tool's mean is used."
            )
            merged[twin.key] = twin.replace(values=[], summary=m.summary)
    return list(merged.values())


def _of_other_runtimes(first: Measurement, second: Measurement) -> bool:
    runtimes = {first.params.get("framework"), second.params.get("framework")}
    return len(runtimes) == 2 and None not in runtimes


def _mislabelled(samples: Measurement, summary: Measurement) -> bool:
    """Before May 2020 speed_benchmark_torch printed whole milliseconds under the unit us."""
    mean = summary.summary.mean if summary.summary else None
    if not (mean and samples.values and samples.unit == summary.unit == "us"):
        return False
    return (
        all(value.is_integer() for value in samples.values)
        and 0.5 < samples.values[-1] * 1000 / mean < 2
    )


def _without_warmup(
    measurements: list[Measurement], warmup: int, notes: list[str]
) -> list[Measurement]:
    most = max(len(m.values) for m in measurements)
    if not most:
        notes.append("No warm-up was dropped: the log holds summaries, not samples.")
        return measurements
    if most <= warmup:
        raise ParseError(
            f"A warm-up of {warmup} leaves none of the {most} samples. Give at most {most - 1}."
        )
    notes.append(f"Samples: {most} read, {warmup} dropped as warm-up, {most - warmup} kept.")
    if short := [m for m in measurements if m.is_numeric and len(m.values) <= warmup]:
        names = ", ".join(dict.fromkeys(m.metric for m in short))
        notes.append(f"Results with too few samples to drop a warm-up are whole: {names:.300}.")
    return [
        m.replace(values=m.values[warmup:]) if len(m.values) > warmup else m for m in measurements
    ]


def _nothing_found(readings: list[Parsed], format: str | None) -> ParseError:
    if broken := [reading for reading in readings if reading.skipped]:
        return ParseError(
            f"The log looks like {broken[0].format} output, but its lines with results are broken "
            f"({broken[0].skipped:,} skipped). Check that it is whole and as the tool printed it."
        )
    if notes := [note for reading in readings for note in reading.notes]:
        return ParseError(f"The log holds no results. {notes[0]}")
    if format:
        return UnknownFormat(f"The log holds no {format} results. {_known()}")
    return UnknownFormat(f"The log holds no results in a known format. {_known()}")


def _known() -> str:
    return f"The formats known are {', '.join(FORMATS)}."
