"""Holds a cell's results to its budgets, and says which failures its spec expects."""

from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from benchmark.core.device import DeviceInfo
from benchmark.core.errors import UserError
from benchmark.core.jobs.outcome import BudgetCheck
from benchmark.core.jobs.selection import any_selects, selects
from benchmark.core.results.measurement import Measurement
from benchmark.core.results.metrics import MaybeBetter, direction, metric_name, required_direction
from benchmark.core.results.statistics import PERCENTILE, SPREADS, UNITLESS, percentile
from benchmark.core.results.tokens import DECODING, Lengths
from benchmark.core.spec.budget import EVERY_DEVICE, ExpectedFailure, Limits, read_limit
from benchmark.core.spec.cell import Cell
from benchmark.core.spec.node import as_text
from benchmark.core.units import format_statistic, parse_quantity
from benchmark.core.verdicts.subjects import alternatives, named, title

# A bare number would be ambiguous for any other unit that people scale, such as us.
_SCALED_UNITS = ("us", "B", "J", "W")
# A result of exactly its limit keeps it, however the two were rounded to the stored unit.
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Audit:
    """`faults` are the budgets that could not be checked, none of which may count as kept."""

    checks: list[BudgetCheck]
    faults: list[str]


def check_budgets(
    cell: Cell, results: Sequence[Measurement], device: DeviceInfo, commit: str = ""
) -> Audit:
    audit = Audit([], [])
    numeric = [result for result in results if result.is_numeric]
    expected = expected_failures(cell, device, commit)
    for name, statistics in cell.test.budget.items():
        excuse = _excuse(name, expected)
        for statistic, limits in statistics.items():
            try:
                limit = _limit_for(device, limits)
                if limit is None:
                    continue
                for result in _results_named(name, numeric):
                    declared = cell.test.declared_direction(result.metric) or result.better
                    audit.checks.append(_check(result, declared, statistic, limit, excuse))
            except UserError as fault:
                audit.faults.append(f"budget.{name}.{statistic} {fault}")
    return audit


def ungated_prompts(cell: Cell, results: Sequence[Measurement], is_compared: bool) -> str:
    """A note for a test that gates on `tokens_per_second`, where that leaves a prompt's test out.

    llama-bench prints both kinds of rate in one column, so the author may mean both.
    """
    budgeted = {metric_name(name) for name in cell.test.budget}
    notes = []
    for result in results:
        lengths = Lengths.of(result.identifier)
        if result.metric != lengths.rate or result.metric == DECODING:
            continue
        if DECODING in budgeted and result.metric not in budgeted:
            notes.append(
                f"The budget of {DECODING} holds decoding alone. Add one for {result.metric}."
            )
        if is_compared and metric_name(cell.test.primary_metric) == DECODING:
            notes.append(
                f"{DECODING} is decoding alone. Name no metric, and {result.metric} gates too."
            )
    return " ".join(dict.fromkeys(notes))


def _excuse(budget: str, expected: Sequence[ExpectedFailure]) -> str:
    """The reason for which a budget is expected to be broken, if it is."""
    for failure in expected:
        if failure.budget in ("", budget):
            return failure.reason
    return ""


def _results_named(name: str, results: Sequence[Measurement]) -> list[Measurement]:
    matched = named(name, results)
    if not matched:
        raise UserError(f"matches no result of the test.{alternatives(name, results)}")
    return matched


def refuse_unclear_budgets(cell: Cell) -> None:
    """Checks that are made before a run.

    They are not validators of the spec's fields, because those read stored plans too.
    """
    _refuse_unknown_directions(cell)
    for name, statistics in cell.test.budget.items():
        for text in statistics.get("cv", {}).values():
            if text:
                _refuse_cv_over_one(name, text)


def _refuse_cv_over_one(name: str, text: str) -> None:
    value, unit = parse_quantity(text)
    if not unit and value > 1:
        cure = f'Write "{value:g}%", or "{value * 100:g}%" if that is meant.'
        raise UserError(f"budget.{name}.cv is {text}, which as a fraction is over 100%. {cure}")


