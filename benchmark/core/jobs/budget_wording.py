"""Budgets in words, the same in a terminal, a summary and a page."""

from benchmark.core.jobs.outcome import BudgetCheck
from benchmark.core.units import format_statistic
from benchmark.core.verdicts.subjects import title


def budget_state(check: BudgetCheck) -> str:
    if not check.broken:
        return "kept"
    return "broken" if check.fails else "broken, as expected"


def budget_limit(check: BudgetCheck) -> str:
    bound = "at most" if check.at_most else "at least"
    return f"{bound} {format_statistic(check.statistic, check.limit, check.unit)}"


def describe_budget(check: BudgetCheck) -> str:
    """Such as `latency p50 is 23.1 ms; the budget is at most 20 ms`."""
    value = format_statistic(check.statistic, check.value, check.unit)
    return f"{title(check)} {check.statistic} is {value}; the budget is {budget_limit(check)}"
