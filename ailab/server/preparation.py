"""Gets a server's home ready: its database, its first tokens, and the mark that it is public."""

import getpass
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager

import django
from django.conf import settings
from django.core.management import call_command
from django.db import DatabaseError, connection, connections
from django.urls import resolve

from ailab.home import public_marker, token_file, write_secret
from benchmark.core.errors import LabError
from benchmark.db.connections import lab_lock
from benchmark.storage import drafts, store

logger = logging.getLogger(__name__)


@contextmanager
def using_database() -> Iterator[None]:
    """Set Django up, and turn a failure of the database into one line."""
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "ailab.settings")
    django.setup()
    try:
        yield
    except DatabaseError as error:
        cause = " ".join(str(error).partition("\n")[0].split()).rstrip(".")
        where = (
            "DATABASE_URL and its server"
            if connection.vendor == "postgresql"
            else connection.settings_dict["NAME"]
        )
        raise LabError(f"The database cannot be used: {cause}. Check {where}.") from None


def open_database() -> None:
    """Create the database or bring it up to date. Of several nodes that start at once, one does and the others wait."""
    with using_database(), lab_lock("setup"):
        call_command("migrate", verbosity=0, skip_checks=True)


def write_first_tokens() -> None:
    """Leave a user's and an agent's token in the home, so that one person on one machine types none."""
    from benchmark.accounts import tokens

    with lab_lock("setup"):
        for role, name in (("user", _account()), ("agent", "agent")):
            path = token_file(role)
            if not (path.exists() and tokens.was_issued(path.read_text().strip())):
                write_secret(path, tokens.create(name, role))


def prepare_to_fork() -> None:
    """Do once what each worker would do, and leave them no database connection to share."""
    store().check()
    with using_database():
        write_first_tokens()
    _mark_publicity()
    resolve("/healthz")
    connections.close_all()


def start_serving() -> None:
    """Called once in each process that serves requests."""
    from benchmark.operations import periodic

    _mark_publicity()
    drafts.remove_abandoned()
    try:
        write_first_tokens()
        _share_secret_key()
        if connection.vendor == "postgresql":
            connection.start_pooling()  # type: ignore[attr-defined]
        periodic.start()
    except DatabaseError as error:
        logger.error(
            "The database is not ready (%s). Run `python manage.py migrate`, then start again.",
            error,
        )
        raise
    finally:
        connections.close_all()


def _share_secret_key() -> None:
    """So that a sign-in on one node holds on the others."""
    from benchmark.models import SigningKey

    if not settings.AILAB_SECRET_KEY:
        settings.SECRET_KEY = SigningKey.objects.get_or_create(
            pk=1, defaults={"key": settings.SECRET_KEY}
        )[0].key


def _mark_publicity() -> None:
    if settings.AILAB_PUBLIC_URL or not settings.AILAB_BOUND_TO_LOOPBACK:
        public_marker().write_text(settings.AILAB_PUBLIC_URL)
    else:
        public_marker().unlink(missing_ok=True)


def _account() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return "user"
