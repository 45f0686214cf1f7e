"""Fills the gaps of a spec's model from its own `meta` and that of its suites."""

from collections.abc import Mapping

from pydantic import JsonValue

Document = Mapping[str, JsonValue]


def with_meta(document: Document, meta: Document) -> Document:
    model = document.get("model")
    if not isinstance(model, dict):
        return document
    own_meta = document.get("meta")
    if isinstance(own_meta, dict):
        meta = filled(own_meta, meta)
    return {**document, "model": filled(model, meta)}


def filled(given: Document, gaps: Document) -> dict[str, JsonValue]:
    """`given` with its gaps filled: its scalars win, mappings merge and lists are joined."""
    merged = {**gaps, **given}
    for key in given.keys() & gaps.keys():
        own = given[key]
        other = gaps[key]
        if isinstance(own, dict) and isinstance(other, dict):
            merged[key] = filled(own, other)
        elif isinstance(own, list) and isinstance(other, list):
            merged[key] = own + other
    return merged
