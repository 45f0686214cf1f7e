"""Gets a server's home ready: its database, its first tokens, and the mark that it is public.

Modules that import models are imported inside the functions, since they need Django to be set up,
and commands import this module to set it up.
"""

import gc
import getpass
import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module

import django
from django.conf import settings
from django.core.management import call_command
from django.db import DatabaseError, connection, connections

from ailab.home import public_marker, token_file, write_secret
from benchmark.core.errors import LabError
from benchmark.db.locks import lab_lock
from benchmark.storage import store, temp_files

logger = logging.getLogger(__name__)

# A large body makes a million objects and no garbage. With Python's default of 700, the search for
# garbage among them is a fifth of the request's time, in pauses that hold up every other thread.
_OBJECTS_PER_COLLECTION = 100_000
# A request gives up the interpreter at each query, and waits this long to get it back from one that
# computes. At Python's default of 5 ms, a claim beside a large import takes ten times as long.
_SWITCH_SECONDS = 0.0005


@contextmanager
def using_database() -> Iterator[None]:
    """Set Django up, and turn a failure of the database into one line."""
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "ailab.settings")
    django.setup()
    try:
        yield
    except DatabaseError as error:
        first_line = str(error).partition("\n")[0]
        cause = " ".join(first_line.split()).rstrip(".")
        if connection.vendor == "postgresql":
            where = "DATABASE_URL and its server"
        else:
            where = connection.settings_dict["NAME"]
        raise LabError(f"The database cannot be used: {cause}. Check {where}.") from None


def open_database() -> None:
    """Create or migrate the database. If nodes start together, one does and the others wait."""
    with using_database(), lab_lock("setup"):
        call_command("migrate", verbosity=0, skip_checks=True)


def write_first_tokens() -> None:
    """Leave a user's and an agent's token in the home, where commands on this machine find them."""
    from benchmark.accounts import tokens

    with lab_lock("setup"):
        for role, name in (("user", _login_name()), ("agent", "agent")):
            path = token_file(role)
            # A revoked token is not replaced, but one that this database never issued is.
            if path.exists() and tokens.was_issued(path.read_text().strip()):
                continue
            write_secret(path, tokens.create(name, role))


def prepare_to_fork() -> None:
    """Do once what each worker would do, and leave them no database connection to share."""
    store().check()
    with using_database():
        write_first_tokens()
    _update_public_marker()
    # This imports every view, so that the workers share them.
    import_module(settings.ROOT_URLCONF)
    connections.close_all()


def start_serving() -> None:
    """Called once in each process that serves requests."""
    from benchmark.operations import periodic

    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    sys.setswitchinterval(_SWITCH_SECONDS)
    _update_public_marker()
    temp_files.remove_abandoned()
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

    if settings.AILAB_SECRET_KEY:
        return
    shared, _ = SigningKey.objects.get_or_create(pk=1, defaults={"key": settings.SECRET_KEY})
    settings.SECRET_KEY = shared.key


def _update_public_marker() -> None:
    if settings.AILAB_PUBLIC_URL or not settings.AILAB_BOUND_TO_LOOPBACK:
        public_marker().write_text(settings.AILAB_PUBLIC_URL)
    else:
        public_marker().unlink(missing_ok=True)


def _login_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return "user"