def _refuse_unknown_directions(cell: Cell) -> None:
    """Only limits that have a unit are judged.

    A bare number may be meant for a rate, which only the result shows.
    """
    for name, statistics in cell.test.budget.items():
        # A name with spaces is a metric's own, or an operator's followed by one.
        _, _, last_word = name.rpartition(" ")
        if _has_direction(cell, name) or _has_direction(cell, last_word):
            continue
        for statistic, limits in statistics.items():
            for unit in _units_of(limits, statistic):
                try:
                    _is_ceiling(statistic, last_word, unit, "")
                except UserError as fault:
                    raise UserError(f"budget.{name}.{statistic} {fault}") from None


def _has_direction(cell: Cell, metric: str) -> bool:
    return bool(cell.test.declared_direction(metric) or direction(metric))


def _units_of(limits: Limits, statistic: str) -> set[str]:
    units = set()
    for text in limits.values():
        if text:
            _, unit = read_limit(text, statistic)
            units.add(unit)
    return units - {""}


def expected_failures(cell: Cell, device: DeviceInfo, commit: str = "") -> list[ExpectedFailure]:
    """Those of the test's that apply to this cell, on this device, at this commit."""
    failures = cell.test.expected_failures
    return [failure for failure in failures if _applies(failure, cell, device, commit)]


def _applies(failure: ExpectedFailure, cell: Cell, device: DeviceInfo, commit: str) -> bool:
    for key, value in failure.params.items():
        if as_text(cell.params.get(key)) != as_text(value):
            return False
    if failure.devices and not any_selects(failure.devices, device):
        return False
    build = device.facts.build
    if failure.os_builds and not any(fnmatchcase(build, glob) for glob in failure.os_builds):
        return False
    if failure.commits:
        return any(_is_same_commit(commit, listed) for listed in failure.commits)
    return True


def _is_same_commit(first: str, second: str) -> bool:
    """Either hash may be abbreviated."""
    if not first or not second:
        return False
    return first.startswith(second) or second.startswith(first)


def _limit_for(device: DeviceInfo, limits: Limits) -> str | None:
    """The most specific selector's. Their order cannot decide, since a database may not keep it."""
    matching = [selector for selector in limits if selects(selector, device)]
    if not matching:
        raise UserError(
            f"has no limit for {device.kind}. "
            f'Add one, or "{EVERY_DEVICE}": null to exempt the devices not listed.'
        )

    def specificity(selector: str) -> tuple[bool, bool, bool, bool, int, str]:
        return (
            selector == device.hash,
            selector == device.kind,
            selector.startswith("tag:"),
            selector not in (EVERY_DEVICE, device.platform),
            len(selector),
            selector,
        )

    return limits[max(matching, key=specificity)]


def _check(
    result: Measurement, declared: MaybeBetter, statistic: str, text: str, reason: str
) -> BudgetCheck:
    limit, given_unit = read_limit(text, statistic)
    unit = "" if statistic in UNITLESS else result.unit
    if statistic in SPREADS and result.statistics().num_runs == 1:
        raise UserError(
            f"cannot be checked: {title(result)} has one sample, and so no spread. "
            'Raise "launches".'
        )
    value = _statistic(result, statistic)
    if value is None:
        raise UserError(
            f"cannot be checked: the program gave no samples of {title(result)} "
            f"that yield {statistic}."
        )
    if given_unit != unit and (given_unit or unit in _SCALED_UNITS):
        raise UserError(
            f'is "{text}", but the result is {format_statistic(statistic, value, unit)}. '
            "Use a unit of the same kind."
        )

    at_most = _is_ceiling(statistic, result.metric, result.unit, declared)
    excess = value - limit if at_most else limit - value
    subject = result.subject_fields() | {"unit": unit, "better": declared}
    return BudgetCheck(
        **subject,
        statistic=statistic,
        value=value,
        limit=limit,
        at_most=at_most,
        broken=excess > abs(limit) * _ROUNDING,
        expected=reason,
    )


def _is_ceiling(statistic: str, metric: str, unit: str, declared: MaybeBetter) -> bool:
    if statistic in SPREADS:
        return True
    if statistic == "num_runs":
        return False
    try:
        return required_direction(metric, unit, declared) == "lower"
    except UserError as fault:
        raise UserError(f"cannot be checked. {fault}") from None


def _statistic(result: Measurement, name: str) -> float | None:
    match = PERCENTILE.fullmatch(name)
    if match and result.values:
        return percentile(sorted(result.values), float(match[1]))
    return getattr(result.statistics(), name, None)
