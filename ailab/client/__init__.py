"""The Python API: it submits, follows, compares and imports, on a server or on this machine."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ailab.client.remote import Client

__all__ = ["Client"]


def __getattr__(name: str) -> object:
    """`Client` is loaded on first use, which saves a local run the HTTP library's 70 ms."""
    if name == "Client":
        return import_module("ailab.client.remote").Client
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
