"""Takes in what FAI-PEP's labs say of a job: that it runs, its log, its results and its end."""

import hashlib
from collections.abc import Collection, Iterator, Sequence
from functools import cache

from django.db import transaction
from pydantic import JsonValue, TypeAdapter, ValidationError

from benchmark.accounts import renaming
from benchmark.accounts.access import Actor
from benchmark.core import limits
from benchmark.core.device import kind_name
from benchmark.core.errors import UserError, explain
from benchmark.core.fields import Scalar
from benchmark.core.jobs.outcome import Outcome
from benchmark.core.jobs.plan import Plan
from benchmark.core.protocol.agent_messages import LogChunk
from benchmark.core.results.annotation import Annotation
from benchmark.core.results.batch import Batch
from benchmark.core.spec.cell import Cell
from benchmark.core.status import Status
from benchmark.db.dialect import texts_listed
from benchmark.exceptions import Conflict
from benchmark.faipep import forms, labs
from benchmark.faipep.credentials import scrubbed
from benchmark.faipep.info import Benchmarks
from benchmark.faipep.models import Ticket
from benchmark.faipep.rows import Report
from benchmark.faipep.series import Series, sides
from benchmark.jobs import attempts, queries, queue
from benchmark.models import Attempt, Device, Job, Submission, Token
from benchmark.parsers.cleaning.prefixes import strip_escapes
from benchmark.results import ingest
from benchmark.results.ingest import Receipt
from benchmark.results.ingest.preparing import prepare

_CHUNK_CHARACTERS = 2**20
_RESULT = TypeAdapter(dict[str, JsonValue] | None)


def run(form: forms.OfClaimedJobs, token: Token) -> None:
    """Start the jobs.

    One that the lab has lost does not keep the others from starting, since the lab starts them all
    whatever the answer.
    """
    refusals = []
    for job in form.ids:
        try:
            with transaction.atomic():
                attempt = _attempt_at(job, token, form.claimer)
                queue.start(queue.hold(attempt.pk, token))
        except Conflict as refusal:
            refusals.append(refusal)
    if refusals:
        raise refusals[0]


def release(form: forms.OfClaimedJobs, token: Token) -> None:
    """Give back jobs that have not started. Sent again, it finds nothing left to give back."""
    live = queue.live_attempts().filter(job__in=form.ids)
    held = live.filter(token=token, agent__name=form.claimer, started_at=None)
    for attempt in held.values_list("pk", flat=True):
        with transaction.atomic():
            queue.release(queue.hold(attempt, token))
    other = live.exclude(token=token).first()
    if other:
        raise Conflict(f"ids: job {other.job_id} is not leased to this token.")


def update_log(form: forms.UpdateLog, token: Token) -> None:
    attempt = _attempt_at(form.id, token)
    # A lab sends its log from a thread of its own, which may be overtaken by `done`.
    if attempt.reported:
        return
    log = _storable(form.log)
    with transaction.atomic():
        _set_log(queue.hold(attempt.pk, token), log)


def done(form: forms.Done, token: Token) -> None:
    """Store the results, the log and the end of a job, whole or not at all.

    Sent again, it changes nothing.
    """
    tests = _tests_in(form.result)
    attempt = _attempt_at(form.id, token)
    if attempt.reported:
        return
    batches: list[Batch] = []
    for name, series in tests.items():
        batches += _batches(attempt, name, series)
    log = _storable(form.log)
    result = scrubbed(form.result)

    with transaction.atomic():
        attempt = queue.hold(attempt.pk, token)
        queue.start(attempt)
        _set_log(attempt, log)
        for batch in batches:
            # This replaces what came to store-result, where statistics were cut to whole numbers.
            test = batch.results[0].identifier
            attempt.batches.filter(side=batch.side, results__series__identifier=test).delete()
            ingest.store(batch, token.user, token)
        Ticket.objects.filter(pk=form.id).update(result=result)
        if form.status == Status.KILLED:
            queue.cancel(Job.objects.filter(pk=form.id), Actor(attempt.agent.name, is_admin=True))
        queue.finish(attempt, _outcome(attempt, Status(form.status), log))
        labs.let_cool(attempt)


def store_reports(reports: Sequence[Report], token: Token, annotation: Annotation) -> list[Receipt]:
    """Store a store-result body. Nothing of it is stored unless all of it is valid."""
    run_by_labs = _run_by_labs({report.context.user_identifier for report in reports})
    kind_of = cache(_kind_of)
    key_name = renaming.key_name(token.user)
    receipts = []
    of_attempts = []
    of_no_job = []
    for report in reports:
        context = report.context
        attempt = None
        if context.user_identifier in run_by_labs:
            attempt = _attempt_behind(report, token)
        if attempt and attempt.token_id == token.pk and not attempt.reported:
            for batch in _batches(attempt, context.identifier, report.series):
                of_attempts.append(prepare(batch, token.user, key_name))
        elif attempt and _is_reported_by_its_lab(attempt, context.identifier):
            receipts.append(Receipt(context.user_identifier, duplicate=True))
        else:
            device = context.platform or kind_of(context.platform_hash) or context.platform_hash
            user = context.user or token.user
            for batch in report.batches(device, token.user, key_name, annotation):
                of_no_job.append(prepare(batch, user, context.user or key_name))

    if of_attempts:
        with transaction.atomic():
            receipts += [ingest.store_prepared(prepared, token) for prepared in of_attempts]
    return receipts + ingest.store_all(of_no_job, token)


