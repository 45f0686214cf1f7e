"""The fields of a test that judge its results."""

from typing import Self

from pydantic import ConfigDict, Field, ValidationError, field_validator, model_validator
from pydantic_core import InitErrorDetails

from benchmark.core import limits
from benchmark.core.errors import UserError, did_you_mean
from benchmark.core.fields import Label, Name, Scalar
from benchmark.core.results.metrics import (
    PHASE_DETAILS,
    TIME_TO_THROTTLE,
    WARM_UPS,
    Better,
    MaybeBetter,
    metric_name,
)
from benchmark.core.results.statistics import PERCENTILE, STATISTICS, UNITLESS
from benchmark.core.results.tokens import (
    BETWEEN_TOKENS,
    ENERGY_PER_TOKEN,
    FIRST_TOKEN,
    GENERATE_TIME,
)
from benchmark.core.spec.node import Location, Node, Texts, as_text
from benchmark.core.units import parse_quantity

EVERY_DEVICE = "*"

# A limit by device selector. None exempts those devices.
Limits = dict[Label, Name | None]

_EXAMPLES = {"us": "20 ms", "B": "300 MB", "J": "15 mJ", "W": "2.5 W"}
_KNOWN_UNITS = {
    "latency": "us",
    "load_time": "us",
    **dict.fromkeys(WARM_UPS, "us"),
    GENERATE_TIME: "us",
    FIRST_TOKEN: "us",
    BETWEEN_TOKENS: "us",
    "best_latency": "us",
    "sustained_latency": "us",
    TIME_TO_THROTTLE: "us",
    "peak_memory": "B",
    **PHASE_DETAILS,
    "energy": "J",
    ENERGY_PER_TOKEN: "J",
    "power": "W",
}
_OTHER_WORDS = {"median": "p50", "min": "p0", "max": "p100", "average": "mean", "avg": "mean"}


class ExpectedFailure(Node):
    """An item of a test's `expected_failures`.

    It excuses a failure where every field that is given matches.
    """

    # A misspelt field would widen the excuse, and nobody would see it.
    model_config = ConfigDict(extra="forbid")

    reason: Name = Field(description="Why the failure is expected. It is shown beside the failure.")
    devices: Texts = Field(
        default_factory=list,
        description="Matches any of these devices, which are named as for `--devices`.",
    )
    os_builds: Texts = Field(
        default_factory=list, description="Matches a device whose OS build fits any of these globs."
    )
    commits: Texts = Field(
        default_factory=list,
        description="Matches any of these commits' hashes, whole or shortened.",
    )
    params: dict[Label, Scalar] = Field(
        default_factory=dict, description="Matches the cells of the matrix that have these values."
    )
    budget: Name = Field(
        "",
        description=(
            "Excuses only this key of the test's `budget`. Without it, crashes, time-outs and all "
            "broken budgets are excused."
        ),
    )

    @field_validator("reason")
    @classmethod
    def _says_something(cls, reason: str) -> str:
        if not reason.strip():
            raise ValueError("should say why the failure is expected")
        return reason


class Metric(Node):
    """An entry of a test's `metrics`, under the metric's name."""

    model_config = ConfigDict(extra="forbid")

    better: Better = Field(
        description="Whether `higher` or `lower` values of the metric are better."
    )


