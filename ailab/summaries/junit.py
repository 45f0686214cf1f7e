"""JUnit XML: a suite for each job, and a case for each verdict, each budget and each test that has no verdict."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple
from xml.etree import ElementTree

from ailab.client.verdicts import CompareReport
from ailab.summaries.overview import worst_first
from ailab.summaries.sections import reuse_of
from benchmark.core.jobs import budget_wording
from benchmark.core.protocol.client_messages import JobReport
from benchmark.core.status import Status
from benchmark.core.verdicts import wording
from benchmark.core.verdicts.comparison import Comparison
from benchmark.core.verdicts.subjects import title

# XML 1.0 cannot hold these, even escaped.
_ILLEGAL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_COUNTS = {"failures": "failure", "errors": "error", "skipped": "skipped"}


class _Case(NamedTuple):
    name: str
    state: Literal["passed", "failure", "error", "skipped"]
    message: str


def junit(report: CompareReport) -> str:
    suites = [
        (f"{job.name} on {job.device}", list(_job_cases(job))) for job in worst_first(report.jobs)
    ]
    for device in dict.fromkeys(
        () if suites else (comparison.device for comparison in report.comparisons)
    ):
        cases = _verdict_cases(
            [comparison for comparison in report.comparisons if comparison.device == device]
        )
        suites.append((f"Stored runs on {device}", list(cases)))
    if report.unmatched:
        unmatched = [
            _Case(model.name, "skipped", f"It is {model.reason}.") for model in report.unmatched
        ]
        suites.append(("Not compared", unmatched))
    root = ElementTree.Element(
        "testsuites", _totals("ailab", [case for _, cases in suites for case in cases])
    )
    for name, found in suites:
        suite = ElementTree.SubElement(root, "testsuite", _totals(name, found))
        for case in found:
            element = ElementTree.SubElement(suite, "testcase", classname=name, name=case.name)
            if case.state != "passed":
                summary = case.message.partition("\n")[0]
                ElementTree.SubElement(element, case.state, message=summary).text = case.message
            elif case.message:
                ElementTree.SubElement(element, "system-out").text = case.message
    ElementTree.indent(root)
    document = _ILLEGAL.sub("\ufffd", ElementTree.tostring(root, encoding="unicode"))
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{document}\n'


def _totals(name: str, cases: Sequence[_Case]) -> dict[str, str]:
    counts = {
        key: str(sum(case.state == state for case in cases)) for key, state in _COUNTS.items()
    }
    return {"name": name, "tests": str(len(cases)), **counts}


def _job_cases(job: JobReport) -> Iterator[_Case]:
    cells = job.outcome.cells if job.outcome else []
    if job.status != Status.DONE and not any(
        cell.status == job.status and not cell.expected for cell in cells
    ):
        yield _Case(
            "job",
            "error" if job.status.is_final else "skipped",
            f"{job.status}: {job.error or 'not ended'}",
        )
    if reuse := reuse_of(job):
        yield _Case("stored numbers", "skipped", reuse)
    if not job.outcome:
        return
    for cell in cells:
        if cell.expected:
            yield _Case(
                wording.label(cell), "skipped", f"Expected to fail: {cell.expected}\n{cell.error}"
            )
        elif cell.status != Status.DONE:
            yield _Case(wording.label(cell), "error", f"{cell.status}: {cell.error}")
        elif not job.outcome.comparisons:
            yield _Case(wording.label(cell), "passed", cell.note)
    yield from _verdict_cases(job.outcome.comparisons)
    for check in job.outcome.budgets:
        name = f"{wording.label(check)}: budget of {title(check)} {check.statistic}"
        if check.broken and check.expected:
            yield _Case(
                name,
                "skipped",
                f"Expected to fail: {check.expected}\n{budget_wording.describe_budget(check)}",
            )
        else:
            yield _Case(
                name, "failure" if check.broken else "passed", budget_wording.describe_budget(check)
            )


def _verdict_cases(comparisons: Sequence[Comparison]) -> Iterator[_Case]:
    for comparison in comparisons:
        if not comparison.primary:
            continue
        name, message = f"{wording.label(comparison)}: {title(comparison)}", _account(comparison)
        if comparison.exit_status:
            yield _Case(name, "failure", message)
        else:
            yield _Case(name, "skipped" if comparison.is_undecided else "passed", message)


def _account(comparison: Comparison) -> str:
    lines = [wording.describe(comparison), *wording.remarks(comparison)]
    for side, build in (
        ("Control", comparison.control_build),
        ("Treatment", comparison.treatment_build),
    ):
        if build:
            lines.append(f"{side}: {build}")
    for change in comparison.operators.responsible[:10] if comparison.operators else ():
        lines.append(f"Operator {change.name}: {wording.percent(change.change)}")
    return "\n".join(lines)
