"""Adds a column in place. On SQLite, AddField copies the whole table for one with a default."""

from typing import Any

from django.db import migrations


def add_column(
    model: str, name: str, field: Any, definition: str
) -> migrations.SeparateDatabaseAndState:
    table = f"benchmark_{model}"
    add = migrations.RunSQL(
        f"ALTER TABLE {table} ADD COLUMN {name} {definition}",
        f"ALTER TABLE {table} DROP COLUMN {name}",
    )
    return migrations.SeparateDatabaseAndState([add], [migrations.AddField(model, name, field)])
