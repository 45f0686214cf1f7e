"""Takes in what an agent says of an attempt: its log, its artifacts and its end."""

from collections.abc import Sequence

from django.db import transaction

from benchmark.core import limits
from benchmark.core.protocol import agent_messages
from benchmark.db import raw_sql, wakeups
from benchmark.exceptions import LeaseLost, TooLarge
from benchmark.jobs import queue
from benchmark.models import Artifact, Attempt, LogChunk, Token
from benchmark.storage import files


def apply(attempt_id: int, update: agent_messages.Update, token: Token) -> None:
    """Store an update whole or not at all. Sent again, it changes nothing."""
    if update.artifacts:
        files.require({artifact.sha256 for artifact in update.artifacts})
    try:
        with transaction.atomic():
            attempt = queue.hold(attempt_id, token)
            # An attempt that could not even begin has not been running.
            if not update.outcome or update.logs:
                queue.start(attempt)
            append_log(attempt, update.logs)
            Artifact.objects.bulk_create(
                [
                    Artifact(attempt=attempt, name=new.name, file_id=new.sha256)
                    for new in update.artifacts
                ],
                ignore_conflicts=True,
            )
            if update.outcome:
                queue.finish(attempt, update.outcome, update.final)
    except LeaseLost:
        if not (
            update.outcome
            and Attempt.objects.filter(pk=attempt_id, token=token, reported=True).exists()
        ):
            raise


def append_log(attempt: Attempt, chunks: Sequence[agent_messages.LogChunk]) -> None:
    """Add to the log of a held attempt."""
    new = {chunk.sequence: chunk.text for chunk in chunks}
    if not new:
        return
    for sequence in raw_sql.stored_chunks(attempt, new):
        del new[sequence]
    size = attempt.log_bytes + sum(len(text.encode()) for text in new.values())
    if size > limits.LOG_BYTES:
        raise TooLarge(f"An attempt's log may have {limits.LOG_BYTES >> 20} MiB at most.")
    raw_sql.update(attempt, log_bytes=size)
    raw_sql.insert(
        LogChunk,
        ["attempt", "sequence", "text"],
        [(attempt.pk, *chunk) for chunk in sorted(new.items())],
    )
    wakeups.notify(wakeups.job_topic(attempt.job_id))
