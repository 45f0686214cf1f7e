"""Plans an A/B comparison of two variants, and gathers what comparisons found."""

from collections.abc import Iterable, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import Self

from pydantic import ValidationError

from ailab.arguments import Settings, settings_as_text
from ailab.planning import Work
from ailab.targets import read_target
from ailab.variants import plan_variant
from benchmark.core.errors import UserError, explain
from benchmark.core.identifiers import coin_seed
from benchmark.core.plan import CompareOptions, Plan
from benchmark.core.result import Result
from benchmark.core.spec.cell import Cell
from benchmark.core.spec.sections import Spec
from benchmark.core.verdicts.comparison import Comparison
from benchmark.core.verdicts.looks import ERROR_RATE, fewest_pairs
from benchmark.core.verdicts.subjects import alternatives
from benchmark.core.wire import RunReport
from lab_agent.frameworks.builtin import BARE


class CompareReport(RunReport):
    """A run's report with its comparisons at the top, the primary metrics first. Stored runs have no jobs."""

    comparisons: list[Comparison]

    @classmethod
    def of(cls, report: RunReport) -> Self:
        found = [comparison for job in report.jobs if job.outcome for comparison in job.outcome.comparisons]
        return cls(**dict(report) | {"comparisons": sorted(found, key=lambda comparison: not comparison.primary)})

    @property
    def exit_status(self) -> int:
        return max(super().exit_status, int(any(comparison.is_regression for comparison in self.comparisons)))


def plan_comparison(
    target: str | Path | None = None,
    *,
    control: str | Path | None = None,
    treatment: str | Path | None = None,
    control_settings: Settings | None = None,
    treatment_settings: Settings | None = None,
    program: str | Path | None = None,
    settings: Settings | None = None,
    root: str | Path | None = None,
    margin: float = 2,
    max_pairs: int = 40,
    metric: str = "",
    seed: int | None = None,
) -> Work:
    """The work of an A/B comparison. A side is a program or a model, its own settings, or both.

    `margin` is in percent, as `--margin` is. `metric` replaces each test's primary metric.
    """
    if not 0 < margin < 1000:
        raise UserError(f"margin is a percentage above 0 and below 1000, as in 2 or 0.5, and not {margin:g}.")
    try:
        options = CompareOptions(margin=margin / 100, max_pairs=max_pairs, seed=coin_seed() if seed is None else seed)
    except ValidationError as error:
        raise UserError(explain(error)) from None
    before, after = (
        plan_variant(
            Path(target) if target else None,
            Path(file) if file else None,
            program=Path(program) if program else None,
            settings=settings_as_text(settings) | settings_as_text(own),
            root=root,
        )
        for file, own in ((control, control_settings), (treatment, treatment_settings))
    )
    sizes = [[len(plan.cells) for plan in work.plans] for work in (before, after)]
    if sizes[0] != sizes[1]:
        raise UserError(
            f"The two sides' tests do not pair up: the control has {sum(sizes[0])} and the treatment {sum(sizes[1])}. "
            "A key of the matrix that is set for one side must be set for the other too."
        )
    specs = [file.spec for file in read_target(Path(target))] if target else []
    plans = []
    for old, new, spec in zip_longest(before.plans, after.plans, specs):
        # The sides' files get the same names, since a longer command line alone can move a program's timing.
        twins = [_models_alike(*twin) for twin in zip(old.cells, new.cells, strict=True)]
        if spec:
            twins = [_programs_alike(*twin, spec) for twin in twins]
        controls, cells = ([_gated_by(metric, cell) for cell in side] for side in zip(*twins, strict=True))
        plans.append(Plan(control=controls, cells=cells, compare=options))
    notes = list(dict.fromkeys(before.notes + after.notes))
    if all(plan.cells == plan.control for plan in plans):
        notes.append("Both sides have the same files and settings, so this measures only noise.")
    if options.max_pairs < (fewest := fewest_pairs(ERROR_RATE / sum(sizes[0]))):
        notes.append(f"--max-pairs {options.max_pairs} is too few for any verdict: it takes at least {fewest}.")
    return Work(plans, before.paths | after.paths, notes)


def compare_stored(
    control: Sequence[Result], treatment: Sequence[Result], margin: float = 2, metric: str = ""
) -> list[Comparison]:
    """Each kind of device with itself; or, where each run was on one kind, that with the other."""
    from benchmark.core.verdicts.stored import compare_results

    before, after = _by_device(control), _by_device(treatment)
    if len(before) == len(after) == 1:
        sides = list(zip(before.values(), after.values(), strict=True))
    elif not (sides := [(before[kind], results) for kind, results in after.items() if kind in before]):
        raise UserError(f"The runs share no kind of device ({', '.join(before)}; {', '.join(after)}). Use --devices.")
    found = [
        one for side in sides for one in compare_results(*side, margin=margin / 100, metric=metric, family=len(sides))
    ]
    if not found:
        raise UserError("The runs measured nothing in common: their tests, parameters, metrics or units differ.")
    if not any(comparison.primary for comparison in found):
        raise UserError(f"The runs share no {metric or 'latency'}.{alternatives(metric, found)} Choose with --metric.")
    return sorted(found, key=lambda comparison: not comparison.primary)


def _by_device(results: Sequence[Result]) -> dict[str, list[Result]]:
    """A run that was itself a comparison stands for its treatment."""
    kinds: dict[str, list[Result]] = {}
    for result in results:
        if result.side != "control":
            kinds.setdefault(result.device, []).append(result)
    return kinds


def _programs_alike(control: Cell, treatment: Cell, spec: Spec) -> tuple[Cell, Cell]:
    """Under the spec's own name for its program, by which its commands may know it, if that suits both."""
    names = [{entry.filename for entry in cell.program.values()} for cell in (control, treatment)]
    if names[0] == names[1] or not all(names):
        return control, treatment
    suffix = _shared_suffix(names[0] | names[1])
    own = (entry.filename for entry in spec.program.values() if Path(entry.filename).suffix == suffix)
    name = next(own, f"program{suffix or ''}")

    def renamed(cell: Cell) -> Cell:
        program = {abi: entry.model_copy(update={"filename": name}) for abi, entry in cell.program.items()}
        return _changed(cell, program=program)

    return renamed(control), renamed(treatment)


def _models_alike(control: Cell, treatment: Cell) -> tuple[Cell, Cell]:
    """Only bare models differ in name: one that goes into a spec takes the name of the file it replaces."""
    if not all(cell.model.kind == BARE and "model" in cell.model.files for cell in (control, treatment)):
        return control, treatment
    names = {cell.model.files["model"].filename for cell in (control, treatment)}
    if len(names) == 1 or not (suffix := _shared_suffix(names)):
        return control, treatment

    def renamed(cell: Cell) -> Cell:
        files = cell.model.files | {
            "model": cell.model.files["model"].model_copy(update={"filename": f"model{suffix}"})
        }
        return _changed(cell, model=cell.model.model_copy(update={"files": files}))

    return renamed(control), renamed(treatment)


def _gated_by(metric: str, cell: Cell) -> Cell:
    return _changed(cell, test=cell.test.model_copy(update={"primary_metric": metric})) if metric else cell


def _shared_suffix(names: Iterable[str]) -> str | None:
    suffixes = {Path(name).suffix for name in names}
    return suffixes.pop() if len(suffixes) == 1 else None


def _changed(cell: Cell, **fields: object) -> Cell:
    """A new cell, since a copy would keep the old one's cached placeholders."""
    return Cell.model_validate(dict(cell) | fields)
