"""A job's log: its end for the job's page, and the whole of it as a download."""

from collections.abc import Iterator

from django.db.models.functions import Length
from django.http import HttpRequest, StreamingHttpResponse
from django.utils.http import content_disposition_header

from benchmark.core.protocol.client_messages import LogView
from benchmark.db import pool
from benchmark.jobs import queries
from benchmark.models import Job
from benchmark.pages.base.decorators import page

TAIL_CHARACTERS = 32_000


@page
def download(request: HttpRequest, number: int) -> StreamingHttpResponse:
    job = queries.find_job(number)
    headers = {"Content-Disposition": content_disposition_header(True, f"job-{job.pk}.log")}
    return StreamingHttpResponse(
        _whole_log(job), content_type="text/plain; charset=utf-8", headers=headers
    )


def tail(job: Job) -> tuple[LogView, bool]:
    """The end of the log, and whether there is more before it."""
    log = queries.read_log(job, _cursor_before_tail(job))
    if len(log.text) <= TAIL_CHARACTERS:
        return log, False
    text = log.text[-TAIL_CHARACTERS:]
    _, _, whole_lines = text.partition("\n")
    return log.model_copy(update={"text": whole_lines or text}), True


def _cursor_before_tail(job: Job) -> int:
    """The last chunk that the tail does not need, found from the chunks' lengths alone."""
    characters = 0
    for attempt in job.attempts.order_by("-number"):
        chunks = attempt.log_chunks.order_by("-sequence").values_list("pk", Length("text"))
        for chunk_id, length in chunks.iterator(20):
            if characters > TAIL_CHARACTERS:
                return int(chunk_id)
            characters += length
    return 0


def _whole_log(job: Job) -> Iterator[str]:
    cursor = 0
    while True:
        log = queries.read_log(job, cursor)
        if log.cursor == cursor:
            return
        cursor = log.cursor
        # A slow reader must not keep one of the server's few connections.
        pool.release_connection()
        yield log.text