def _run_by_labs(identifiers: Collection[str]) -> set[str]:
    """Those of the submissions that FAI-PEP's labs have worked on."""
    submissions = Submission.objects.filter(user_identifier__in=texts_listed(identifiers))
    of_labs = Attempt.objects.filter(job__submission__in=submissions, agent__session=labs.SESSION)
    return set(of_labs.values_list("job__submission__user_identifier", flat=True))


def _is_reported_by_its_lab(attempt: Attempt, test: str) -> bool:
    """Whether the job's own lab has sent the test's results in `done`, or still will."""
    if not attempt.ended_at:
        return True
    return attempt.batches.filter(results__series__identifier=test).exists()


def _kind_of(serial: str) -> str | None:
    devices = Device.objects.filter(hash=serial).order_by("-last_seen")
    return devices.values_list("kind", flat=True).first()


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
    """This token's last attempt at a job. The queue decides whether it still holds its lease."""
    own = Attempt.objects.filter(job=job, token=token, agent__session=labs.SESSION)
    if claimer:
        own = own.filter(agent__name=claimer)
    attempt = own.order_by("-pk").first()
    if attempt:
        return attempt
    # A job that does not exist gets an error of its own here.
    found = queries.find_job(job)
    raise Conflict(f"id: job {found.pk} is not leased to this token, so it can write nothing.")


def _tests_in(result: str) -> dict[str, list[Series]]:
    try:
        document = _RESULT.validate_json(result or "{}") or {}
    except ValidationError as error:
        raise UserError(f"result: {explain(error)}") from None
    tests: dict[str, list[Series]] = {}
    for name, entries in document.items():
        # A generic test may have only lines of text.
        if not isinstance(entries, dict):
            continue
        for key, entry in entries.items():
            # Beside its series, a test has entries such as "meta".
            if isinstance(entry, dict) and key != "meta":
                tests.setdefault(name, []).append(_read_series(name, key, entry))
    return tests


def _read_series(test: str, key: str, entry: dict[str, JsonValue]) -> Series:
    type_, _, metric = key.rpartition(" ")
    try:
        return Series.model_validate({"type": type_, "metric": metric} | entry)
    except ValidationError as error:
        raise UserError(f"result.{test:.80}.{key:.80}: {explain(error)}") from None


def _batches(attempt: Attempt, identifier: str, series: list[Series]) -> Iterator[Batch]:
    plan = Plan.model_validate(Job.objects.values_list("plan", flat=True).get(pk=attempt.job_id))
    cell = _cell_named(plan, identifier)
    if cell:
        identifier = cell.test.identifier
    else:
        cell = plan.cells[0]

    conditions: dict[str, Scalar] = {}
    if cell.test.statistics:
        conditions["statistics"] = ",".join(cell.test.statistics)
    control_commit = _control_commit(attempt, plan)
    if control_commit:
        conditions["control_commit"] = control_commit
    for side, measurements in sides(series, identifier, plan.name).items():
        yield Batch(
            key=f"{side} {hashlib.sha256(identifier.encode()).hexdigest()}",
            attempt=attempt.pk,
            framework=cell.model.framework or cell.model.format,
            group=cell.model.group,
            side=side,
            conditions=conditions,
            results=measurements,
        )


def _cell_named(plan: Plan, identifier: str) -> Cell | None:
    for cell in plan.cells:
        if cell.test.identifier == identifier:
            return cell
    # In `done` a test goes by the name of a folder, which has lost its punctuation.
    for cell in plan.cells:
        if kind_name(cell.test.identifier) == kind_name(identifier):
            return cell
    return None


def _control_commit(attempt: Attempt, plan: Plan) -> str | None:
    """A job has one commit, its treatment's, so the control's is read from the ticket.

    Only the comparisons of FAI-PEP's client go to its labs, and those all have one.
    """
    if not plan.compare:
        return None
    sent = Ticket.objects.values_list("benchmarks", flat=True).get(pk=attempt.job_id)
    control = Benchmarks.model_validate_json(sent).info.control
    return control.commit if control else None


def _outcome(attempt: Attempt, status: Status, log: str) -> Outcome:
    if status != Status.DONE:
        return _failure(status, f"FAI-PEP's lab reports {status}.", log)
    # The generic tests of FAI-PEP's own client need no samples.
    is_ours = Ticket.objects.filter(pk=attempt.job_id, benchmarks="").exists()
    if is_ours and not attempt.batches.exists():
        error = "FAI-PEP's lab found no samples in the program's output."
        return _failure(Status.USER_ERROR, error, log)
    return Outcome(status=Status.DONE, error="")


def _failure(status: Status, error: str, log: str) -> Outcome:
    last_lines = strip_escapes(log[-2000:]).strip().splitlines()[-20:]
    if last_lines:
        error += " Its log ends:\n" + "\n".join(last_lines)
    return Outcome(status=status, error=error)


def _storable(log: str) -> str:
    """The end of the log, less credentials and the NULs that PostgreSQL refuses."""
    clean = scrubbed(log.replace("\0", ""))
    return clean.encode()[-limits.LOG_BYTES :].decode(errors="ignore")


def _set_log(attempt: Attempt, log: str) -> None:
    """A lab sends the whole text each time, less the beginning once that is very long."""
    stored = list(attempt.log_chunks.order_by("sequence").values_list("text", flat=True))
    known = "".join(stored)
    if known.startswith(log):
        return
    if not log.startswith(known):
        attempt.log_chunks.all().delete()
        attempt.log_bytes = 0
        stored = []
        known = ""

    chunks = []
    starts = range(len(known), len(log), _CHUNK_CHARACTERS)
    for sequence, start in enumerate(starts, len(stored)):
        chunks.append(LogChunk(sequence=sequence, text=log[start : start + _CHUNK_CHARACTERS]))
    attempts.append_log(attempt, chunks)
