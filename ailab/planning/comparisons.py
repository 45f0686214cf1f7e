"""Plans an A/B comparison of two variants."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from ailab.planning.arguments import Settings, settings_as_text
from ailab.planning.folders import Unmatched, twins_in_folders
from ailab.planning.plans import Work, plan_specs, refuse_unused
from ailab.planning.targets import SpecFile, read_target
from ailab.planning.variants import plan_variant
from benchmark.core.errors import UserError, explain
from benchmark.core.jobs.identifiers import coin_seed
from benchmark.core.jobs.plan import CompareOptions, Plan
from benchmark.core.results.batch import Revision
from benchmark.core.spec.cell import Cell
from benchmark.core.spec.files import FileEntry
from benchmark.core.spec.sections import Spec
from benchmark.core.verdicts.rules import Margins
from benchmark.core.verdicts.stopping import ERROR_RATE, TYPICAL_SHARE, fewest_pairs
from lab_agent.frameworks.builtin import BARE

Undecided = Literal["fail", "pass"]


@dataclass
class ComparisonWork(Work):
    unmatched: list[Unmatched] = field(default_factory=list)


def plan_comparison(
    target: str | Path | None = None,
    *,
    control: str | Path | None = None,
    treatment: str | Path | None = None,
    control_settings: Settings | None = None,
    treatment_settings: Settings | None = None,
    control_revision: Revision | None = None,
    program: str | Path | None = None,
    settings: Settings | None = None,
    root: str | Path | None = None,
    margin: float | None = None,
    max_pairs: int | None = None,
    max_time: float | None = None,
    undecided: Undecided = "fail",
    min_similarity: float | None = None,
    metric: str = "",
    seed: int | None = None,
    measure_identical: bool = False,
) -> ComparisonWork:
    """The work of an A/B comparison. A side is a file or a folder, its own settings, or both.

    `margin` is in percent, as `--margin` is, and `max_time` in seconds. `metric` replaces each
    test's primary metric.
    """
    limits = {"max_pairs": max_pairs, "max_time": max_time, "min_similarity": min_similarity}
    options = _options(margin, undecided, seed, limits | {"measure_identical": measure_identical})
    target, program = _path(target), _path(program)
    files = [_path(control), _path(treatment)]
    sets = [
        settings_as_text(settings) | settings_as_text(own)
        for own in (control_settings, treatment_settings)
    ]

    if twins := twins_in_folders(target, files[0], files[1], program):
        specs = twins.treatment
        before = _plan_all(twins.control, program, sets[0], root)
        after = _plan_all(twins.treatment, program, sets[1], root)
    else:
        before = plan_variant(target, files[0], program=program, settings=sets[0], root=root)
        after = plan_variant(target, files[1], program=program, settings=sets[1], root=root)
        specs = read_target(target) if target else []
    tests = _count_tests(before, after)

    revision = {"control_revision": control_revision} if control_revision else {}
    plans = []
    for old, new, spec in zip_longest(before.plans, after.plans, specs):
        pairs = [
            _alike(*pair, spec.spec if spec else None)
            for pair in zip(old.cells, new.cells, strict=True)
        ]
        controls = [_gated_by(metric, cell) for cell, _ in pairs]
        cells = [_gated_by(metric, cell) for _, cell in pairs]
        plans.append(Plan(control=controls, cells=cells, compare=options, **revision))
    unmatched = twins.unmatched if twins else []
    notes = list(dict.fromkeys(before.notes + after.notes))
    notes += [f"{model.name} is {model.reason}, so it is not compared." for model in unmatched]
    if max_pairs and max_pairs < (fewest := fewest_pairs(ERROR_RATE * TYPICAL_SHARE / tests)):
        notes.append(
            f"--max-pairs {max_pairs} is too few for any verdict: it takes at least {fewest}."
        )
    return ComparisonWork(plans, before.paths | after.paths, notes, unmatched)


def _options(
    margin: float | None, undecided: Undecided, seed: int | None, limits: Mapping[str, float | None]
) -> CompareOptions:
    if margin is not None and not 0 < margin < 1000:
        raise UserError(
            f"margin is a percentage above 0 and below 1000, as in 2 or 0.5, and not {margin:g}."
        )
    if undecided not in ("fail", "pass"):
        raise UserError(f'undecided is "fail" or "pass", and not {undecided!r:.40}.')
    margins = Margins.of(margin)
    given: dict[str, object] = {name: limit for name, limit in limits.items() if limit is not None}
    given |= {"margin": margins.usual, "accuracy_margin": margins.accuracy}
    given |= {
        "undecided_passes": undecided == "pass",
        "seed": coin_seed() if seed is None else seed,
    }
    try:
        return CompareOptions.model_validate(given)
    except ValidationError as error:
        raise UserError(explain(error)) from None


def _path(given: str | Path | None) -> Path | None:
    return Path(given) if given else None


def _plan_all(
    specs: Sequence[SpecFile],
    program: Path | None,
    settings: Mapping[str, str],
    root: str | Path | None,
) -> Work:
    work = plan_specs(specs, program=program, settings=settings, root=root)
    refuse_unused(settings, specs, work)
    return work


def _count_tests(before: Work, after: Work) -> int:
    sizes = [[len(plan.cells) for plan in work.plans] for work in (before, after)]
    if sizes[0] != sizes[1]:
        raise UserError(
            f"The two sides' tests do not pair up: the control has {sum(sizes[0])} "
            f"and the treatment {sum(sizes[1])}. "
            "A key of the matrix that is set for one side must be set for the other too."
        )
    return sum(sizes[0])


def _alike(control: Cell, treatment: Cell, spec: Spec | None) -> tuple[Cell, Cell]:
    """The sides' files get the same names, since a longer command line alone can move a
    program's timing.
    """
    control, treatment = _models_alike(control, treatment)
    return _programs_alike(control, treatment, spec) if spec else (control, treatment)


def _programs_alike(control: Cell, treatment: Cell, spec: Spec) -> tuple[Cell, Cell]:
    """Under the spec's own name for its program, by which its commands may know it, if that
    suits both.
    """
    names = [{entry.filename for entry in cell.program.values()} for cell in (control, treatment)]
    if names[0] == names[1] or not all(names):
        return control, treatment
    suffix = _shared_suffix(names[0] | names[1])
    own = (
        entry.filename for entry in spec.program.values() if Path(entry.filename).suffix == suffix
    )
    name = next(own, f"program{suffix or ''}")

    def renamed(cell: Cell) -> Cell:
        return _changed(
            cell, program={abi: _renamed(entry, name) for abi, entry in cell.program.items()}
        )

    return renamed(control), renamed(treatment)


def _models_alike(control: Cell, treatment: Cell) -> tuple[Cell, Cell]:
    """Only bare models differ in name: one that goes into a spec takes the name of the file
    it replaces.
    """
    if not all(
        cell.model.kind == BARE and "model" in cell.model.files for cell in (control, treatment)
    ):
        return control, treatment
    names = {cell.model.files["model"].filename for cell in (control, treatment)}
    if len(names) == 1 or not (suffix := _shared_suffix(names)):
        return control, treatment

    def renamed(cell: Cell) -> Cell:
        files = cell.model.files | {"model": _renamed(cell.model.files["model"], f"model{suffix}")}
        return _changed(cell, model=cell.model.model_copy(update={"files": files}))

    return renamed(control), renamed(treatment)


def _renamed(entry: FileEntry, name: str) -> FileEntry:
    return entry.model_copy(update={"filename": name, "given_as": entry.given_as or entry.filename})


def _gated_by(metric: str, cell: Cell) -> Cell:
    return (
        _changed(cell, test=cell.test.model_copy(update={"primary_metric": metric}))
        if metric
        else cell
    )


def _shared_suffix(names: Iterable[str]) -> str | None:
    suffixes = {Path(name).suffix for name in names}
    return suffixes.pop() if len(suffixes) == 1 else None


def _changed(cell: Cell, **fields: object) -> Cell:
    """A new cell, since a copy would keep the old one's cached placeholders."""
    return Cell.model_validate(dict(cell) | fields)
