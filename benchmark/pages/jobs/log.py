"""A job's log: a part for the job's page, and the whole of it as a download."""

from collections.abc import Iterator
from dataclasses import dataclass

from django.db.models.functions import Length
from django.http import HttpRequest, StreamingHttpResponse
from django.utils.http import content_disposition_header

from benchmark.core.jobs.quotes import find_quoted, quoted_cause
from benchmark.db import pool
from benchmark.jobs import queries
from benchmark.models import Job
from benchmark.pages.base.decorators import page
from benchmark.pages.jobs.finding import find_job
from benchmark.parsers.cleaning.prefixes import strip_escapes

TAIL_CHARACTERS = 32_000
# How far from the log's end an error's line is looked for.
_SEARCHED_CHARACTERS = 2_000_000


@dataclass(frozen=True)
class Excerpt:
    text: str
    is_cut: bool
    complete: bool = True
    # Where a log that is not complete goes on.
    cursor: int = 0
    # The line that the error quotes, which follows `text`, and what follows that.
    cause: str = ""
    after: str = ""
    reaches_end: bool = True


@page
def download(request: HttpRequest, number: int) -> StreamingHttpResponse:
    job = find_job(number)
    headers = {"Content-Disposition": content_disposition_header(True, f"job-{job.pk}.log")}
    return StreamingHttpResponse(
        _whole_log(job), content_type="text/plain; charset=utf-8", headers=headers
    )


def excerpt(job: Job) -> Excerpt:
    """The log around the line that the job's error quotes, or else its end."""
    log = queries.read_log(job, _cursor_before(job, TAIL_CHARACTERS))
    quoted = quoted_cause(strip_escapes(job.error))
    if log.complete and quoted:
        around = _around(job, quoted)
        if around:
            return around
    text = strip_escapes(_end_of(log.text, TAIL_CHARACTERS))
    return Excerpt(text, len(log.text) > TAIL_CHARACTERS, log.complete, log.cursor)


def _around(job: Job, quoted: str) -> Excerpt | None:
    searched = "".join(_log_from(job, _cursor_before(job, _SEARCHED_CHARACTERS)))
    lines = strip_escapes(searched).splitlines(keepends=True)
    index = find_quoted(quoted, lines)
    if index is None:
        return None

    before = "".join(lines[:index])
    after = "".join(lines[index + 1 :])
    half = TAIL_CHARACTERS // 2
    return Excerpt(
        text=_end_of(before, half),
        is_cut=max(len(before), len(lines[index]), len(after)) > half,
        cause=lines[index][:half],
        after=after[:half],
        reaches_end=len(after) <= half,
    )


def _end_of(text: str, characters: int) -> str:
    if len(text) <= characters:
        return text
    end = text[-characters:]
    _, _, whole_lines = end.partition("\n")
    return whole_lines or end


def _cursor_before(job: Job, wanted: int) -> int:
    """The last chunk that the log's last `wanted` characters do not need, by lengths alone."""
    characters = 0
    for attempt in job.attempts.order_by("-number"):
        chunks = attempt.log_chunks.order_by("-sequence").values_list("pk", Length("text"))
        for chunk_id, length in chunks.iterator(20):
            if characters > wanted:
                return int(chunk_id)
            characters += length
    return 0


def _whole_log(job: Job) -> Iterator[str]:
    for text in _log_from(job, 0):
        # A slow reader must not keep one of the server's few connections.
        pool.release_connection()
        yield text


def _log_from(job: Job, cursor: int) -> Iterator[str]:
    while True:
        log = queries.read_log(job, cursor)
        if log.cursor == cursor:
            return
        cursor = log.cursor
        yield log.text
