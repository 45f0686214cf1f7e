"""The SQL that every job and every result goes through, for SQLite and PostgreSQL alike.

The ORM takes ten times as long to build one of these as the database takes to run it. All other queries use the ORM.
The rules stay with the callers. States are spelled out, since a partial index is not used for a bound value.
"""

import json
from collections.abc import Callable, Collection, Sequence
from datetime import UTC, datetime
from functools import cache
from typing import Any, NamedTuple, TypeVar

from django.db import DEFAULT_DB_ALIAS, connection, connections, models

from benchmark.models import Agent, Attempt, Batch, Device, Job, Token
from benchmark.models.fields import VerbatimJSONField

M = TypeVar("M", bound=models.Model)

# In the words of the index job_sets. With `status = 'QUEUE'`, statistics from before a burst of jobs would have
# PostgreSQL take another index, and sort the whole line.
_WAITS = "LOWER(status) = 'queue'"
_LINE = f"{_WAITS} AND queue = %(queue)s AND kind = %(kind)s"
_FIRST_BY_SET = "ORDER BY device_set, priority DESC, turn, id LIMIT 1"
_JOB = "id, submission_id, kind, device_set, queue, status, attempt_count"


class Head(NamedTuple):
    """The first waiting job of those that are for one set of devices."""

    device_set: str
    suits_device: bool


class Lease(NamedTuple):
    """Of a live attempt."""

    pk: int
    token_id: int
    started: bool
    until: datetime
    job_status: str


class Listed(NamedTuple):
    kind: str
    hash: str
    queue: str
    state: str
    in_service: bool


def insert(
    model: type[models.Model],
    names: Sequence[str],
    rows: Sequence[Sequence[object]],
    clash: str = "",
) -> None:
    """bulk_create, of tuples. `clash` is an ON CONFLICT clause."""
    if not rows:
        return
    fields = [_field(model, name) for name in names]
    special = [
        (n, f)
        for n, f in enumerate(fields)
        if isinstance(f, models.JSONField | models.DateTimeField)
    ]
    # `connection` itself is looked up anew at each use.
    database = connections[connection.alias]
    prepared: list[list[Any]] = [list(row) for row in rows]
    for row in prepared:
        for n, field in special:
            row[n] = field.get_db_prep_save(row[n], database)
    columns = ", ".join(f'"{field.column}"' for field in fields)
    with connection.cursor() as cursor:
        cursor.executemany(
            f"INSERT INTO {model._meta.db_table} ({columns}) VALUES ({_marks(fields)}) {clash}",
            prepared,
        )


def update(row: models.Model, **values: object) -> None:
    """Set a row's fields and save those alone."""
    fields = [_field(type(row), name) for name in values]
    for name, value in values.items():
        setattr(row, name, value)
    columns = ", ".join(f'"{field.column}" = %s' for field in fields)
    saved = [field.get_db_prep_save(getattr(row, field.attname), connection) for field in fields]
    with connection.cursor() as cursor:
        cursor.execute(f"UPDATE {row._meta.db_table} SET {columns} WHERE id = %s", [*saved, row.pk])


def valid_token(digest: str) -> Token | None:
    sql = """
        SELECT token.id, name, role, owner_id, token."user"
        FROM benchmark_token token LEFT JOIN auth_user owner ON owner.id = owner_id
        WHERE digest = %s AND revoked_at IS NULL
        AND (owner_id IS NULL OR (is_active AND (is_staff OR role <> 'admin')))"""
    return _first(Token, sql, [digest])


def agent_named(name: str, lock: bool = False) -> Agent | None:
    sql = f"SELECT id, name, session, token_id FROM benchmark_agent WHERE name = %s {_for_update() if lock else ''}"
    return _first(Agent, sql, [name])


def listed_devices(agent: Agent, now: datetime) -> list[Listed]:
    sql = """
        SELECT kind, hash, queue, state, maintenance = '' AND online_until > %s
        FROM benchmark_device WHERE agent_id = %s AND queue <> '' """
    return [Listed(*row) for row in _rows(sql, [_time(now), agent.pk])]


def free_devices(agent: Agent, now: datetime) -> list[Device]:
    sql = """
        SELECT id, kind, hash, queue FROM benchmark_device device
        WHERE agent_id = %s AND state = 'ready' AND maintenance = '' AND online_until > %s
        AND (SELECT id FROM benchmark_attempt WHERE device_id = device.id AND ended_at IS NULL) IS NULL
        ORDER BY id"""
    return _load(Device, sql, [agent.pk, _time(now)])


def lines_with_jobs(agent: Agent) -> set[tuple[str, str]]:
    """The queue and kind of each of the agent's devices for which any job waits."""
    sql = f"""
        SELECT queue, kind FROM benchmark_device device WHERE agent_id = %s AND (
            SELECT id FROM benchmark_job WHERE {_WAITS} AND queue = device.queue AND kind = device.kind
            {_FIRST_BY_SET}
        ) IS NOT NULL"""
    return set(_rows(sql, [agent.pk]))


def heads(queue: str, kind: str, device: Device | None = None) -> list[Head]:
    """In the line's order. It hops from set to set in the index, however many jobs each has."""
    sql = f"""
        WITH RECURSIVE heads (id) AS (
            SELECT (SELECT id FROM benchmark_job WHERE {_LINE} {_FIRST_BY_SET})
            UNION ALL
            SELECT (
                SELECT id FROM benchmark_job
                WHERE {_LINE} AND device_set > (SELECT device_set FROM benchmark_job WHERE id = heads.id)
                {_FIRST_BY_SET}
            ) FROM heads WHERE id IS NOT NULL
        )
        SELECT device_set, NOT narrowed OR (
            SELECT id FROM benchmark_job_devices WHERE job_id = job.id AND device_id = %(device)s
        ) IS NOT NULL
        FROM benchmark_job job WHERE {_among("SELECT id FROM heads")} ORDER BY priority DESC, turn, id"""
    return [
        Head(*row)
        for row in _rows(sql, {"queue": queue, "kind": kind, "device": device and device.pk})
    ]


