"""Takes in what FAI-PEP's labs say of a job: that it runs, its log, its results and its end."""

import hashlib
from collections.abc import Iterator, Sequence

from django.db import transaction
from pydantic import JsonValue, TypeAdapter, ValidationError

from benchmark.accounts.access import Actor
from benchmark.core import limits
from benchmark.core.device import kind_name
from benchmark.core.errors import UserError, explain
from benchmark.core.jobs.outcome import Outcome
from benchmark.core.jobs.plan import Plan
from benchmark.core.protocol.agent_messages import LogChunk
from benchmark.core.results.batch import Batch
from benchmark.core.status import Status
from benchmark.exceptions import Conflict
from benchmark.faipep import forms, labs
from benchmark.faipep.credentials import scrubbed
from benchmark.faipep.info import Benchmarks
from benchmark.faipep.models import Ticket
from benchmark.faipep.rows import Report
from benchmark.faipep.series import Series, sides
from benchmark.jobs import attempts, listing, queue
from benchmark.models import Attempt, Device, Job, Token
from benchmark.results import ingest
from benchmark.results.ingest import Receipt

_CHUNK_CHARACTERS = 2**20
_RESULT = TypeAdapter(dict[str, JsonValue] | None)


def run(form: forms.OfClaimedJobs, token: Token) -> None:
    """A job that the lab has lost does not keep the others from starting: it starts them all whatever the answer."""
    refusals = []
    for job in form.ids:
        try:
            with transaction.atomic():
                queue.start(queue.hold(_attempt_at(job, token, form.claimer).pk, token))
        except Conflict as refusal:
            refusals.append(refusal)
    if refusals:
        raise refusals[0]


def release(form: forms.OfClaimedJobs, token: Token) -> None:
    """Sent again, it finds nothing left to give back."""
    held = queue.live_attempts().filter(
        job__in=form.ids, token=token, agent__name=form.claimer, started_at=None
    )
    for attempt in held.values_list("pk", flat=True):
        with transaction.atomic():
            queue.release(queue.hold(attempt, token))
    if other := queue.live_attempts().filter(job__in=form.ids).exclude(token=token).first():
        raise Conflict(f"ids: job {other.job_id} is not leased to this token.")


def update_log(form: forms.UpdateLog, token: Token) -> None:
    attempt = _attempt_at(form.id, token)
    # Its log is sent by a thread of its own, which may be overtaken by `done`.
    if not attempt.reported:
        log = _storable(form.log)
        with transaction.atomic():
            _set_log(queue.hold(attempt.pk, token), log)


def done(form: forms.Done, token: Token) -> None:
    """Store the results, the log and the end of a job, whole or not at all. Sent again, it changes nothing."""
    tests = _tests_in(form.result)
    attempt = _attempt_at(form.id, token)
    if attempt.reported:
        return
    batches = [batch for name, series in tests.items() for batch in _batches(attempt, name, series)]
    log, result = _storable(form.log), scrubbed(form.result)
    with transaction.atomic():
        attempt = queue.hold(attempt.pk, token)
        queue.start(attempt)
        _set_log(attempt, log)
        for batch in batches:
            # This replaces what came to store-result, where statistics were cut to whole numbers.
            attempt.batches.filter(
                side=batch.side, results__series__identifier=batch.results[0].identifier
            ).delete()
            ingest.store(batch, token.user, token)
        Ticket.objects.filter(pk=form.id).update(result=result)
        if form.status == Status.KILLED:
            queue.cancel(Job.objects.filter(pk=form.id), Actor(attempt.agent.name, is_admin=True))
        queue.finish(attempt, _outcome(attempt, Status(form.status), log))
        labs.let_cool(attempt)


def store_reports(reports: Sequence[Report], token: Token) -> list[Receipt]:
    """Store all of a store-result body or none of it."""
    with transaction.atomic():
        return [receipt for report in reports for receipt in _store(report, token)]


def _store(report: Report, token: Token) -> list[Receipt]:
    context = report.context
    attempt = _attempt_behind(report, token)
    if attempt and attempt.token_id == token.pk and not attempt.reported:
        return [
            ingest.store(batch, token.user, token)
            for batch in _batches(attempt, context.identifier, report.series)
        ]
    if attempt and (
        not attempt.ended_at
        or attempt.batches.filter(results__series__identifier=context.identifier)
    ):
        # The job's own lab has sent the same in `done`, or will.
        return [Receipt(context.user_identifier, duplicate=True)]
    known = (
        Device.objects.filter(hash=context.platform_hash)
        .order_by("-last_seen")
        .values_list("kind", flat=True)
    )
    device = context.platform or known.first() or context.platform_hash
    return [
        ingest.store(batch, context.user or token.user)
        for batch in report.batches(device, token.user)
    ]


