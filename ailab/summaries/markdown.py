"""A summary for a pull request."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from urllib.parse import quote

from ailab.client.verdicts import CompareReport
from ailab.summaries.language_models import language_model_sections
from ailab.summaries.overview import overview, worst_first
from ailab.summaries.runners import runner_sections, without_phase_details
from ailab.summaries.sections import Section, Table, comparison_sections, outcome_sections, reuse_of
from ailab.summaries.sustained import sustained_sections, without_sustained_figures
from ailab.summaries.tensors import tensor_sections
from benchmark.core.protocol.client_messages import JobReport
from benchmark.core.status import Status
from benchmark.core.units import format_quantity
from benchmark.core.verdicts.comparison import Comparison, severity_rank
from benchmark.core.verdicts.subjects import title
from benchmark.core.verdicts.wording import gate_word, label

# GitHub refuses a comment of more than 65,536 characters.
_LENGTH = 60_000
_ROWS = 100
_ERROR_LENGTH = 4000
# Text that no renderer takes for markup, a link, a mention or an emoji. Anything else goes into
# a code span.
_PLAIN = re.compile(r"(?:[^\W_]|[ ,;%+=()/'–→×-]|(?<=\w)_(?=[^\W_])|[.:](?![^\s\d]))*")


def markdown(report: CompareReport) -> str:
    kept = []
    length = 0
    for block in _blocks(report):
        length += len(block) + len("\n\n")
        if length > _LENGTH:
            kept.append("The rest is left out, to fit a comment.")
            break
        kept.append(block)
    if report.result_url:
        url = quote(report.result_url, safe=":/?&=%[]")
        kept.append(f"[All results]({url})")
    return "\n\n".join(kept) + "\n"


def _blocks(report: CompareReport) -> Iterator[str]:
    yield f"## Benchmark: {_headline(report)}"
    yield _section(overview(report))
    for section in language_model_sections(report.jobs):
        yield _section(section)
    if not report.jobs:
        for section in comparison_sections(report.comparisons):
            yield _section(section)
    for job in worst_first(report.jobs):
        yield from _job(job)


def _headline(report: CompareReport) -> str:
    parts = []
    failed = [job for job in report.jobs if job.status.exit_status]
    if failed:
        parts.append(f"{len(failed)} of {len(report.jobs)} jobs failed")
    parts += _verdict_counts(report.comparisons)
    if report.unmatched:
        parts.append(f"{len(report.unmatched)} not compared")
    checks = []
    for job in report.jobs:
        if job.outcome:
            checks += job.outcome.budgets
    if checks:
        broken = sum(check.fails for check in checks)
        parts.append(f"{broken} of {len(checks)} budgets broken")
    if parts:
        return ", ".join(parts)
    if all(job.status == Status.DONE for job in report.jobs):
        return "done"
    return "submitted"


def _verdict_counts(comparisons: Sequence[Comparison]) -> Iterator[str]:
    """The most severe first. A lone verdict goes without its count."""
    verdicts: Counter[str] = Counter()
    differing = 0
    for comparison in sorted(comparisons, key=severity_rank):
        if not comparison.primary:
            continue
        verdicts[gate_word(comparison)] += 1
        if comparison.answers_differ or comparison.is_dissimilar:
            differing += 1
    if verdicts.total() == 1:
        yield from verdicts
        if differing:
            yield "but the answers differ"
        return
    for verdict, count in verdicts.items():
        yield f"{count} {verdict}"
    if differing:
        yield f"the answers differ in {differing}"


def _job(job: JobReport) -> Iterator[str]:
    heading = f"### {_text(job.name)} on {_text(job.device)}"
    if job.status != Status.DONE:
        heading += f": {job.status}"
    yield heading
    if reuse := reuse_of(job):
        yield _section(reuse)
    if job.error:
        error = job.error[:_ERROR_LENGTH]
        fence = _fence(error, 3)
        yield f"{fence}text\n{error}\n{fence}"
    for section in _job_sections(job):
        yield _section(section)


def _job_sections(job: JobReport) -> Iterator[Section]:
    if job.outcome:
        yield from outcome_sections(job.outcome)
    rows = []
    for result in without_sustained_figures(without_phase_details(job.results)):
        if result.scope == "net" and not result.side:
            median = format_quantity(result.typical, result.unit)
            rows.append([label(result), title(result), median])
    if rows:
        yield Table("Medians", ["Test", "Metric", "Result"], rows)
    yield from sustained_sections(job.results)
    yield from runner_sections(job.results)
    yield from tensor_sections(job.results)


def _section(section: Section) -> str:
    if isinstance(section, str):
        # A name at the start of a line could begin a list.
        return f"Note: {_text(section)}"
    rules = [_rule(name in section.numbers) for name in section.header]
    lines = [f"**{_text(section.caption)}**", "", _table_line(section.header), _table_line(rules)]
    for row in section.rows[:_ROWS]:
        cells = [_text(cell).replace("|", "\\|") for cell in row]
        lines.append(_table_line(cells))
    if len(section.rows) > _ROWS:
        lines += ["", f"And {len(section.rows) - _ROWS} more."]
    return "\n".join(lines)


def _rule(is_number: bool) -> str:
    return "--:" if is_number else "---"


def _table_line(cells: Sequence[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _text(text: str) -> str:
    """Users' text on one line, in a form that stays text."""
    for character in set(text):
        if not character.isprintable():
            text = text.replace(character, " ")
    line = " ".join(text.split())
    if _PLAIN.fullmatch(line):
        return line
    fence = _fence(line, 1)
    return f"{fence} {line} {fence}"


def _fence(text: str, least: int) -> str:
    """Backticks, more than any run of them in the text."""
    longest_run = max(re.findall("`+", text), key=len, default="")
    return "`" * max(least, len(longest_run) + 1)
