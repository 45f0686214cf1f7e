"""Fills the gaps of a spec's model from its own `meta` and that of its suites."""

from collections.abc import Mapping

from pydantic import JsonValue

Document = Mapping[str, JsonValue]


def with_meta(document: Document, meta: Document) -> Document:
    model, own = document.get("model"), document.get("meta")
    if not isinstance(model, dict):
        return document
    return {
        **document,
        "model": filled(model, filled(own, meta) if isinstance(own, dict) else meta),
    }


def filled(given: Document, gaps: Document) -> dict[str, JsonValue]:
    """`given` with its gaps filled: its scalars win, mappings merge and lists are joined."""
    merged = {**gaps, **given}
    for key in given.keys() & gaps.keys():
        own, other = given[key], gaps[key]
        if isinstance(own, dict) and isinstance(other, dict):
            merged[key] = filled(own, other)
        elif isinstance(own, list) and isinstance(other, list):
            merged[key] = own + other
    return merged