def _attempt_behind(report: Report, token: Token) -> Attempt | None:
    """A report names no job, but a device runs one at a time."""
    context = report.context
    found = Attempt.objects.filter(
        job__submission__user_identifier=context.user_identifier,
        job__name=context.net_name,
        agent__session=labs.SESSION,
    ).order_by("-pk")
    if context.platform_hash:
        found = found.filter(device__hash=context.platform_hash)
    return found.filter(token=token).first() or found.first()


def _attempt_at(job: int, token: Token, claimer: str | None = None) -> Attempt:
    """This token's last attempt at a job. Whether it still holds its lease is for the queue to say."""
    own = Attempt.objects.filter(job=job, token=token, agent__session=labs.SESSION).order_by("-pk")
    if attempt := (own.filter(agent__name=claimer) if claimer else own).first():
        return attempt
    raise Conflict(
        f"id: job {listing.find_job(job).pk} is not leased to this token, so it can write nothing."
    )


def _tests_in(result: str) -> dict[str, list[Series]]:
    """Beside its series, a test has entries such as "meta"; and a generic test may have only lines of text."""
    at = "result"
    try:
        tests: dict[str, list[Series]] = {}
        for name, entries in (_RESULT.validate_json(result or "{}") or {}).items():
            for key, entry in entries.items() if isinstance(entries, dict) else ():
                at = f"result.{name:.80}.{key:.80}"
                if isinstance(entry, dict) and key != "meta":
                    of, _, metric = key.rpartition(" ")
                    tests.setdefault(name, []).append(
                        Series.model_validate({"type": of, "metric": metric} | entry)
                    )
        return tests
    except ValidationError as error:
        raise UserError(f"{at}: {explain(error)}") from None


def _batches(attempt: Attempt, identifier: str, series: list[Series]) -> Iterator[Batch]:
    plan = Plan.model_validate(Job.objects.values_list("plan", flat=True).get(pk=attempt.job_id))
    # In `done` a test goes by the name of a folder, which has lost its punctuation.
    names = [cell.test.identifier for cell in plan.cells]
    if identifier not in names:
        identifier = next(
            (name for name in names if kind_name(name) == kind_name(identifier)), identifier
        )
    cell = next((cell for cell in plan.cells if cell.test.identifier == identifier), plan.cells[0])
    conditions = {
        "statistics": ",".join(cell.test.statistics),
        "control_commit": _control_commit(attempt, plan),
    }
    for side, measurements in sides(series, identifier, plan.name).items():
        yield Batch(
            key=f"{side} {hashlib.sha256(identifier.encode()).hexdigest()}",
            attempt=attempt.pk,
            framework=cell.model.framework or cell.model.format,
            group=cell.model.group,
            side=side,
            conditions={name: value for name, value in conditions.items() if value},
            results=measurements,
        )


def _control_commit(attempt: Attempt, plan: Plan) -> str | None:
    """A job has one commit, its treatment's. Only its client's comparisons go to its labs."""
    if not plan.compare:
        return None
    sent = Ticket.objects.values_list("benchmarks", flat=True).get(pk=attempt.job_id)
    control = Benchmarks.model_validate_json(sent).info.control
    return control.commit if control else None


def _outcome(attempt: Attempt, status: Status, log: str) -> Outcome:
    error = "" if status == Status.DONE else f"FAI-PEP's lab reports {status}."
    # Its own client's generic tests need no samples.
    ours = Ticket.objects.filter(pk=attempt.job_id, benchmarks="").exists()
    if status == Status.DONE and ours and not attempt.batches.exists():
        status, error = Status.USER_ERROR, "FAI-PEP's lab found no samples in the program's output."
    ending = "\n".join(log[-2000:].strip().splitlines()[-20:])
    return Outcome(
        status=status, error=f"{error} Its log ends:\n{ending}" if error and ending else error
    )


def _storable(log: str) -> str:
    return scrubbed(log.replace("\0", "")).encode()[-limits.LOG_BYTES :].decode(errors="ignore")


def _set_log(attempt: Attempt, log: str) -> None:
    """It sends the whole text each time, less the beginning once that is very long."""
    stored = list(attempt.log_chunks.order_by("sequence").values_list("text", flat=True))
    if (known := "".join(stored)).startswith(log):
        return
    if not log.startswith(known):
        attempt.log_chunks.all().delete()
        attempt.log_bytes, stored, known = 0, [], ""
    pieces = (
        log[at : at + _CHUNK_CHARACTERS] for at in range(len(known), len(log), _CHUNK_CHARACTERS)
    )
    attempts.append_log(
        attempt, [LogChunk(sequence=n, text=text) for n, text in enumerate(pieces, len(stored))]
    )
