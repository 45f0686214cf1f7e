"""How an attempt at a job ended."""

from pydantic import Field, field_validator

from benchmark.core.fields import Label, Message, Name, Number, Text
from benchmark.core.results.measurement import Params, Subject
from benchmark.core.results.result import MaybeSide
from benchmark.core.status import REGRESSED, Status, gravest_exit
from benchmark.core.verdicts.comparison import Comparison


class CellOutcome(Message):
    """A failure that was expected keeps its status here, and does not count towards the job's."""

    identifier: Name
    params: Params = Field(default_factory=dict)
    status: Status
    error: Text = ""
    side: MaybeSide = Field("", description="The side of a comparison that failed")
    expected: Text = Field("", description="The reason, if the spec expects this failure")
    note: Text = ""


class BudgetCheck(Subject):
    """One statistic of one result, against its limit. `unit` is that of `value` and `limit`."""

    statistic: Label
    value: Number
    limit: Number
    at_most: bool = Field(description="False where the limit is a floor")
    broken: bool
    expected: Text = Field("", description="The reason, if the spec expects it to be broken")

    @property
    def fails(self) -> bool:
        return self.broken and not self.expected


class Outcome(Message):
    """FAILED means that the lab was at fault, so the job is tried again if it has attempts left."""

    status: Status
    error: Text = ""
    cells: list[CellOutcome] = Field(default_factory=list)
    comparisons: list[Comparison] = Field(
        default_factory=list, description="The primary metrics first"
    )
    budgets: list[BudgetCheck] = Field(default_factory=list)

    @field_validator("status")
    @classmethod
    def _is_final(cls, status: Status) -> Status:
        if not status.is_final:
            raise ValueError(f"{status} does not end a job")
        return status

    @property
    def exit_status(self) -> int:
        statuses = [self.status.exit_status]
        for comparison in self.comparisons:
            statuses.append(comparison.exit_status)
        if any(check.fails for check in self.budgets):
            statuses.append(REGRESSED)
        return gravest_exit(statuses)
