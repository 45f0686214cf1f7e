"""Kinds of column that Django lacks."""

import json
from typing import TYPE_CHECKING, Any

from django.db import models

if TYPE_CHECKING:
    _Text = models.TextField[Any, Any]
else:
    _Text = models.TextField


class VerbatimJSONField(_Text):
    """JSON kept as text.

    PostgreSQL's jsonb sorts keys, and the order of a spec's inputs and flags has a meaning.
    """

    def from_db_value(self, text: str | None, expression: object, connection: object) -> Any:
        return None if text is None else json.loads(text)

    def to_python(self, value: Any) -> Any:
        return value

    def get_prep_value(self, value: Any) -> str | None:
        return None if value is None else json.dumps(value)
