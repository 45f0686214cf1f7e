"""Holds a cell's results to its budgets, and says which failures its spec expects."""

from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from benchmark.core.device import DeviceInfo
from benchmark.core.errors import UserError
from benchmark.core.jobs.outcome import BudgetCheck
from benchmark.core.jobs.selection import selects
from benchmark.core.results.measurement import SPREADS, Measurement
from benchmark.core.results.metrics import MaybeBetter, direction, required_direction
from benchmark.core.results.statistics import PERCENTILE, UNITLESS, percentile
from benchmark.core.spec.budget import EVERY_DEVICE, ExpectedFailure, Limits, read_limit
from benchmark.core.spec.cell import Cell
from benchmark.core.spec.node import as_text
from benchmark.core.units import format_statistic, parse_quantity
from benchmark.core.verdicts.subjects import alternatives, named, title

# A bare number would be ambiguous for any other unit that people scale, such as us.
_SCALED_UNITS = ("us", "B", "J", "W")
# A result of exactly its limit keeps it, however the two were rounded on their way to the stored unit.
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
        reason = next((failure.reason for failure in expected if failure.budget in ("", name)), "")
        for statistic, limits in statistics.items():
            try:
                if (limit := _limit_for(device, limits)) is None:
                    continue
                if not (matched := named(name, numeric)):
                    raise UserError(f"matches no result of the test.{alternatives(name, numeric)}")
                for result in matched:
                    declared = cell.test.declared_direction(result.metric) or result.better
                    audit.checks.append(_check(result, declared, statistic, limit, reason))
            except UserError as fault:
                audit.faults.append(f"budget.{name}.{statistic} {fault}")
    return audit


def refuse_unclear_budgets(cell: Cell) -> None:
    """Before a run. These are no rules of the spec's fields, by which stored plans are read too."""
    _refuse_unknown_directions(cell)
    for name, statistics in cell.test.budget.items():
        for text in filter(None, statistics.get("cv", {}).values()):
            value, unit = parse_quantity(text)
            if not unit and value > 1:
                cure = f'Write "{value:g}%", or "{value * 100:g}%" if that is meant.'
                raise UserError(
                    f"budget.{name}.cv is {text}, which as a fraction is over 100%. {cure}"
                )


def _refuse_unknown_directions(cell: Cell) -> None:
    """Needs no run where a limit has a unit. A bare number may be meant for a rate, which only the result shows."""
    for name, statistics in cell.test.budget.items():
        # A name with spaces is a metric's own, or an operator's followed by one.
        metrics = (name, name.rpartition(" ")[2])
        if any(cell.test.declared_direction(metric) or direction(metric) for metric in metrics):
            continue
        for statistic, limits in statistics.items():
            units = {read_limit(text, statistic)[1] for text in limits.values() if text}
            for unit in units - {""}:
                try:
                    _is_ceiling(statistic, metrics[1], unit, "")
                except UserError as fault:
                    raise UserError(f"budget.{name}.{statistic} {fault}") from None


def expected_failures(cell: Cell, device: DeviceInfo, commit: str = "") -> list[ExpectedFailure]:
    """Those of the test's that apply to this cell, on this device, at this commit."""

    def applies(failure: ExpectedFailure) -> bool:
        matches = (
            [selects(selector, device) for selector in failure.devices],
            [fnmatchcase(device.facts.build, pattern) for pattern in failure.os_builds],
            [
                bool(commit and one) and (commit.startswith(one) or one.startswith(commit))
                for one in failure.commits
            ],
        )
        in_part = all(
            as_text(cell.params.get(key)) == as_text(value) for key, value in failure.params.items()
        )
        return in_part and all(any(found) for found in matches if found)

    return list(filter(applies, cell.test.expected_failures))


def _limit_for(device: DeviceInfo, limits: Limits) -> str | None:
    """The most specific selector's. Their order cannot decide, since a database may not keep it."""
    matching = [selector for selector in limits if selects(selector, device)]
    if not matching:
        raise UserError(
            f'has no limit for {device.kind}. Add one, or "{EVERY_DEVICE}": null to exempt the devices not listed.'
        )

    def rank(selector: str) -> tuple[bool, bool, bool, bool, int, str]:
        is_general = selector in (EVERY_DEVICE, device.platform)
        exact = (selector == device.hash, selector == device.kind)
        return *exact, selector.startswith("tag:"), not is_general, len(selector), selector

    return limits[max(matching, key=rank)]


def _check(
    result: Measurement, declared: MaybeBetter, statistic: str, text: str, reason: str
) -> BudgetCheck:
    limit, given_unit = read_limit(text, statistic)
    unit = "" if statistic in UNITLESS else result.unit
    if statistic in SPREADS and result.statistics().num_runs == 1:
        raise UserError(
            f'cannot be checked: {title(result)} has one sample, and so no spread. Raise "launches".'
        )
    if (value := _statistic(result, statistic)) is None:
        raise UserError(
            f"cannot be checked: the program gave no samples of {title(result)} that yield {statistic}."
        )
    if given_unit != unit and (given_unit or unit in _SCALED_UNITS):
        raise UserError(
            f'is "{text}", but the result is {format_statistic(statistic, value, unit)}. Use a unit of the same kind.'
        )
    at_most = _is_ceiling(statistic, result.metric, result.unit, declared)
    broken = (value - limit if at_most else limit - value) > abs(limit) * _ROUNDING
    return BudgetCheck(
        **result.subject_fields() | {"unit": unit, "better": declared},
        statistic=statistic,
        value=value,
        limit=limit,
        at_most=at_most,
        broken=broken,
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
    if result.values and (match := PERCENTILE.fullmatch(name)):
        return percentile(sorted(result.values), float(match[1]))
    return getattr(result.statistics(), name, None)
