"""Stores what an agent sends about an attempt: its log, progress, artifacts and outcome."""

from collections.abc import Sequence

from django.db import transaction

from benchmark.core import limits
from benchmark.core.jobs.progress import ProgressEvent
from benchmark.core.protocol import agent_messages
from benchmark.db import raw_sql, wakeups
from benchmark.exceptions import LeaseLost, TooLarge
from benchmark.jobs import queue
from benchmark.models import Artifact, Attempt, Job, LogChunk, Token
from benchmark.storage import files


def apply(attempt_id: int, update: agent_messages.Update, token: Token) -> None:
    """Store an update whole or not at all. Sent again, it changes nothing."""
    if update.artifacts:
        files.require({artifact.sha256 for artifact in update.artifacts})
    try:
        with transaction.atomic():
            _store(queue.hold(attempt_id, token), update)
    except LeaseLost:
        # An outcome ends the lease, so an agent that missed the answer sends it again without one.
        already_reported = Attempt.objects.filter(pk=attempt_id, token=token, reported=True)
        if update.outcome and already_reported.exists():
            return
        raise


def _store(attempt: Attempt, update: agent_messages.Update) -> None:
    # An outcome with no log is of an attempt that could not even begin, which was never running.
    if update.logs or not update.outcome:
        queue.start(attempt)
    append_log(attempt, update.logs)
    if update.progress:
        _set_progress(attempt, update.progress)
    artifacts = [
        Artifact(attempt=attempt, name=artifact.name, file_id=artifact.sha256)
        for artifact in update.artifacts
    ]
    Artifact.objects.bulk_create(artifacts, ignore_conflicts=True)
    if update.outcome:
        queue.finish(attempt, update.outcome, update.final)


def _set_progress(attempt: Attempt, event: ProgressEvent) -> None:
    raw_sql.update(attempt, progress=event.model_dump())
    submission = Job.objects.values_list("submission", flat=True).get(pk=attempt.job_id)
    wakeups.notify(wakeups.submission_topic(submission))


def append_log(attempt: Attempt, chunks: Sequence[agent_messages.LogChunk]) -> None:
    """Add to the log of a held attempt. Chunks that it already has are skipped."""
    texts = {chunk.sequence: chunk.text for chunk in chunks}
    if not texts:
        return
    for sequence in raw_sql.stored_chunks(attempt, texts):
        del texts[sequence]

    log_bytes = attempt.log_bytes
    rows = []
    for sequence, text in sorted(texts.items()):
        log_bytes += len(text.encode())
        rows.append((attempt.pk, sequence, text))
    if log_bytes > limits.LOG_BYTES:
        raise TooLarge(f"An attempt's log may have {limits.LOG_BYTES >> 20} MiB at most.")

    raw_sql.update(attempt, log_bytes=log_bytes)
    raw_sql.insert(LogChunk, ["attempt", "sequence", "text"], rows)
    wakeups.notify(wakeups.job_topic(attempt.job_id))
