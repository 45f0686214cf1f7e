"""The page of where a test's time goes: its modules, its roofline and each operator's work."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Literal

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from pydantic import Field, ValidationError

from benchmark.core.errors import UserError, explain
from benchmark.core.fields import Message, Name
from benchmark.core.results.modules import folded, has_modules, is_within
from benchmark.core.results.work import Work, module_of, work_by_module, work_of
from benchmark.pages.base.decorators import page
from benchmark.pages.base.paging import paginate
from benchmark.pages.results.batches import operators_beside
from benchmark.pages.results.operator_facts import WorkWords, in_words
from benchmark.pages.results.result import find_result
from benchmark.pages.results.roofline import roofline

_MOST_MODULES = 100

Rate = Annotated[float, Field(ge=0.001, le=1e9)]


class _Form(Message):
    module: Name = ""
    blocks: Literal["together", "apart"] = "together"
    peak_gflops: Rate | None = None
    peak_gbs: Rate | None = None


@dataclass(frozen=True)
class _ModuleRow:
    path: str
    # Its path within the row that holds it.
    name: str
    depth: int
    figures: WorkWords


@page
def show(request: HttpRequest, number: int) -> HttpResponse:
    form = _read_form(request)
    result = find_result(number)
    operators = operators_beside(result)
    total = work_of(operators)
    words = in_words(operators)

    shown = sorted(words, key=lambda operator: -operator.figures.work.time)
    if form.module:
        shown = [found for found in shown if is_within(module_of(found.result), form.module)]
    modules = work_by_module(operators, fold=form.blocks == "together")
    paths = {module_of(operator) for operator in operators}
    context = {
        "result": result,
        "form": form,
        "total": WorkWords(total, total.time),
        "has_facts": any(operator.facts for operator in operators),
        "modules": _module_rows(modules, total) if has_modules(paths) else [],
        "module_count": len(modules),
        "has_blocks": any(folded(path) != path for path in paths),
        "exits": [operator for operator in words if operator.left_unit],
        "roofline": roofline(words, shown, form.peak_gflops, form.peak_gbs),
        "page": paginate(request, shown),
    }
    return render(request, "results/operators.html", context)


def _read_form(request: HttpRequest) -> _Form:
    filled = {name: text for name, text in request.GET.dict().items() if text}
    try:
        return _Form.model_validate(filled)
    except ValidationError as error:
        raise UserError(explain(error)) from None


def _module_rows(modules: Mapping[str, Work], total: Work) -> list[_ModuleRow]:
    """The slowest, in the order of their tree. None is slower than a module that holds it."""
    slowest = set(sorted(modules, key=lambda path: -modules[path].time)[:_MOST_MODULES])
    rows = []
    holders: list[str] = []
    for path, work in modules.items():
        if path not in slowest:
            continue
        while holders and not path.startswith(holders[-1]):
            holders.pop()
        name = path.removeprefix(holders[-1]) if holders else path
        rows.append(_ModuleRow(path, name, len(holders), WorkWords(work, total.time)))
        holders.append(f"{path}/")
    return rows