def lock_next_job(queue: str, kind: str, device_set: str) -> Job | None:
    """The first of a set that no other claim has locked."""
    sql = f"""
        SELECT {_JOB}, "commit", "plan", time_limit FROM benchmark_job
        WHERE {_LINE} AND device_set = %(set)s {_FIRST_BY_SET} {_for_update("SKIP LOCKED")}"""
    return _first(Job, sql, {"queue": queue, "kind": kind, "set": device_set})


def lock_job(job: int) -> Job:
    return _load(Job, f"SELECT {_JOB} FROM benchmark_job WHERE id = %s {_for_update()}", [job])[0]


def leases(agent: Agent) -> list[Lease]:
    sql = """
        SELECT id, token_id, started_at, lease_until, (SELECT status FROM benchmark_job WHERE id = job_id)
        FROM benchmark_attempt WHERE agent_id = %s AND ended_at IS NULL"""
    live = _rows(sql, [agent.pk])
    return [
        Lease(pk, token, bool(started), _aware(until), status)
        for pk, token, started, until, status in live
    ]


def reported_attempts(attempts: Collection[int]) -> set[int]:
    listed, variable = _list(attempts)
    sql = f"SELECT id FROM benchmark_attempt WHERE id {listed} AND reported"
    return {pk for (pk,) in _rows(sql, [variable])}


def lock_leased_attempt(attempt: int, token: Token, now: datetime) -> Attempt | None:
    sql = f"""
        SELECT id, job_id, number, device_id, agent_id, token_id, started_at, lease_until, log_bytes
        FROM benchmark_attempt
        WHERE id = %s AND token_id = %s AND ended_at IS NULL AND lease_until > %s {_for_update()}"""
    return _first(Attempt, sql, [attempt, token.pk, _time(now)])


def stored_chunks(attempt: Attempt, sequences: Collection[int]) -> list[int]:
    listed, variable = _list(sequences)
    sql = f"SELECT sequence FROM benchmark_logchunk WHERE attempt_id = %s AND sequence {listed}"
    return [sequence for (sequence,) in _rows(sql, [attempt.pk, variable])]


def result_ids(batch: Batch) -> dict[int, int]:
    """By their series."""
    return dict(_rows("SELECT series_id, id FROM benchmark_result WHERE batch_id = %s", [batch.pk]))


def series_ids(digests: Collection[str]) -> dict[str, int]:
    listed, variable = _list(digests)
    return dict(_rows(f"SELECT digest, id FROM benchmark_series WHERE digest {listed}", [variable]))


def _rows(sql: str, values: Sequence[Any] | dict[str, Any]) -> list[Any]:
    with connection.cursor() as cursor:
        cursor.execute(sql, values)
        return list(cursor.fetchall())


def _first(model: type[M], sql: str, values: Sequence[Any] | dict[str, Any]) -> M | None:
    return next(iter(_load(model, sql, values)), None)


def _load(model: type[M], sql: str, values: Sequence[Any] | dict[str, Any]) -> list[M]:
    """As `objects.raw` does, but it works out each set of columns only once. Unselected fields are deferred."""
    with connection.cursor() as cursor:
        cursor.execute(sql, values)
        layout = _layout(model, tuple(column[0] for column in cursor.description))
        rows = cursor.fetchall()
    names = [name for name, _, _ in layout]
    return [
        model.from_db(DEFAULT_DB_ALIAS, names, [read(row[place]) for _, place, read in layout])
        for row in rows
    ]


@cache
def _layout(
    model: type[models.Model], columns: tuple[str, ...]
) -> list[tuple[str, int, Callable[[Any], Any]]]:
    """In the model's order, each selected field's name, its place in a row, and what reads its value."""
    readers: dict[type, Callable[[Any], Any]] = {
        VerbatimJSONField: json.loads,
        models.DateTimeField: _aware,
    }
    return [
        (field.attname, columns.index(field.attname), readers.get(type(field), lambda value: value))
        for field in model._meta.concrete_fields
        if field.attname in columns
    ]


def _aware(time: Any) -> Any:
    """SQLite's times are in UTC, and do not say so."""
    return time.replace(tzinfo=UTC) if time and not time.tzinfo else time


def _field(model: type[models.Model], name: str) -> "models.Field[Any, Any]":
    field = model._meta.get_field(name)
    assert isinstance(field, models.Field)
    return field


def _time(time: datetime) -> object:
    return connection.ops.adapt_datetimefield_value(time)


def _marks(values: Collection[object]) -> str:
    return ", ".join(["%s"] * len(values))


def _list(values: Collection[int] | Collection[str]) -> tuple[str, object]:
    """A test for being one of the values, and the one variable that it takes however many they are."""
    if connection.vendor == "postgresql":
        return "= ANY(%s)", list(values)
    return "IN (SELECT value FROM json_each(%s))", json.dumps(list(values))


def _among(ids: str) -> str:
    """PostgreSQL would make a join of IN, which it may answer by reading the whole table."""
    return f"id = ANY(ARRAY({ids}))" if connection.vendor == "postgresql" else f"id IN ({ids})"


def _for_update(option: str = "") -> str:
    """In SQLite a transaction has the whole database to itself."""
    assert connection.in_atomic_block
    return f"FOR UPDATE {option}" if connection.vendor == "postgresql" else ""
