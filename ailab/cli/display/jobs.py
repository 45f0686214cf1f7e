"""Jobs as a table."""

from ailab.cli.display.layout import show_table
from ailab.cli.display.output import say, show_json
from benchmark.core.protocol.client_messages import JobView
from benchmark.core.results.annotation import describe_labels


def show_jobs(found: list[JobView], as_json: bool) -> None:
    if as_json:
        show_json({"jobs": found})
    elif not found:
        say("No jobs match. Submit one with `ailab run`.")
    else:
        header = ["Job", "Submission", "Model", "Device", "User", "Queued", "Status", "Why"]
        rows = [_row(job) for job in found]
        remarks = [_remarks(job) for job in found]
        if any(remarks):
            header.append("Labels")
            rows = [[*row, remark] for row, remark in zip(rows, remarks, strict=True)]
        show_table(header, rows, right=["Job"], spare=["User", "Queued"])


def _row(job: JobView) -> list[str]:
    queued = f"{job.queued_at.astimezone():%F %R}" if job.queued_at else ""
    error_line = (job.error or "").partition("\n")[0]
    why = job.waiting or error_line[:100]
    return [
        str(job.id),
        job.user_identifier,
        job.name,
        job.device,
        job.user,
        queued,
        job.status,
        why,
    ]


def _remarks(job: JobView) -> str:
    parts = [describe_labels(job.labels), " ".join(job.note.split())[:100]]
    if job.hidden:
        parts.insert(0, "hidden")
    return "; ".join(filter(None, parts))
