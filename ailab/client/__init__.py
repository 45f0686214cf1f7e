"""The Python API: it submits, follows, compares and imports, on a server or on this machine."""

from ailab.client.remote import Client

__all__ = ["Client"]
