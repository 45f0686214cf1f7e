"""What a run came to, on the terminal and in summary files."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import click

from ailab.cli.display.layout import show_table
from ailab.cli.display.output import plain, say, show, show_json
from ailab.cli.display.tables import show_summary
from ailab.client.verdicts import CompareReport
from ailab.summaries.junit import junit as as_junit
from ailab.summaries.language_models import language_model_sections, told_by_table
from ailab.summaries.markdown import markdown as as_markdown
from ailab.summaries.overview import overview, worst_first
from ailab.summaries.runners import runner_sections, without_phase_details
from ailab.summaries.sections import Section, comparison_sections, outcome_sections, reuse_of
from ailab.summaries.sustained import sustained_sections, without_sustained_figures
from ailab.summaries.tensors import tensor_sections
from benchmark.core.protocol.client_messages import JobReport, RunReport
from benchmark.core.results.annotation import describe_labels
from benchmark.core.spec.duration import duration_in
from benchmark.core.status import Status

_COLOURS = {
    Status.DONE: "green",
    Status.QUEUE: "reset",
    Status.CLAIMED: "reset",
    Status.RUNNING: "reset",
}
# A stdev of this share of the mean is far more than a quiet device gives.
_UNSTEADY = 0.25
# The stdev of fewer says too little.
_FEWEST_SAMPLES = 10


def conclude(
    report: RunReport, as_json: bool, markdown: Path | None = None, junit: Path | None = None
) -> int:
    """Print a run's report, and give the command's exit status."""
    if as_json:
        show_json(report)
    else:
        show_report(report)
    show_errors(report)
    write_summaries(report, markdown, junit)
    return report.exit_status


def show_report(report: RunReport) -> None:
    whole = CompareReport.of(report)
    jobs = report.jobs
    if whole.comparisons:
        table = overview(whole)
        if len(table.rows) > 1:
            show_sections([table])
            # The overview says all there is to say of identical sides.
            jobs = [job for job in worst_first(jobs) if job.results or job.status != Status.DONE]
    if not report.jobs:
        show_sections(comparison_sections(whole.comparisons))
    tabled = {job.id for job in told_by_table(jobs)}
    for job in jobs:
        _show_job(job, with_results=job.id not in tabled)
    show_sections(language_model_sections(jobs))
    if report.result_url:
        show()
        show(f"Result URL => {report.result_url}")


def _show_job(job: JobReport, with_results: bool) -> None:
    title = click.style(plain(f"{job.name} on {job.device}"), bold=True)
    status = click.style(job.status, fg=_COLOURS.get(job.status, "red"), bold=True)
    show()
    click.echo(f"{title}: {status}")
    if job.labels:
        show(f"Labels: {describe_labels(job.labels)}")
    if job.note:
        show(f"Note: {job.note}")
    if job.hidden:
        show("It is hidden from the charts and the alerts.")
    if reuse := reuse_of(job):
        show(reuse)
    is_comparison = job.outcome and job.outcome.comparisons
    if with_results and job.results and not is_comparison:
        show_summary(without_sustained_figures(without_phase_details(job.results)))
    show_sections(sustained_sections(job.results))
    if job.outcome:
        show_sections(outcome_sections(job.outcome))
    show_sections(runner_sections(job.results))
    show_sections(tensor_sections(job.results))
    for note in dict.fromkeys(_notes(job)):
        show(f"Note: {note}")


def show_errors(report: RunReport) -> None:
    for job in report.jobs:
        if job.error:
            title = f"job {job.id}, {job.name} on {job.device}"
            say(f"Error: {title}, ended as {job.status}: {job.error}")


def show_sections(sections: Iterable[Section]) -> None:
    for section in sections:
        if isinstance(section, str):
            show(f"Note: {section}")
        else:
            show()
            show(section.caption)
            show_table(
                section.header,
                section.rows,
                right=section.numbers,
                spare=["Pairs", "Control", "Treatment"],
            )


def write_summaries(report: RunReport, markdown: Path | None, junit: Path | None) -> None:
    if markdown:
        _write(markdown, as_markdown(CompareReport.of(report)))
    if junit:
        _write(junit, as_junit(CompareReport.of(report)))


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8", errors="replace")


def _notes(job: JobReport) -> Iterator[str]:
    spread = 0.0
    for result in job.results:
        # Probes and runners put what a reader must know in conditions whose names end in "note".
        for name, value in result.conditions.items():
            if name.endswith("note"):
                yield str(value)
        # The sides of a comparison are left out, since their verdict allows for noise.
        is_latency = result.scope == "net" and result.metric == "latency" and not result.side
        # A sustained run is meant to show its speed changing.
        is_steady = not duration_in(result.params)
        if is_latency and is_steady and (result.num_runs or 0) >= _FEWEST_SAMPLES:
            spread = max(spread, result.cv or 0)
    if spread > _UNSTEADY:
        yield (
            f"The latency is unsteady: its stdev is {spread:.0%} of its mean. "
            "Check that the device is idle and cool, or raise warmup."
        )