class BudgetFields(Node):
    """Part of a test."""

    budget: dict[Label, dict[Label, Limits]] = Field(
        default_factory=dict,
        max_length=100,
        description=(
            "Limits that the results must keep, by metric and then by statistic, as in `{latency: "
            "{p50: 20 ms}}`. A limit may also be a mapping from devices to limits."
        ),
    )
    expected_failures: list[ExpectedFailure] = Field(
        default_factory=list,
        max_length=1000,
        description="A list of known failures, which are shown but do not fail the command.",
    )
    primary_metric: Name = Field(
        "",
        description=(
            "The metric that decides a comparison. The default is `latency`, a language model's "
            "two rates, or the program's only metric."
        ),
    )
    metrics: dict[Label, Metric] = Field(
        default_factory=dict,
        max_length=1000,
        description="Says, for a metric that the lab does not know, whether more of it is better.",
    )

    def declared_direction(self, metric: str) -> MaybeBetter:
        for name, declared in self.metrics.items():
            if metric_name(name) == metric_name(metric):
                return declared.better
        return ""

    @field_validator("budget", mode="before")
    @classmethod
    def _in_full(cls, budget: object) -> object:
        if not isinstance(budget, dict):
            raise ValueError(
                'should name metrics and their limits, as in {"latency": {"p50": "20 ms"}}'
            )
        return {metric: _by_statistic(str(metric), given) for metric, given in budget.items()}

    @model_validator(mode="after")
    def _excuses_name_budgets(self) -> Self:
        for number, expected in enumerate(self.expected_failures):
            if expected.budget and expected.budget not in self.budget:
                hint = did_you_mean(expected.budget, self.budget)
                fault = f'the test has no budget for "{expected.budget}".{hint}'
                raise _at(("expected_failures", number, "budget"), fault)
        return self


def known_statistic(name: str) -> str:
    if name in STATISTICS or PERCENTILE.fullmatch(name):
        return name
    meant = _OTHER_WORDS.get(name.lower(), name.lower())
    hint = did_you_mean(meant, STATISTICS)
    hint = hint or " Use mean, trimmed_mean, stdev, MAD, cv or p0 to p100."
    raise ValueError(f"is not a statistic.{hint}")


def read_limit(text: str, statistic: str) -> tuple[float, str]:
    """A limit in its stored unit."""
    value, unit = parse_quantity(text)
    if statistic == "cv" and unit == "%":
        return value / 100, ""
    return value, unit


def _by_statistic(metric: str, given: object) -> dict[str, dict[object, str | None]]:
    if not isinstance(given, dict) or not given:
        raise _at((metric,), 'should name statistics and their limits, as in {"p50": "20 ms"}')
    full = {}
    for key, limit in given.items():
        statistic = str(key)
        try:
            known_statistic(statistic)
        except ValueError as error:
            raise _at((metric, statistic), str(error)) from None
        full[statistic] = _by_device(metric, statistic, limit)
    return full


def _by_device(metric: str, statistic: str, given: object) -> dict[object, str | None]:
    # A mapping that exempts every device limits nothing, so it is refused as a single limit.
    if not isinstance(given, dict) or all(limit is None for limit in given.values()):
        return {EVERY_DEVICE: _checked(given, metric, statistic)}
    by_device: dict[object, str | None] = {}
    for device, limit in given.items():
        if limit is None:
            by_device[device] = None
        else:
            by_device[device] = _checked(limit, metric, statistic, str(device))
    return by_device


def _checked(limit: object, metric: str, statistic: str, *device: str) -> str:
    """The limit as text, if it can be one of this metric's.

    Only a run can tell the unit of a metric that is not known.
    """
    at = (metric, statistic, *device)
    text = as_text(limit)
    if not isinstance(text, str):
        raise _at(at, 'should be a limit such as "20 ms", or one for each device')
    try:
        value, unit = read_limit(text, statistic)
    except UserError as error:
        raise _at(at, str(error)) from None

    # An operator's name may come before the metric's.
    _, _, last_word = metric.rpartition(" ")
    needed = _KNOWN_UNITS.get(metric_name(last_word))
    if statistic in UNITLESS:
        if unit:
            raise _at(at, f'{statistic} has no unit, but "{text}" has one')
    elif needed and unit != needed:
        raise _at(at, f'"{text}" needs a unit of {metric}, as in "{_EXAMPLES[needed]}"')
    if abs(value) > limits.MAGNITUDE or (value < 0 and unit in _EXAMPLES):
        raise _at(at, f'"{text}" is out of range')
    return text


def _at(location: Location, message: str) -> ValidationError:
    """An error that pydantic reports at a path below the field being validated."""
    fault = InitErrorDetails(
        type="value_error", loc=location, input=None, ctx={"error": ValueError(message)}
    )
    return ValidationError.from_exception_data("budget", [fault])
