"""Gives the files of a comparison's two sides the same names.

A longer command line alone can move a program's timing.
"""

from collections.abc import Iterable
from pathlib import Path

from benchmark.core.spec.cell import Cell
from benchmark.core.spec.files import FileEntry
from benchmark.core.spec.sections import Spec
from lab_agent.frameworks.builtin import BARE


def with_same_names(control: Cell, treatment: Cell, spec: Spec | None) -> tuple[Cell, Cell]:
    """`spec` is the one that both sides come from, if there is one."""
    if model_name := _shared_model_name(control, treatment):
        control = _with_model_name(control, model_name)
        treatment = _with_model_name(treatment, model_name)
    if program_name := _shared_program_name(control, treatment, spec):
        control = _with_program_name(control, program_name)
        treatment = _with_program_name(treatment, program_name)
    return control, treatment


def changed_cell(cell: Cell, **fields: object) -> Cell:
    """A new cell, since a copy would keep the old one's cached placeholders."""
    return Cell.model_validate(dict(cell) | fields)


def _shared_model_name(control: Cell, treatment: Cell) -> str | None:
    """Only bare models differ in name: one that goes into a spec is named as the spec's own."""
    names = set()
    for cell in (control, treatment):
        if cell.model.kind != BARE or "model" not in cell.model.files:
            return None
        names.add(cell.model.files["model"].filename)
    suffix = _shared_suffix(names)
    if len(names) == 1 or not suffix:
        return None
    return f"model{suffix}"


def _shared_program_name(control: Cell, treatment: Cell, spec: Spec | None) -> str | None:
    """The spec's own name for its program, if that suits both, since commands may use it."""
    control_names = {entry.filename for entry in control.program.values()}
    treatment_names = {entry.filename for entry in treatment.program.values()}
    if not (spec and control_names and treatment_names) or control_names == treatment_names:
        return None
    suffix = _shared_suffix(control_names | treatment_names)
    for entry in spec.program.values():
        if Path(entry.filename).suffix == suffix:
            return entry.filename
    return f"program{suffix or ''}"


def _shared_suffix(names: Iterable[str]) -> str | None:
    suffixes = {Path(name).suffix for name in names}
    if len(suffixes) != 1:
        return None
    return suffixes.pop()


def _with_model_name(cell: Cell, name: str) -> Cell:
    files = dict(cell.model.files)
    files["model"] = _renamed(files["model"], name)
    return changed_cell(cell, model=cell.model.model_copy(update={"files": files}))


def _with_program_name(cell: Cell, name: str) -> Cell:
    builds = {abi: _renamed(entry, name) for abi, entry in cell.program.items()}
    return changed_cell(cell, program=builds)


def _renamed(entry: FileEntry, name: str) -> FileEntry:
    return entry.model_copy(update={"filename": name, "given_as": entry.given_as or entry.filename})
