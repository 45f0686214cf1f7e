"""Moves a table's rows out to lines of JSON and back in, a few at a time, in a form that no database owns."""

import base64
from collections.abc import Callable, Iterable, Iterator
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


def columns(model: type[models.Model]) -> list[str]:
    return [field.column for field in _fields(model)]


def dump(model: type[models.Model]) -> Iterator[bytes]:
    fields = _fields(model)
    selected = [
        Cast(f.attname, models.TextField()) if isinstance(f, _JSON) else f.attname for f in fields
    ]
    # A row of samples, a plan or a piece of a log may have megabytes.
    bulky = model._meta.model_name in ("samples", "job", "logchunk")
    for row in (
        model._base_manager.order_by("pk").values_list(*selected).iterator(16 if bulky else 500)
    ):
        yield to_json(row, bytes_mode="base64") + b"\n"


def load(model: type[models.Model], lines: Iterable[bytes]) -> None:
    quote = connection.ops.quote_name
    target = f"{quote(model._meta.db_table)} ({', '.join(map(quote, columns(model)))})"
    with connection.cursor() as cursor, connection.wrap_database_errors:
        # A migration may have seeded the table. The archive has those rows too.
        cursor.execute(f"DELETE FROM {quote(model._meta.db_table)}")
        if connection.vendor == "postgresql":
            with cursor.copy(f"COPY {target} FROM STDIN") as copy:
                for row in _parse(model, lines):
                    copy.write_row(row)
        else:
            marks = ", ".join("?" for _ in columns(model))
            # SQLite's own method, since Django's keeps every row in memory.
            connection.connection.executemany(
                f"INSERT INTO {target} VALUES ({marks})", _parse(model, lines)
            )


def _fields(model: type[models.Model]) -> list[Any]:
    return [field for field in model._meta.local_concrete_fields if not field.generated]


def _parse(model: type[models.Model], lines: Iterable[bytes]) -> Iterator[list[Any]]:
    decoders = [
        (place, decode) for place, field in enumerate(_fields(model)) if (decode := _decoder(field))
    ]
    for line in lines:
        row = from_json(line)
        for place, decode in decoders:
            if row[place] is not None:
                row[place] = decode(row[place])
        yield row


def _decoder(field: Any) -> Callable[[Any], object] | None:
    if field.is_relation:
        return _decoder(field.target_field)
    if isinstance(field, _PLAIN):
        return None
    if isinstance(field, models.BinaryField):
        return base64.urlsafe_b64decode
    return lambda value: field.get_db_prep_save(field.to_python(value), connection)
