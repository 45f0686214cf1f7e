"""The SQL that every job and every result goes through, for SQLite and PostgreSQL alike.

The ORM takes ten times as long to build one of these as the database takes to run it. All other
queries use the ORM. The rules stay with the callers. States are spelled out, since a partial index
is not used for a bound value.
"""

import json
from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from django.db import connection, models
from django.db.models.expressions import RawSQL

from benchmark.db import dialect, fetch
from benchmark.models import Agent, Attempt, Batch, Device, Job, Result, Token

# This is the condition of the index job_sets. With `status = 'QUEUE'`, statistics from before a
# burst of jobs would have PostgreSQL take another index, and sort the whole line.
_IS_WAITING = "LOWER(status) = 'queue'"
_IN_LINE = f"{_IS_WAITING} AND queue = %(queue)s AND kind = %(kind)s"
_FIRST_BY_SET = "ORDER BY device_set, priority DESC, turn, id LIMIT 1"
_JOB_COLUMNS = "id, submission_id, kind, device_set, queue, status, attempt_count"


class Head(NamedTuple):
    """The first waiting job of those that are for one set of devices."""

    device_set: str
    suits_device: bool


class Lease(NamedTuple):
    """The lease of a live attempt."""

    attempt_id: int
    token_id: int
    started: bool
    until: datetime
    job_status: str


class ListedDevice(NamedTuple):
    kind: str
    hash: str
    queue: str
    state: str
    in_service: bool


class StoredBatch(NamedTuple):
    id: int
    user_identifier: str


def insert(
    model: type[models.Model],
    names: Sequence[str],
    rows: Sequence[Sequence[Any]],
    on_conflict: str = "",
) -> None:
    """As `bulk_create`, but of tuples. `on_conflict` is a whole ON CONFLICT clause.

    A time must have been through `dialect.time_to_db`.
    """
    if not rows:
        return
    fields = [_field(model, name) for name in names]
    for position, field in enumerate(fields):
        # The drivers take values of all other types as they are.
        if isinstance(field, models.JSONField):
            rows = [_with_json(row, position) for row in rows]

    columns = ", ".join(f'"{field.column}"' for field in fields)
    placeholders = ", ".join(["%s"] * len(fields))
    sql = f"INSERT INTO {model._meta.db_table} ({columns}) VALUES ({placeholders}) {on_conflict}"
    with connection.cursor() as cursor:
        cursor.executemany(sql, rows)


def _with_json(row: Sequence[Any], position: int) -> Sequence[Any]:
    if row[position] is None:
        return row
    return [*row[:position], json.dumps(row[position]), *row[position + 1 :]]


def update(row: models.Model, **values: object) -> None:
    """Set a row's fields and save those alone."""
    assignments = []
    variables = []
    for name, value in values.items():
        setattr(row, name, value)
        field = _field(type(row), name)
        assignments.append(f'"{field.column}" = %s')
        variables.append(field.get_db_prep_save(getattr(row, field.attname), connection))
    sql = f"UPDATE {row._meta.db_table} SET {', '.join(assignments)} WHERE id = %s"
    with connection.cursor() as cursor:
        cursor.execute(sql, [*variables, row.pk])


def _field(model: type[models.Model], name: str) -> "models.Field[Any, Any]":
    field = model._meta.get_field(name)
    assert isinstance(field, models.Field)
    return field


def valid_token(digest: str, now: datetime) -> Token | None:
    sql = """
        SELECT token.id, name, role, digest, owner_id, token."user", used_at
        FROM benchmark_token token LEFT JOIN auth_user owner ON owner.id = owner_id
        WHERE digest = %s AND revoked_at IS NULL AND (expires_at IS NULL OR expires_at > %s)
        AND (owner_id IS NULL OR (is_active AND (is_staff OR role <> 'admin')))"""
    return fetch.first(Token, sql, [digest, dialect.time_to_db(now)])


def agent_named(name: str, lock: bool = False) -> Agent | None:
    sql = "SELECT id, name, session, token_id FROM benchmark_agent WHERE name = %s "
    if lock:
        sql += dialect.for_update()
    return fetch.first(Agent, sql, [name])


def listed_devices(agent: Agent, now: datetime) -> list[ListedDevice]:
    sql = """
        SELECT kind, hash, queue, state, maintenance = '' AND online_until > %s
        FROM benchmark_device WHERE agent_id = %s AND queue <> '' """
    rows = fetch.rows(sql, [dialect.time_to_db(now), agent.pk])
    return [ListedDevice(*row) for row in rows]


def free_devices(agent: Agent, now: datetime) -> list[Device]:
    sql = """
        SELECT id, kind, hash, queue FROM benchmark_device device
        WHERE agent_id = %s AND state = 'ready' AND maintenance = '' AND online_until > %s
        AND (
            SELECT id FROM benchmark_attempt WHERE device_id = device.id AND ended_at IS NULL
        ) IS NULL
        ORDER BY id"""
    return fetch.instances(Device, sql, [agent.pk, dialect.time_to_db(now)])


def lines_with_jobs(agent: Agent) -> set[tuple[str, str]]:
    """The queue and kind of each of the agent's devices for which any job waits."""
    sql = f"""
        SELECT queue, kind FROM benchmark_device device WHERE agent_id = %s AND (
            SELECT id FROM benchmark_job
            WHERE {_IS_WAITING} AND queue = device.queue AND kind = device.kind
            {_FIRST_BY_SET}
        ) IS NOT NULL"""
    return set(fetch.rows(sql, [agent.pk]))


