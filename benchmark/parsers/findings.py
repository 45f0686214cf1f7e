"""What a parser has found so far, and how that becomes one measurement of each thing."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from pydantic import ValidationError

from benchmark.core import limits
from benchmark.core.fields import Scalar
from benchmark.core.results.measurement import NET, Measurement, Scope
from benchmark.core.results.metrics import metric_name
from benchmark.core.results.statistics import as_sample
from benchmark.core.units import stored_unit
from benchmark.parsers.errors import ParseError
from benchmark.parsers.log import Log

RESULTS_PER_LOG = 50_000
# More runs of one test than this come from a loop, not from runs that differ, and are pooled.
RUNS_KEPT_APART = 20
MESSAGES = 1_000

Statistics = dict[str, float | None]
Pairs = tuple[tuple[str, Scalar], ...]


class Case(NamedTuple):
    """Which of a log's tests a number belongs to.

    A setting becomes a parameter where it tells the log's tests apart, and a condition where they
    all share it.
    """

    identifier: str = ""
    net_name: str = ""
    params: Pairs = ()
    settings: Pairs = ()


class Part(NamedTuple):
    """The whole network, one operator or one type of operator."""

    scope: Scope = "net"
    type: str = NET
    op_type: str = ""


ONLY_CASE = Case()
WHOLE = Part()


@dataclass(slots=True)
class _Series:
    unit: str
    calls: int | None
    values: list[float] = field(default_factory=list)
    text: str = ""
    last_run: int = 0
    summaries: dict[int, Statistics] = field(default_factory=dict)
    typicals: list[float] = field(default_factory=list)


class Findings:
    """What one parser has found in one log.

    Samples of one thing are pooled. A second summary of it starts another run, which the parameter
    `run` names.
    """

    def __init__(self, warmup: int = 0) -> None:
        self.warmup = warmup
        self.pools_runs = False
        self.skipped = 0
        self.last_skipped = ""
        self.conditions: dict[str, Scalar] = {}
        self.notes: dict[str, None] = {}
        self.failures: dict[str, None] = {}
        self._series: dict[tuple[Case, Part, str], _Series] = {}
        self._runs: dict[Case, int] = {}

    def note(self, message: str) -> None:
        if len(self.notes) < MESSAGES:
            self.notes[_printable(message)] = None

    def fail(self, message: str) -> None:
        if len(self.failures) < MESSAGES:
            self.failures[_printable(message)] = None

    def skip(self, line: str) -> None:
        """A line that should hold a result, and cannot be read."""
        self.skipped += 1
        self.last_skipped = line

    def cut_short(self, test: str = "") -> None:
        """The tool began a test, and the output lacks its result."""
        subject = f" of {test}" if test else ""
        advice = "Check that the tool ran to its end."
        self.fail(f"The output stops before the measured runs{subject} end. {advice}")

    def samples(
        self,
        metric: str,
        unit: str,
        values: Iterable[float],
        case: Case = ONLY_CASE,
        part: Part = WHOLE,
        calls: int | None = None,
    ) -> None:
        series = self._find(metric, unit, case, part, calls)
        series.values.extend(values)
        if len(series.values) > limits.SAMPLES_PER_RESULT:
            raise _too_many_samples(part, metric)

    def summary(
        self,
        metric: str,
        unit: str,
        statistics: Statistics,
        case: Case = ONLY_CASE,
        part: Part = WHOLE,
        calls: int | None = None,
    ) -> None:
        """Statistics as the tool printed them, by the names of `Summary`."""
        series = self._find(metric, unit, case, part, calls)
        run = self._runs.setdefault(case, 1)
        if series.last_run == run:
            run = self._runs[case] = run + 1
        series.last_run = run
        if run <= RUNS_KEPT_APART or not series.summaries:
            series.summaries[run] = statistics
        typical = as_sample(statistics)
        if typical is not None:
            series.typicals.append(typical)
        if run > limits.SAMPLES_PER_RESULT:
            raise _too_many_samples(part, metric)

    def value(
        self, metric: str, unit: str, value: float, case: Case = ONLY_CASE, part: Part = WHOLE
    ) -> None:
        """A number that the tool prints once."""
        self.summary(metric, unit, {"mean": value}, case, part)

    def text(
        self, metric: str, unit: str, text: str, case: Case = ONLY_CASE, part: Part = WHOLE
    ) -> None:
        """The first text of a series is kept."""
        series = self._find(metric, unit, case, part, None)
        series.text = series.text or text[: limits.TEXT_LENGTH]

    def measurements(self) -> list[Measurement]:
        """In the order found.

        One that is not valid, such as a time of 1e999, counts as a broken line.
        """
        measurements = []
        shared = _shared_settings({case for case, _, _ in self._series})
        self.conditions |= shared
        for (case, part, metric), series in self._series.items():
            subject = case._asdict() | part._asdict()
            subject |= {"metric": metric, "unit": series.unit, "calls": series.calls}
            params = dict(case.params + _own_settings(case, shared))
            for run, content in self._contents(case, series):
                fields = subject | content | {"params": params | run}
                try:
                    measurement = Measurement.model_validate(fields)
                except ValidationError:
                    self.skipped += 1
                else:
                    measurements.append(measurement.normalized())
            _check_results(len(measurements))
        return measurements

    def _contents(
        self, case: Case, series: _Series
    ) -> Iterator[tuple[dict[str, Scalar], dict[str, object]]]:
        """For each measurement of a series: the parameter that names its run, and its figures."""
        runs = self._runs.get(case, 1)
        if series.values or not series.summaries:
            yield {}, {"values": series.values, "info_string": series.text}
        elif 1 < runs <= RUNS_KEPT_APART and not self.pools_runs:
            self.note(
                'The log holds several runs of one test. The parameter "run" tells them apart.'
            )
            for run, summary in series.summaries.items():
                yield {"run": run}, {"summary": summary}
        elif len(series.typicals) > 1:
            self.note(
                "The log holds several runs that give only a summary. Each counts as one sample."
            )
            yield {}, {"values": series.typicals}
        else:
            yield {}, {"summary": next(iter(series.summaries.values()))}

    def _find(self, metric: str, unit: str, case: Case, part: Part, calls: int | None) -> _Series:
        key = case, part, metric_name(metric)
        series = self._series.get(key)
        if series is None:
            series = self._series[key] = _Series(unit, calls)
            _check_results(len(self._series))
        elif series.unit != unit and stored_unit(series.unit) != stored_unit(unit):
            raise ParseError(
                f'The unit of {part.type:.80} {metric:.80} changes from "{series.unit:.40}" to '
                f'"{unit:.40}". '
                "Report a metric in one unit throughout."
            )
        return series


class Format(NamedTuple):
    """A parser. It is tried on every log that holds one of its marks."""

    name: str
    marks: tuple[str, ...]
    read: Callable[[Log, Findings], None]
    # Whether the tool itself leaves its warm-up runs out of what it prints.
    drops_warmup: bool = False


def pairs(values: Mapping[str, Scalar | None]) -> Pairs:
    """The values that are known, in the form that a `Case` holds."""
    known = [(name, value) for name, value in values.items() if value is not None and value != ""]
    return tuple(sorted(known))


@lru_cache(maxsize=1024)
def snake_case(name: str) -> str:
    """A tool's label as a metric's name: `L1-dcache-loads:u` is `l1_dcache_loads_u`."""
    return re.sub(r"[\W_]+", "_", name.lower()).strip("_")


def _too_many_samples(part: Part, metric: str) -> ParseError:
    return ParseError(
        f"{part.type:.80} {metric:.80} has more than {limits.SAMPLES_PER_RESULT:,} samples. "
        "Run fewer iterations, or split the log."
    )


def _printable(message: str) -> str:
    """JSON can spell a NUL or half a surrogate pair, which no database or JSON writer takes."""
    return message[:500].encode(errors="replace").decode().replace("\0", "")


def _shared_settings(cases: set[Case]) -> dict[str, Scalar]:
    """The settings that all tests which state any have alike."""
    stated = [set(case.settings) for case in cases if case.settings]
    if not stated:
        return {}
    shared = dict(sorted(set.intersection(*stated)))
    # They may be all that tells a test from one that states no settings.
    without_shared = {case._replace(settings=_own_settings(case, shared)) for case in cases}
    if len(without_shared) < len(cases):
        return {}
    return shared


def _own_settings(case: Case, shared: dict[str, Scalar]) -> Pairs:
    return tuple((name, value) for name, value in case.settings if name not in shared)


def _check_results(count: int) -> None:
    if count > RESULTS_PER_LOG:
        raise ParseError(
            f"The log holds more than {RESULTS_PER_LOG:,} different results. Split it."
        )
