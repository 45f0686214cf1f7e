"""Moves a table's rows to lines of JSON and back, a few at a time, alike for every database."""

import base64
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

from django.db import connection, models
from django.db.models.functions import Cast
from pydantic_core import from_json, to_json

from benchmark.models.fields import VerbatimJSONField

# These travel as the text that the database holds, which keeps JSON's null apart from SQL's.
_JSON = (models.JSONField, VerbatimJSONField)
_PLAIN = (
    models.CharField,
    models.TextField,
    models.IntegerField,
    models.FloatField,
    models.BooleanField,
    *_JSON,
)
# A row of samples, a plan or a chunk of a log may have megabytes.
_BULKY_MODELS = ("samples", "job", "logchunk")


def columns(model: type[models.Model]) -> list[str]:
    return [field.column for field in _fields(model)]


def quoted(names: Iterable[str]) -> str:
    """Names of tables or columns, as a list in SQL."""
    return ", ".join(connection.ops.quote_name(name) for name in names)


def dump(model: type[models.Model]) -> Iterator[bytes]:
    selected = [_selection(field) for field in _fields(model)]
    rows = model._base_manager.order_by("pk").values_list(*selected)
    rows_at_a_time = 16 if model._meta.model_name in _BULKY_MODELS else 500
    for row in rows.iterator(rows_at_a_time):
        yield to_json(row, bytes_mode="base64") + b"\n"


def load(model: type[models.Model], lines: Iterable[bytes]) -> None:
    table = connection.ops.quote_name(model._meta.db_table)
    names = columns(model)
    with connection.cursor() as cursor, connection.wrap_database_errors:
        # A migration may have seeded the table. The archive has those rows too.
        cursor.execute(f"DELETE FROM {table}")
        if connection.vendor == "postgresql":
            with cursor.copy(f"COPY {table} ({quoted(names)}) FROM STDIN") as copy:
                for row in _parse(model, lines):
                    copy.write_row(row)
        else:
            placeholders = ", ".join(["?"] * len(names))
            sql = f"INSERT INTO {table} ({quoted(names)}) VALUES ({placeholders})"
            # This is SQLite's own method, since Django's keeps every row in memory.
            connection.connection.executemany(sql, _parse(model, lines))


def _fields(model: type[models.Model]) -> list[Any]:
    return [field for field in model._meta.local_concrete_fields if not field.generated]


def _selection(field: Any) -> Any:
    if isinstance(field, _JSON):
        return Cast(field.attname, models.TextField())
    return field.attname


def _parse(model: type[models.Model], lines: Iterable[bytes]) -> Iterator[list[Any]]:
    decoders = []
    for position, field in enumerate(_fields(model)):
        decode = _decoder(field)
        if decode:
            decoders.append((position, decode))
    for line in lines:
        row = from_json(line)
        for position, decode in decoders:
            if row[position] is not None:
                row[position] = decode(row[position])
        yield row


def _decoder(field: Any) -> Callable[[Any], object] | None:
    """None where the database takes JSON's value as it is."""
    if field.is_relation:
        return _decoder(field.target_field)
    if isinstance(field, _PLAIN):
        return None
    if isinstance(field, models.BinaryField):
        return base64.urlsafe_b64decode
    return partial(_decode_by_field, field)


def _decode_by_field(field: Any, value: Any) -> object:
    return field.get_db_prep_save(field.to_python(value), connection)