def heads(queue: str, kind: str, device: Device | None = None) -> list[Head]:
    """In the line's order. It hops from set to set in the index, however many jobs each has."""
    sql = f"""
        WITH RECURSIVE heads (id) AS (
            SELECT (SELECT id FROM benchmark_job WHERE {_IN_LINE} {_FIRST_BY_SET})
            UNION ALL
            SELECT (
                SELECT id FROM benchmark_job
                WHERE {_IN_LINE}
                AND device_set > (SELECT device_set FROM benchmark_job WHERE id = heads.id)
                {_FIRST_BY_SET}
            ) FROM heads WHERE id IS NOT NULL
        )
        SELECT device_set, NOT narrowed OR (
            SELECT id FROM benchmark_job_devices WHERE job_id = job.id AND device_id = %(device)s
        ) IS NOT NULL
        FROM benchmark_job job WHERE {dialect.id_in("SELECT id FROM heads")}
        ORDER BY priority DESC, turn, id"""
    device_id = device.pk if device else None
    rows = fetch.rows(sql, {"queue": queue, "kind": kind, "device": device_id})
    return [Head(*row) for row in rows]


def lock_next_job(queue: str, kind: str, device_set: str) -> Job | None:
    """The first of a set that no other claim has locked."""
    sql = f"""
        SELECT {_JOB_COLUMNS}, "commit", "plan", time_limit FROM benchmark_job
        WHERE {_IN_LINE} AND device_set = %(set)s
        {_FIRST_BY_SET} {dialect.for_update("SKIP LOCKED")}"""
    return fetch.first(Job, sql, {"queue": queue, "kind": kind, "set": device_set})


def lock_job(job: int) -> Job:
    sql = f"SELECT {_JOB_COLUMNS} FROM benchmark_job WHERE id = %s {dialect.for_update()}"
    return fetch.instances(Job, sql, [job])[0]


def leases(agent: Agent) -> list[Lease]:
    sql = """
        SELECT id, token_id, started_at, lease_until,
            (SELECT status FROM benchmark_job WHERE id = job_id)
        FROM benchmark_attempt WHERE agent_id = %s AND ended_at IS NULL"""
    found = []
    for attempt_id, token_id, started_at, lease_until, job_status in fetch.rows(sql, [agent.pk]):
        until = dialect.time_from_db(lease_until)
        found.append(Lease(attempt_id, token_id, started_at is not None, until, job_status))
    return found


def reported_attempts(attempts: Collection[int]) -> set[int]:
    is_listed, variable = dialect.is_one_of(attempts)
    sql = f"SELECT id FROM benchmark_attempt WHERE id {is_listed} AND reported"
    return {pk for (pk,) in fetch.rows(sql, [variable])}


def lock_leased_attempt(attempt: int, token: Token, now: datetime) -> Attempt | None:
    sql = f"""
        SELECT id, job_id, number, device_id, agent_id, token_id, started_at, lease_until, log_bytes
        FROM benchmark_attempt
        WHERE id = %s AND token_id = %s AND ended_at IS NULL AND lease_until > %s
        {dialect.for_update()}"""
    return fetch.first(Attempt, sql, [attempt, token.pk, dialect.time_to_db(now)])


def stored_chunks(attempt: Attempt, sequences: Collection[int]) -> list[int]:
    is_listed, variable = dialect.is_one_of(sequences)
    sql = f"SELECT sequence FROM benchmark_logchunk WHERE attempt_id = %s AND sequence {is_listed}"
    return [sequence for (sequence,) in fetch.rows(sql, [attempt.pk, variable])]


def stored_batches(keys: Collection[str]) -> dict[str, StoredBatch]:
    is_listed, variable = dialect.is_one_of(keys)
    sql = f'SELECT "key", id, user_identifier FROM benchmark_batch WHERE "key" {is_listed}'
    return {key: StoredBatch(*batch) for key, *batch in fetch.rows(sql, [variable])}


def result_ids(batches: Collection[int]) -> dict[tuple[int, int], int]:
    """By the ids of their batch and their series."""
    is_listed, variable = dialect.is_one_of(batches)
    sql = f"SELECT batch_id, series_id, id FROM benchmark_result WHERE batch_id {is_listed}"
    return {(batch, series): pk for batch, series, pk in fetch.rows(sql, [variable])}


def delete_batches(batches: Collection[int]) -> None:
    """With all that refers to them. The ORM would first read each result into a model."""
    is_listed, variable = dialect.is_one_of(batches)
    results = RawSQL(f"SELECT id FROM benchmark_result WHERE batch_id {is_listed}", [variable])
    for relation in Result._meta.related_objects:
        relation.field.model._base_manager.filter(
            **{f"{relation.field.name}__in": results}
        ).delete()
    with connection.cursor() as cursor:
        cursor.execute(f"DELETE FROM benchmark_result WHERE batch_id {is_listed}", [variable])
    Batch.objects.filter(pk__in=batches).only("pk").delete()


def series_ids(digests: Collection[str]) -> dict[str, int]:
    is_listed, variable = dialect.is_one_of(digests)
    sql = f"SELECT digest, id FROM benchmark_series WHERE digest {is_listed}"
    return dict(fetch.rows(sql, [variable]))
