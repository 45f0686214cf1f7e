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
from benchmark.core.verdicts.matching import Asked, match_tests
from benchmark.core.verdicts.rules import Margins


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
        found = [
            comparison
            for job in report.jobs
            if job.outcome
            for comparison in job.outcome.comparisons
        ]
        return cls(**dict(report), comparisons=_primaries_first(found), unmatched=list(unmatched))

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
    asked: Asked | None = None,
    undecided_passes: bool = False,
) -> CompareReport:
    """Each kind of device with itself; or, where each run was on one kind, that with the other."""
    # Only a command that judges pays for numpy's start-up.
    from benchmark.core.verdicts.stored import judge_stored

    before, after = _by_device(control), _by_device(treatment)
    unmatched = []
    if len(before) == len(after) == 1:
        sides = list(zip(before.values(), after.values(), strict=True))
    else:
        sides = [(before[kind], results) for kind, results in after.items() if kind in before]
        unmatched += [Unmatched(name=kind, side="control") for kind in before if kind not in after]
        unmatched += [
            Unmatched(name=kind, side="treatment") for kind in after if kind not in before
        ]
    if not sides:
        raise UserError(
            f"The runs share no kind of device ({', '.join(before)}; "
            f"{', '.join(after)}). Use --devices."
        )

    found = []
    for old, new in sides:
        matching = match_tests(old, new, asked or Asked())
        unmatched += [Unmatched(name=test.label, side=side) for side, test in matching.unmatched]
        for judged in judge_stored(matching, Margins.of(margin), metric, family=len(sides)):
            found.append(
                judged.comparison.model_copy(update={"undecided_passes": undecided_passes})
            )
    return CompareReport(
        user_identifier=treatment[-1].user_identifier,
        result_url=None,
        jobs=[],
        comparisons=_primaries_first(found),
        unmatched=unmatched,
    )


def _primaries_first(comparisons: Sequence[Comparison]) -> list[Comparison]:
    return sorted(comparisons, key=lambda comparison: not comparison.primary)


def _by_device(results: Sequence[Result]) -> dict[str, list[Result]]:
    """A run that was itself a comparison stands for its treatment."""
    kinds: dict[str, list[Result]] = {}
    for result in results:
        if result.side != "control":
            kinds.setdefault(result.device, []).append(result)
    return kinds
