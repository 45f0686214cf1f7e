"""Runs a plan's cells on a device, each by its schedule, and says how each ended."""

from itertools import zip_longest

from benchmark.core import limits
from benchmark.core.errors import LabError, UserError
from benchmark.core.jobs.budget_wording import budget_state, describe_budget
from benchmark.core.jobs.budgets import check_budgets, expected_failures, ungated_prompts
from benchmark.core.jobs.outcome import BudgetCheck, CellOutcome, Outcome
from benchmark.core.jobs.plan import CompareOptions, Plan
from benchmark.core.results.measurement import Measurement
from benchmark.core.results.result import MaybeSide
from benchmark.core.spec.cell import Cell
from benchmark.core.spec.unsupported import unsupported_notes
from benchmark.core.status import Status, worst
from benchmark.core.verdicts.comparison import Comparison
from lab_agent.deadline import Expired, Stopped
from lab_agent.execution.comparison.identical import identical_comparison, needs_no_launch
from lab_agent.execution.plain import run_plain
from lab_agent.execution.url_files import with_downloads
from lab_agent.launch.context import JobContext
from lab_agent.launch.diagnosis import lab_fault
from lab_agent.launch.run import TimedOut
from lab_agent.launch.setup import Setup

_ERRORS_SHOWN = 3


def run_cells(plan: Plan, context: JobContext) -> Outcome:
    """A cell that fails by its own fault loses no other. The lab's fault, or a stop, ends all."""
    runs: list[_CellRun] = []
    errors = []
    try:
        for cell, control in zip_longest(plan.cells, plan.control):
            run = _CellRun(context, cell, control, plan.compare)
            runs.append(run)
            ended = run.execute()
            error = f"tests[{cell.position}] ({cell.label}): {ended.error}"
            if ended.expected:
                context.say(f"{error.splitlines()[0]} This is expected: {ended.expected}")
            elif ended.error:
                errors.append(error)
                context.say(error.splitlines()[0])
            context.sleep(cell.model.cooldown)
    except Stopped as stop:
        return _outcome(plan, runs, str(stop), Status.KILLED)
    except (LabError, Expired, OSError) as fault:
        return _outcome(plan, runs, lab_fault(context.device.info.hash, fault), Status.FAILED)

    shown = errors[:_ERRORS_SHOWN]
    if len(errors) > _ERRORS_SHOWN:
        shown.append(f"{len(errors) - _ERRORS_SHOWN} more cells failed.")
    return _outcome(plan, runs, "\n".join(shown))


class _CellRun:
    """One cell, and what it has come to. That is kept even if the lab fails halfway."""

    def __init__(
        self, context: JobContext, cell: Cell, control: Cell | None, options: CompareOptions | None
    ) -> None:
        self.context = context
        self._cell = cell
        self._control = control
        self._options = options
        self._expected = expected_failures(cell, context.device.info, context.commit)
        self._setups: list[Setup] = []
        self.comparisons: list[Comparison] = []
        self.budgets: list[BudgetCheck] = []
        self.outcome: CellOutcome | None = None

    def execute(self) -> CellOutcome:
        for note in unsupported_notes(self._cell):
            self.context.say(f"Note: {note}")
        try:
            results = self._measure()
        except UserError as fault:
            status = Status.TIMEOUT if isinstance(fault, TimedOut) else Status.USER_ERROR
            self.outcome = self._failed(status, str(fault), self._side_at_fault())
        else:
            self.outcome = self._cell_outcome(results)
        return self.outcome

    def _measure(self) -> list[Measurement] | None:
        """Choose the schedule, and follow it. Gives None if nothing had to be launched."""
        context = self.context
        cell = with_downloads(self._cell, context)
        if not (self._control and self._options):
            return self._run_plain(Setup(context, cell))

        control = with_downloads(self._control, context)
        if not needs_no_launch(context, control, cell, self._options):
            return self._compare(control, cell, self._options)

        context.say("Both sides have the same bytes and settings, so they are not compared.")
        self.comparisons.append(identical_comparison(context, control, cell, self._options))
        if cell.test.budget:
            return self._run_plain(Setup(context, cell, "treatment"))
        return None

    def _run_plain(self, setup: Setup) -> list[Measurement]:
        self._setups = [setup]
        return run_plain(setup)

    def _compare(self, control: Cell, cell: Cell, options: CompareOptions) -> list[Measurement]:
        # It loads numpy, whose 70 ms would be a fifth of a run that compares nothing.
        from lab_agent.execution.comparison.schedule import ComparisonRun

        comparison = ComparisonRun(self.context, control, cell, options)
        self._setups = list(comparison.sides.values())
        try:
            return comparison.run()
        finally:
            self.comparisons += comparison.comparisons

    def _cell_outcome(self, results: list[Measurement] | None) -> CellOutcome:
        if results is None:
            return self._ended(Status.DONE)
        audit = check_budgets(self._cell, results, self.context.device.info, self.context.commit)
        self.budgets += audit.checks
        broken = [check for check in audit.checks if check.broken]
        for check in broken:
            self.context.say(f"Budget {budget_state(check)}: {describe_budget(check)}.")

        for setup in self._setups:
            if setup.batch.failures:
                distinct = dict.fromkeys(setup.batch.failures)
                return self._failed(Status.USER_ERROR, "\n".join(distinct), setup.side)
        if audit.faults:
            return self._ended(Status.USER_ERROR, "\n".join(audit.faults))

        note = ungated_prompts(self._cell, results, is_compared=bool(self._options))
        if self._expected and not any(check.expected for check in broken):
            note += f" It was expected to fail, but did not: {self._expected[0].reason}"
        return self._ended(Status.DONE).model_copy(update={"note": note.strip()})

    def _side_at_fault(self) -> MaybeSide:
        for setup in self._setups:
            if setup.is_at_fault:
                return setup.side
        return ""

    def _failed(self, status: Status, error: str, side: MaybeSide) -> CellOutcome:
        """A failure of the program itself, which the spec may expect."""
        reasons = [failure.reason for failure in self._expected if not failure.budget]
        expected = reasons[0] if reasons else ""
        return self._ended(status, error).model_copy(update={"side": side, "expected": expected})

    def _ended(self, status: Status, error: str = "") -> CellOutcome:
        return CellOutcome(
            identifier=self._cell.test.identifier,
            params=self._cell.params,
            status=status,
            error=error[: limits.TEXT_LENGTH],
        )


def _outcome(plan: Plan, runs: list[_CellRun], error: str, status: Status | None = None) -> Outcome:
    """With no `status`, it is that of the worst cell."""
    cells = []
    comparisons = []
    budgets = []
    for run in runs:
        if run.outcome:
            cells.append(run.outcome)
        for comparison in run.comparisons:
            comparisons.append(_with_commits(comparison, plan, run.context.commit))
        budgets += run.budgets
    comparisons.sort(key=lambda comparison: not comparison.primary)
    return Outcome(
        status=status or worst(cell.status for cell in cells if not cell.expected),
        error=error[: limits.TEXT_LENGTH],
        cells=cells,
        comparisons=comparisons,
        budgets=budgets,
    )


def _with_commits(comparison: Comparison, plan: Plan, commit: str) -> Comparison:
    control = comparison.control_build
    treatment = comparison.treatment_build
    if control and plan.control_revision:
        control = control.model_copy(update={"commit": plan.control_revision.commit})
    if treatment:
        treatment = treatment.model_copy(update={"commit": commit})
    return comparison.model_copy(update={"control_build": control, "treatment_build": treatment})
