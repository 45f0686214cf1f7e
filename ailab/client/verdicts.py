"""Gathers what comparisons found: those that jobs made, and those of two stored runs."""

from collections.abc import Sequence
from typing import Self

from pydantic import Field

from ailab.planning.folders import Unmatched
from benchmark.core.errors import UserError
from benchmark.core.protocol.client_messages import RunReport
from benchmark.core.results.result import Result
from benchmark.core.status import gravest_exit
from benchmark.core.verdicts.comparison import Comparison
from benchmark.core.verdicts.matching import SideSettings


class CompareReport(RunReport):
    """A run's report with its comparisons at the top, the primary metrics first.

    Stored runs have no jobs.
    """

    comparisons: list[Comparison]
    unmatched: list[Unmatched] = Field(default_factory=list)

    @classmethod
    def of(cls, report: RunReport, unmatched: Sequence[Unmatched] = ()) -> Self:
        if isinstance(report, cls):
            return report
        found: list[Comparison] = []
        for job in report.jobs:
            if job.outcome:
                found += job.outcome.comparisons
        found.sort(key=lambda comparison: not comparison.primary)
        return cls(**dict(report), comparisons=found, unmatched=list(unmatched))

    @property
    def exit_status(self) -> int:
        verdicts = [comparison.exit_status for comparison in self.comparisons]
        return gravest_exit([super().exit_status, *verdicts])


def compare_stored(
    control: Sequence[Result],
    treatment: Sequence[Result],
    *,
    margin: float | None = None,
    metric: str = "",
    settings: SideSettings | None = None,
    undecided_passes: bool = False,
) -> CompareReport:
    """Each kind of device with itself; or, where each run was on one kind, that with the other."""
    # With numpy, this takes 120 ms to import, and every run loads this module for its report.
    from benchmark.core.verdicts.stored import NoSharedDevice, compare_runs

    try:
        stored = compare_runs(
            control, treatment, settings or SideSettings(), margin=margin, metric=metric
        )
    except NoSharedDevice as error:
        raise UserError(f"{error} Use --devices.") from None

    comparisons = []
    for judged in stored.judged:
        update = {"undecided_passes": undecided_passes}
        comparisons.append(judged.comparison.model_copy(update=update))
    unmatched = []
    for side, name in stored.unmatched_kinds + stored.unmatched_tests:
        unmatched.append(Unmatched(name=name, side=side))
    return CompareReport(
        user_identifier=treatment[-1].user_identifier,
        result_url=None,
        jobs=[],
        comparisons=comparisons,
        unmatched=unmatched,
    )
