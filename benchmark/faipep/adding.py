"""Turns an `add` of FAI-PEP's client into queued jobs."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import zip_longest
from urllib.parse import urlsplit

from django.db import transaction
from pydantic import ValidationError

from benchmark.core import limits
from benchmark.core.device import DeviceInfo
from benchmark.core.errors import UserError, explain, field_path
from benchmark.core.jobs.plan import Plan
from benchmark.core.jobs.selection import Candidate, Match, match_plans, selects
from benchmark.core.protocol.client_messages import SubmissionRequest
from benchmark.core.spec.cell import Cell
from benchmark.core.spec.expand import expand
from benchmark.core.spec.files import FileEntry, is_url, map_files
from benchmark.core.spec.meta import with_meta
from benchmark.core.spec.node import Location
from benchmark.core.spec.placeholders import Placeholders
from benchmark.core.spec.sections import Spec
from benchmark.exceptions import Conflict, TooLarge
from benchmark.faipep import credentials, lab_limits, media
from benchmark.faipep.forms import Add
from benchmark.faipep.info import Benchmarks, Build, compare_options
from benchmark.faipep.models import Ticket
from benchmark.jobs import fleet, submissions
from benchmark.models import Device
from benchmark.storage import files


def add(form: Add, user: str) -> None:
    if len(form.benchmarks) > 2 * limits.SPEC_BYTES:
        raise TooLarge(f"benchmarks: may have {2 * limits.SPEC_BYTES >> 20} MiB at most.")
    text = credentials.without_upload_logins(form.benchmarks)
    with _in_field("benchmarks"):
        if credentials.holds_token(text):
            raise UserError(
                "holds a token, which all who can read the job would see. Keep it in ~/.netrc."
            )
        given = Benchmarks.model_validate_json(text)
        plan = _plan(given, form.identifier)
    request = SubmissionRequest(
        user_identifier=form.identifier,
        plans=[plan],
        devices=form.hashes or form.devices,
        queue=form.job_queue,
        **dict(given.info.treatment.revision),
    )
    matches = list(_matches(plan, form))
    with transaction.atomic():
        submitted = submissions.queue_matches(request, user, matches)
        if submitted.submission.user_identifier != form.identifier:
            # FAI-PEP's client makes its own Result URL, which would lead to the other's results.
            raise Conflict(f'The identifier "{form.identifier}" is taken. Choose another.')
        tickets = [Ticket(job=job, user=form.user, benchmarks=text) for job in submitted.jobs]
        Ticket.objects.bulk_create(tickets, ignore_conflicts=True)


def _plan(given: Benchmarks, identifier: str) -> Plan:
    info = given.info
    with _in_field("benchmark.content"):
        spec = Spec.model_validate(with_meta(given.benchmark.content, info.meta))

    cells = _cells(spec, info.treatment, info.shared_libs)
    if not info.control:
        return Plan(cells=cells)
    return Plan(
        cells=cells,
        control=_cells(spec, info.control, info.shared_libs),
        compare=compare_options(identifier),
        control_revision=info.control.revision,
    )


def _cells(spec: Spec, build: Build, libraries: list[str]) -> list[Cell]:
    cells = expand(build.running(spec, libraries), build.string_map or {})
    return [map_files(cell, partial(_resolve, cell)) for cell in cells]


def _resolve(cell: Cell, at: Location, entry: FileEntry) -> FileEntry:
    """An upload is named by its hash. Any other URL is left for the agent to download."""
    if entry.is_generated:
        return entry
    with _in_field(_path_in_spec(cell, at)):
        location = Placeholders(cell, {}).text(entry.location)
        _check_url(location)
        sha256 = media.hash_in(location)
        if not sha256:
            return entry.model_copy(update={"location": location})
        if files.missing([sha256]):
            raise UserError(f"{location} is not on this server, or no longer. Upload it again.")
        _check_md5(entry, sha256)
        kept = entry.model_dump(exclude_unset=True, exclude={"location"})
        return FileEntry.model_validate(kept | {"sha256": sha256})


def _path_in_spec(cell: Cell, at: Location) -> str:
    section, *rest = at
    if section == "test":
        return field_path(("tests", cell.position, *rest))
    return field_path(at)


def _check_url(location: str) -> None:
    if not is_url(location):
        raise UserError(
            f'"{location:.200}" was not uploaded, and the lab reads no path that a job names. '
            "Check that the file exists where you submit, or submit with ailab's run_bench."
        )
    if urlsplit(location).username is not None:
        raise UserError(
            "its URL holds a password, which all who can read the job would see. Upload the file."
        )


def _check_md5(entry: FileEntry, sha256: str) -> None:
    if not entry.md5:
        return
    actual = media.md5_of(sha256)
    if entry.md5.strip().lower() != actual:
        raise UserError(f"the spec gives md5 {entry.md5}, but {entry.filename} has {actual}.")


def _matches(plan: Plan, form: Add) -> Iterator[Match]:
    """Selects devices as usual, but a job may wait for a kind that no lab has reported yet."""
    candidates = []
    for device, status, _ in fleet.with_status(Device.objects.filter(queue=form.job_queue)):
        candidates.append(Candidate(_without_lab_limits(device.info), status))
    for kind, serial in dict.fromkeys(zip_longest(form.devices, form.hashes)):
        of_kind = [candidate for candidate in candidates if selects(kind, candidate.info)]
        with _in_field("hashes" if serial else "devices"):
            if serial or of_kind:
                yield from match_plans([plan], [serial or kind], of_kind or candidates)
            else:
                yield Match(plan, kind, [], narrowed=False)


def _without_lab_limits(info: DeviceInfo) -> DeviceInfo:
    """FAI-PEP's labs get its client's jobs word for word, so the limits on ours do not apply."""
    tags = [tag for tag in info.facts.tags if tag != lab_limits.TAG]
    facts = info.facts.model_copy(update={"tags": tags})
    return info.model_copy(update={"facts": facts})


@contextmanager
def _in_field(name: str) -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        raise UserError(f"{name}: {explain(error)}") from None
    except (UserError, ValueError) as error:
        raise UserError(f"{name}: {error}") from None
