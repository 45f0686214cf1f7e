"""JUnit XML: a suite for each job, and a case for each verdict, budget and test with no verdict."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple
from xml.etree import ElementTree

from ailab.client.verdicts import CompareReport
from ailab.summaries.overview import worst_first
from ailab.summaries.sections import reuse_of
from benchmark.core.jobs import budget_wording
from benchmark.core.jobs.outcome import BudgetCheck
from benchmark.core.protocol.client_messages import JobReport
from benchmark.core.status import Status
from benchmark.core.verdicts import wording
from benchmark.core.verdicts.comparison import Comparison, main_modules
from benchmark.core.verdicts.subjects import title

# XML 1.0 cannot hold these, even escaped.
_ILLEGAL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_OPERATORS_NAMED = 10


class _Case(NamedTuple):
    name: str
    state: Literal["passed", "failure", "error", "skipped"]
    message: str


class _Suite(NamedTuple):
    name: str
    cases: list[_Case]


def junit(report: CompareReport) -> str:
    suites = list(_suites(report))
    all_cases = []
    for suite in suites:
        all_cases += suite.cases
    root = ElementTree.Element("testsuites", _totals("ailab", all_cases))
    for suite in suites:
        _add_suite(root, suite)
    ElementTree.indent(root)
    document = _ILLEGAL.sub("\ufffd", ElementTree.tostring(root, encoding="unicode"))
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{document}\n'


def _suites(report: CompareReport) -> Iterator[_Suite]:
    for job in worst_first(report.jobs):
        yield _Suite(f"{job.name} on {job.device}", list(_job_cases(job)))
    if not report.jobs:
        by_device: dict[str, list[Comparison]] = {}
        for comparison in report.comparisons:
            by_device.setdefault(comparison.device, []).append(comparison)
        for device, comparisons in by_device.items():
            yield _Suite(f"Stored runs on {device}", list(_verdict_cases(comparisons)))
    if report.unmatched:
        cases = []
        for model in report.unmatched:
            cases.append(_Case(model.name, "skipped", f"It is {model.reason}."))
        yield _Suite("Not compared", cases)


def _add_suite(root: ElementTree.Element, suite: _Suite) -> None:
    parent = ElementTree.SubElement(root, "testsuite", _totals(suite.name, suite.cases))
    for case in suite.cases:
        element = ElementTree.SubElement(parent, "testcase", classname=suite.name, name=case.name)
        if case.state != "passed":
            first_line = case.message.partition("\n")[0]
            ElementTree.SubElement(element, case.state, message=first_line).text = case.message
        elif case.message:
            ElementTree.SubElement(element, "system-out").text = case.message


def _totals(name: str, cases: Sequence[_Case]) -> dict[str, str]:
    counts = Counter(case.state for case in cases)
    return {
        "name": name,
        "tests": str(len(cases)),
        "failures": str(counts["failure"]),
        "errors": str(counts["error"]),
        "skipped": str(counts["skipped"]),
    }


def _job_cases(job: JobReport) -> Iterator[_Case]:
    if job.status != Status.DONE and not _is_explained_by_a_test(job):
        message = f"{job.status}: {job.error or 'not ended'}"
        if job.status.is_final:
            yield _Case("job", "error", message)
        else:
            yield _Case("job", "skipped", message)
    if reuse := reuse_of(job):
        yield _Case("stored numbers", "skipped", reuse)
    if not job.outcome:
        return
    for cell in job.outcome.cells:
        name = wording.label(cell)
        if cell.expected:
            yield _Case(name, "skipped", f"Expected to fail: {cell.expected}\n{cell.error}")
        elif cell.status != Status.DONE:
            yield _Case(name, "error", f"{cell.status}: {cell.error}")
        elif not job.outcome.comparisons:
            yield _Case(name, "passed", cell.note)
    yield from _verdict_cases(job.outcome.comparisons)
    for check in job.outcome.budgets:
        yield _budget_case(check)


def _is_explained_by_a_test(job: JobReport) -> bool:
    """Whether one of the job's tests ended as the job did, so that its case says why."""
    if not job.outcome:
        return False
    return any(cell.status == job.status and not cell.expected for cell in job.outcome.cells)


def _budget_case(check: BudgetCheck) -> _Case:
    name = f"{wording.label(check)}: budget of {title(check)} {check.statistic}"
    message = budget_wording.describe_budget(check)
    if not check.broken:
        return _Case(name, "passed", message)
    if check.expected:
        return _Case(name, "skipped", f"Expected to fail: {check.expected}\n{message}")
    return _Case(name, "failure", message)


def _verdict_cases(comparisons: Sequence[Comparison]) -> Iterator[_Case]:
    for comparison in comparisons:
        if not comparison.primary:
            continue
        name = f"{wording.label(comparison)}: {title(comparison)}"
        message = _describe_fully(comparison)
        if comparison.exit_status:
            yield _Case(name, "failure", message)
        elif comparison.is_undecided:
            yield _Case(name, "skipped", message)
        else:
            yield _Case(name, "passed", message)


def _describe_fully(comparison: Comparison) -> str:
    lines = [wording.describe(comparison), *wording.remarks(comparison)]
    if comparison.control_build:
        lines.append(f"Control: {comparison.control_build}")
    if comparison.treatment_build:
        lines.append(f"Treatment: {comparison.treatment_build}")
    if comparison.operators:
        for change in comparison.operators.responsible[:_OPERATORS_NAMED]:
            lines.append(f"Operator {change.called}: {wording.percent(change.change)}")
        for change in main_modules(comparison.operators.changed_modules, _OPERATORS_NAMED):
            lines.append(f"Module {change.name}: {wording.percent(change.change)}")
    return "\n".join(lines)
