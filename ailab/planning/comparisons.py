"""Plans an A/B comparison of two variants."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import zip_longest
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from ailab.planning import hub
from ailab.planning.arguments import Settings, settings_as_text
from ailab.planning.file_names import changed_cell, with_same_names
from ailab.planning.folders import Unmatched, match_folders
from ailab.planning.plans import Work, plan_specs
from ailab.planning.sweeps import Matrix
from ailab.planning.targets import SpecFile, read_target
from ailab.planning.variants import plan_variant
from benchmark.core.errors import UserError, explain
from benchmark.core.jobs.identifiers import coin_seed
from benchmark.core.jobs.plan import USUAL_PAIRS, CompareOptions, Plan
from benchmark.core.results.batch import Revision
from benchmark.core.spec.cell import Cell
from benchmark.core.units import format_duration
from benchmark.core.verdicts.rules import Margins
from benchmark.core.verdicts.stopping import ERROR_RATE, TYPICAL_SHARE, fewest_pairs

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
    matrix: Matrix | None = None,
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
    options = _options(margin, undecided, seed, measure_identical, limits)
    target = _path(target)
    if target and hub.is_hub_address(target):
        # Both sides must get the same file, even if the branch moves meanwhile.
        target = hub.pinned(target)
    program = _path(program)
    control = _path(control)
    treatment = _path(treatment)
    control_set = settings_as_text(settings) | settings_as_text(control_settings)
    treatment_set = settings_as_text(settings) | settings_as_text(treatment_settings)

    specs: list[SpecFile] = []
    unmatched: list[Unmatched] = []
    if matched := match_folders(target, control, treatment, program):
        before = plan_specs(
            matched.control, program=program, settings=control_set, matrix=matrix, root=root
        )
        after = plan_specs(
            matched.treatment, program=program, settings=treatment_set, matrix=matrix, root=root
        )
        specs = matched.treatment
        unmatched = matched.unmatched
    else:
        before = plan_variant(
            target, control, program=program, settings=control_set, matrix=matrix, root=root
        )
        after = plan_variant(
            target, treatment, program=program, settings=treatment_set, matrix=matrix, root=root
        )
        if target:
            specs = read_target(target)
    tests = _count_tests(before, after)

    plans = []
    for old, new, spec_file in zip_longest(before.plans, after.plans, specs):
        controls, treatments = _pair_cells(old, new, spec_file, metric)
        fields: dict[str, object] = {"control": controls, "cells": treatments, "compare": options}
        if control_revision:
            fields["control_revision"] = control_revision
        plans.append(Plan.model_validate(fields))

    notes = list(dict.fromkeys(before.notes + after.notes))
    for model in unmatched:
        notes.append(f"{model.name} is {model.reason}, so it is not compared.")
    if max_pairs:
        notes += _note_too_few_pairs(max_pairs, tests)
    if not (max_pairs or max_time):
        notes += _note_sustained_pairs(after)
    return ComparisonWork(plans, before.paths | after.paths, notes, unmatched)


def _options(
    margin: float | None,
    undecided: Undecided,
    seed: int | None,
    measure_identical: bool,
    limits: Mapping[str, float | None],
) -> CompareOptions:
    if margin is not None and not 0 < margin < 1000:
        raise UserError(
            f"margin is a percentage above 0 and below 1000, as in 2 or 0.5, and not {margin:g}."
        )
    if undecided not in ("fail", "pass"):
        raise UserError(f'undecided is "fail" or "pass", and not {undecided!r:.40}.')
    if seed is None:
        seed = coin_seed()
    margins = Margins.of(margin)
    given: dict[str, object] = {
        "margin": margins.usual,
        "accuracy_margin": margins.accuracy,
        "undecided_passes": undecided == "pass",
        "measure_identical": measure_identical,
        "seed": seed,
    }
    for name, limit in limits.items():
        if limit is not None:
            given[name] = limit
    try:
        return CompareOptions.model_validate(given)
    except ValidationError as error:
        raise UserError(explain(error)) from None


def _path(given: str | Path | None) -> Path | None:
    return Path(given) if given else None


def _count_tests(before: Work, after: Work) -> int:
    control_sizes = [len(plan.cells) for plan in before.plans]
    treatment_sizes = [len(plan.cells) for plan in after.plans]
    if control_sizes != treatment_sizes:
        raise UserError(
            f"The two sides' tests do not pair up: the control has {sum(control_sizes)} "
            f"and the treatment {sum(treatment_sizes)}. "
            "A key of the matrix that is set for one side must be set for the other too."
        )
    return sum(control_sizes)


def _pair_cells(
    old: Plan, new: Plan, spec_file: SpecFile | None, metric: str
) -> tuple[list[Cell], list[Cell]]:
    """The control's cells and the treatment's, made alike in all but what is compared."""
    spec = spec_file.spec if spec_file else None
    controls = []
    treatments = []
    for control, treatment in zip(old.cells, new.cells, strict=True):
        control, treatment = with_same_names(control, treatment, spec)
        controls.append(_gated_by(metric, control))
        treatments.append(_gated_by(metric, treatment))
    return controls, treatments


def _gated_by(metric: str, cell: Cell) -> Cell:
    if not metric:
        return cell
    test = cell.test.model_copy(update={"primary_metric": metric})
    return changed_cell(cell, test=test)


def _note_sustained_pairs(work: Work) -> list[str]:
    longest = max(cell.duration or 0 for plan in work.plans for cell in plan.cells)
    if not longest:
        return []
    whole = format_duration(2 * USUAL_PAIRS * longest)
    return [f"Each launch runs for its duration, so a test may take {whole}. --max-time bounds it."]


def _note_too_few_pairs(max_pairs: int, tests: int) -> list[str]:
    fewest = fewest_pairs(ERROR_RATE * TYPICAL_SHARE / tests)
    if max_pairs >= fewest:
        return []
    return [f"--max-pairs {max_pairs} is too few for any verdict: it takes at least {fewest}."]
