"""A summary for a pull request."""

import re
from collections import Counter
from collections.abc import Iterator
from urllib.parse import quote

from ailab.client.verdicts import CompareReport
from ailab.summaries.overview import overview, worst_first
from ailab.summaries.sections import Section, Table, comparison_sections, outcome_sections, reuse_of
from ailab.summaries.tensors import tensor_sections
from benchmark.core.protocol.client_messages import JobReport
from benchmark.core.status import Status
from benchmark.core.units import format_quantity
from benchmark.core.verdicts.comparison import gravity
from benchmark.core.verdicts.subjects import title
from benchmark.core.verdicts.wording import gate_word, label

# GitHub refuses a comment of more than 65,536 characters.
_LENGTH = 60_000
_ROWS = 100
# Text that no renderer takes for markup, a link, a mention or an emoji. Anything else goes into a code span.
_PLAIN = re.compile(r"(?:[^\W_]|[ ,;%+=()/'–→×-]|(?<=\w)_(?=[^\W_])|[.:](?![^\s\d]))*")


def markdown(report: CompareReport) -> str:
    blocks = [f"## {_headline(report)}", _section(overview(report))]
    if not report.jobs:
        blocks += map(_section, comparison_sections(report.comparisons))
    for job in worst_first(report.jobs):
        blocks += _job(job)
    kept, size = [], 0
    for block in blocks:
        if (size := size + len(block) + 2) > _LENGTH:
            kept.append("The rest is left out, to fit a comment.")
            break
        kept.append(block)
    if report.result_url:
        kept.append(f"[All results]({quote(report.result_url, safe=':/?&=%[]')})")
    return "\n\n".join(kept) + "\n"


def _headline(report: CompareReport) -> str:
    primaries = sorted(
        (comparison for comparison in report.comparisons if comparison.primary), key=gravity
    )
    verdicts = Counter(map(gate_word, primaries))
    checks = [check for job in report.jobs if job.outcome for check in job.outcome.budgets]
    broken = sum(check.fails for check in checks)
    failed = sum(job.status.exit_status > 0 for job in report.jobs)
    parts = [f"{failed} of {len(report.jobs)} jobs failed"] if failed else []
    for verdict, count in verdicts.items():
        parts.append(f"{count} {verdict}" if len(primaries) > 1 else verdict)
    if differing := sum(
        comparison.answers_differ or comparison.is_dissimilar for comparison in primaries
    ):
        parts.append(
            f"the answers differ in {differing}" if len(primaries) > 1 else "but the answers differ"
        )
    if report.unmatched:
        parts.append(f"{len(report.unmatched)} not compared")
    if checks:
        parts.append(f"{broken} of {len(checks)} budgets broken")
    finished = all(job.status == Status.DONE for job in report.jobs)
    return f"Benchmark: {', '.join(parts) or ('done' if finished else 'submitted')}"


def _job(job: JobReport) -> Iterator[str]:
    yield f"### {_text(job.name)} on {_text(job.device)}" + (
        "" if job.status == Status.DONE else f": {job.status}"
    )
    if reuse := reuse_of(job):
        yield _section(reuse)
    if job.error:
        yield f"{(fence := _fence(job.error[:4000], 3))}text\n{job.error[:4000]}\n{fence}"
    if job.outcome:
        yield from map(_section, outcome_sections(job.outcome))
    whole = [result for result in job.results if result.scope == "net" and not result.side]
    if rows := [[label(one), title(one), format_quantity(one.typical, one.unit)] for one in whole]:
        yield _section(Table("Medians", ["Test", "Metric", "Result"], rows))
    yield from map(_section, tensor_sections(job.results))


def _section(section: Section) -> str:
    if isinstance(section, str):
        # A name at the start of a line could begin a list.
        return f"Note: {_text(section)}"
    rule = ["--:" if name in section.numbers else "---" for name in section.header]
    rows = [[_text(cell).replace("|", "\\|") for cell in row] for row in section.rows[:_ROWS]]
    table = "\n".join(f"| {' | '.join(row)} |" for row in (section.header, rule, *rows))
    more = f"\n\nAnd {len(section.rows) - _ROWS} more." if len(section.rows) > _ROWS else ""
    return f"**{_text(section.caption)}**\n\n{table}{more}"


def _text(text: str) -> str:
    line = " ".join("".join(char if char.isprintable() else " " for char in text).split())
    return line if _PLAIN.fullmatch(line) else f"{(fence := _fence(line, 1))} {line} {fence}"


def _fence(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])
