"""Keeps people signed in, though the authentication backend that their sessions name has moved.

Django ends a session whose backend is not in AUTHENTICATION_BACKENDS. A session is signed, so it
has to be signed again once the name in it has been changed.
"""

from typing import Any

from django.apps.registry import Apps
from django.conf import settings
from django.core import signing
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

OLD_BACKEND = "benchmark.sign_ins.LimitedBackend"
NEW_BACKEND = "benchmark.accounts.sign_ins.LimitedBackend"
BACKEND_FIELD = "_auth_user_backend"
# The salt of Django's database sessions.
SALT = "django.contrib.sessions.SessionStore"


def forwards(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    rename_backend(apps, OLD_BACKEND, NEW_BACKEND)


def backwards(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    rename_backend(apps, NEW_BACKEND, OLD_BACKEND)


def rename_backend(apps: Apps, old: str, new: str) -> None:
    # A server signs with AILAB_SECRET_KEY if that is set, and else with the key in the database.
    # The process that migrates has not loaded the second into its settings.
    stored_keys = apps.get_model("benchmark", "SigningKey").objects.values_list("key", flat=True)
    keys = {settings.SECRET_KEY, *stored_keys}
    for session in apps.get_model("sessions", "Session").objects.all():
        for key in keys:
            rewrite(session, key, old, new)


def rewrite(session: Any, key: str, old: str, new: str) -> None:
    """Only the key that signed a session signs it again, so an invalid one stays invalid."""
    try:
        data = signing.loads(session.session_data, key=key, salt=SALT)
    except signing.BadSignature:
        return
    if data.get(BACKEND_FIELD) != old:
        return
    data[BACKEND_FIELD] = new
    session.session_data = signing.dumps(data, key=key, salt=SALT, compress=True)
    session.save(update_fields=["session_data"])


class Migration(migrations.Migration):
    dependencies = [("benchmark", "0005_periodic_tasks"), ("sessions", "0001_initial")]

    operations = [migrations.RunPython(forwards, backwards)]
