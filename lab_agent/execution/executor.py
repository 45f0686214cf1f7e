"""Runs a plan on a device. Agents and local runs both come through here."""

from dataclasses import dataclass, field
from itertools import zip_longest

from benchmark.core import limits
from benchmark.core.errors import LabError, UserError
from benchmark.core.jobs.budgets import check_budgets, expected_failures
from benchmark.core.jobs.outcome import BudgetCheck, CellOutcome, Outcome
from benchmark.core.jobs.plan import CompareOptions, Plan
from benchmark.core.results.measurement import Measurement
from benchmark.core.results.result import MaybeSide, Side
from benchmark.core.spec.cell import Cell
from benchmark.core.spec.unhonoured import unhonoured
from benchmark.core.status import Status, worst
from benchmark.core.verdicts.comparison import Comparison
from benchmark.core.verdicts.wording import budget_state, describe_budget
from lab_agent.deadline import Expired, Stopped
from lab_agent.execution.identical import identical_comparison, needs_no_launch
from lab_agent.execution.trial import Trial
from lab_agent.execution.url_files import with_downloads
from lab_agent.launch.commands import TimedOut
from lab_agent.launch.context import JobContext
from lab_agent.launch.diagnosis import lab_fault
from lab_agent.launch.state import Task


@dataclass
class _Findings:
    """What the cells have come to so far."""

    # By side, where it is known.
    commits: dict[Side, str]
    cells: list[CellOutcome] = field(default_factory=list)
    comparisons: list[Comparison] = field(default_factory=list)
    budgets: list[BudgetCheck] = field(default_factory=list)

    def outcome(self, status: Status, error: str) -> Outcome:
        comparisons = map(self._with_commits, self.comparisons)
        return Outcome(
            status=status,
            error=error[: limits.TEXT_LENGTH],
            cells=self.cells,
            comparisons=sorted(comparisons, key=lambda comparison: not comparison.primary),
            budgets=self.budgets,
        )

    def _with_commits(self, comparison: Comparison) -> Comparison:
        builds = {}
        for side, commit in self.commits.items():
            if build := getattr(comparison, f"{side}_build"):
                builds[f"{side}_build"] = build.model_copy(update={"commit": commit})
        return comparison.model_copy(update=builds)


def execute(plan: Plan, context: JobContext) -> Outcome:
    """A cell that fails by its own fault loses no other; the lab's fault, or a stop, ends the attempt."""
    control_commit = plan.control_revision.commit if plan.control_revision else ""
    findings = _Findings({"control": control_commit, "treatment": context.commit})
    errors: list[str] = []
    try:
        for cell, control in zip_longest(plan.cells, plan.control):
            ended = _run_cell(cell, control, plan.compare, context, findings)
            findings.cells.append(ended)
            error = f"tests[{cell.position}] ({cell.label}): {ended.error}"
            if ended.expected:
                context.say(f"{error.splitlines()[0]} This is expected: {ended.expected}")
            elif ended.error:
                errors.append(error)
                context.say(error.splitlines()[0])
            context.sleep(cell.model.cooldown)
    except Stopped as stop:
        return findings.outcome(Status.KILLED, str(stop))
    except (LabError, Expired, OSError) as fault:
        return findings.outcome(Status.FAILED, lab_fault(context.device.info.hash, fault))
    more = [f"{len(errors) - 3} more cells failed."] if len(errors) > 3 else []
    status = worst(cell.status for cell in findings.cells if not cell.expected)
    return findings.outcome(status, "\n".join(errors[:3] + more))


def _run_cell(
    cell: Cell,
    control: Cell | None,
    options: CompareOptions | None,
    context: JobContext,
    findings: _Findings,
) -> CellOutcome:
    expected = expected_failures(cell, context.device.info, context.commit)

    def ended(
        status: Status, error: str = "", side: MaybeSide = "", reason: str = "", note: str = ""
    ) -> CellOutcome:
        return CellOutcome(
            identifier=cell.test.identifier,
            params=cell.params,
            status=status,
            error=error[: limits.TEXT_LENGTH],
            side=side,
            expected=reason,
            note=note,
        )

    for note in unhonoured(cell):
        context.say(f"Note: {note}")
    paired, excuse = None, next((failure.reason for failure in expected if not failure.budget), "")
    try:
        cell, control = with_downloads(cell, context), control and with_downloads(control, context)
        if control and options and needs_no_launch(context, control, cell, options):
            context.say("Both sides have the same bytes and settings, so they are not compared.")
            findings.comparisons.append(identical_comparison(context, control, cell, options))
            if not cell.test.budget:
                return ended(Status.DONE)
        elif control and options:
            # Only a comparison pays for numpy's start-up.
            from lab_agent.execution.comparison import PairedTrial

            paired = PairedTrial(context, control, cell, options)
        if paired:
            trials = list(paired.trials.values())
            results = paired.run()
        else:
            trials = [Trial(context, cell, "treatment" if control else "")]
            results = _measure(trials[0])
    except UserError as fault:
        status = Status.TIMEOUT if isinstance(fault, TimedOut) else Status.USER_ERROR
        return ended(status, str(fault), side=paired.failed if paired else "", reason=excuse)
    finally:
        findings.comparisons += paired.comparisons if paired else []

    audit = check_budgets(cell, results, context.device.info, context.commit)
    findings.budgets += audit.checks
    broken = [check for check in audit.checks if check.broken]
    for check in broken:
        context.say(f"Budget {budget_state(check)}: {describe_budget(check)}.")
    if failed := next((trial for trial in trials if trial.failures), None):
        return ended(
            Status.USER_ERROR, "\n".join(dict.fromkeys(failed.failures)), failed.side, excuse
        )
    if audit.faults:
        return ended(Status.USER_ERROR, "\n".join(audit.faults))
    if expected and not any(check.expected for check in broken):
        return ended(
            Status.DONE, note=f"It was expected to fail, but did not: {expected[0].reason}"
        )
    return ended(Status.DONE)


def _measure(trial: Trial) -> list[Measurement]:
    found = trial.prepare()
    try:
        for _ in range(trial.cell.launches):
            found += trial.launch()
        if trial.recipe.profile_commands:
            found += trial.launch(Task.PROFILE)
        found += trial.conclude()
    except UserError:
        # The launches that finished were measured well, and are kept.
        trial.record.conditions["incomplete"] = True
        trial.record.store(found)
        raise
    return trial.record.store(found)
