"""Finds the first slow commit, by comparing commits with the good one."""

from collections.abc import Callable, Sequence
from typing import Literal

from pydantic import Field

from ailab.client.verdicts import CompareReport
from benchmark.core.errors import LabError, UserError
from benchmark.core.fields import Message
from benchmark.core.verdicts.comparison import Comparison, Verdict
from benchmark.core.verdicts.wording import describe

_NO_VERDICT = "It gave no verdict."

Mark = Literal["good", "slow", "skipped"]
# Compares two commits, the control first. Raises UserError if one of them does not build.
Compare = Callable[[str, str], CompareReport]


class Step(Message):
    control: str
    commit: str
    mark: Mark
    reason: str
    user_identifier: str | None = None
    result_url: str | None = None
    comparisons: list[Comparison] = Field(default_factory=list)


class Bisection(Message):
    """`suspects` is one commit, or several where skipped ones hide which.

    It is empty if the bad commit is not slower.
    """

    first_slow: str | None = None
    suspects: list[str] = Field(default_factory=list)
    confirmed: bool = Field(
        False, description="The last suspect is slower than the commit before the suspects"
    )
    comparisons: list[Comparison] = Field(
        description="Of those two commits, or else of the two ends"
    )
    steps: list[Step]


def bisect_commits(
    good: str,
    commits: Sequence[str],
    compare: Compare,
    on_step: Callable[[Step], None] = lambda step: None,
) -> Bisection:
    """`commits` are those after the good one, oldest first, and end with the bad one."""
    line = [good, *commits]
    low = 0
    high = len(commits)
    ends = _checked(compare(good, line[high]))
    regressions = [comparison for comparison in ends.comparisons if comparison.is_regression]
    error = _first_error(ends)
    if error and not regressions:
        raise UserError(f"The good and the bad commit cannot be compared: {error}")
    steps = [_marked(good, line[high], ends, regressions)]
    on_step(steps[0])
    if not regressions:
        return Bisection(comparisons=ends.comparisons, steps=steps)

    def step(control: str, commit: str) -> Step:
        try:
            report = _checked(compare(control, commit))
            taken = _marked(control, commit, report, regressions)
        except UserError as fault:
            taken = Step(control=control, commit=commit, mark="skipped", reason=str(fault))
        steps.append(taken)
        on_step(taken)
        return taken

    slow = steps[0]
    skipped: set[int] = set()
    while untried := sorted(set(range(low + 1, high)) - skipped):
        middle = untried[len(untried) // 2]
        tried = step(good, line[middle])
        if tried.mark == "slow":
            high = middle
            slow = tried
        elif tried.mark == "good":
            low = middle
        else:
            skipped.add(middle)
    # Small changes can add up to the margin, so only its neighbour shows whether this commit is
    # slow by itself.
    last = step(line[low], line[high]) if low else slow
    suspects = line[low + 1 : high + 1]
    first_slow = suspects[0] if len(suspects) == 1 else None
    return Bisection(
        first_slow=first_slow,
        suspects=suspects,
        confirmed=last.mark == "slow",
        comparisons=last.comparisons,
        steps=steps,
    )


def _checked(report: CompareReport) -> CompareReport:
    """The lab's fault says nothing of a commit, so it must not mark one."""
    for job in report.jobs:
        if job.status.exit_status == LabError.exit_status:
            raise LabError(f"Job {job.id} on {job.device} ended as {job.status}: {job.error}")
    return report


def _first_error(report: CompareReport) -> str:
    for job in report.jobs:
        if job.error:
            return job.error
    return ""


def _marked(
    control: str, commit: str, report: CompareReport, regressions: Sequence[Comparison]
) -> Step:
    mark, reason = _judge(report, regressions)
    return Step(
        control=control,
        commit=commit,
        mark=mark,
        reason=reason,
        user_identifier=report.user_identifier,
        result_url=report.result_url,
        comparisons=report.comparisons,
    )


def _judge(report: CompareReport, regressions: Sequence[Comparison]) -> tuple[Mark, str]:
    """A commit's mark and its reason. Only what is slower at the bad commit is followed."""
    primaries = [comparison for comparison in report.comparisons if comparison.primary]
    cleared = []
    doubts = []
    for whole in regressions:
        found = _counterpart(whole, primaries)
        if not found:
            doubts.append(_first_error(report) or _NO_VERDICT)
        elif _is_clear_of(found, whole):
            cleared.append(found)
        elif found.is_regression:
            return "slow", describe(found)
        else:
            doubts.append(describe(found))
    if not regressions:
        doubts = [describe(found) for found in primaries if found.is_undecided]
    if doubts:
        return "skipped", doubts[0]
    shown = cleared or primaries
    if not shown:
        return "good", _NO_VERDICT
    return "good", describe(shown[0])


def _counterpart(whole: Comparison, primaries: Sequence[Comparison]) -> Comparison | None:
    """The same test's verdict at another commit.

    Identical sides are not run, so they have no dimensions and name no metric.
    """
    for found in primaries:
        if found.device != whole.device or not _is_of_test(found, whole.identifier):
            continue
        shared = found.params.keys() & whole.params.keys()
        if any(found.params[key] != whole.params[key] for key in shared):
            continue
        if found.identical or found.key.quantity == whole.key.quantity:
            return found
    return None


def _is_of_test(found: Comparison, identifier: str) -> bool:
    """A program's output may hold several benchmarks, each named after its test and itself."""
    if found.identifier == identifier:
        return True
    return found.identical and identifier.startswith(f"{found.identifier}/")


def _is_clear_of(found: Comparison, whole: Comparison) -> bool:
    """On a noisy device unchanged code ends inconclusive.

    Such a commit is good if it cannot hold half of the whole slowdown.
    """
    if found.verdict != Verdict.INCONCLUSIVE:
        return found.verdict != Verdict.SLOWER
    return found.worst_change is not None and found.worst_change / whole.change < 0.5
