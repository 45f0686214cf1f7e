"""A person who was signed in to the first release is still signed in after the upgrade."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
import requests
from django.contrib.auth.models import User
from django.contrib.sessions.backends.db import SessionStore
from django.test import override_settings

from tests.stored.reading import unpack

V1 = Path(__file__).with_name("v1")
KEY_IN_DATABASE = "the key that the first node put in the database"
KEY_IN_ENVIRONMENT = "the key that the operator set"


def store_session(database, cookie, signing_key):
    """Add the row that the first release wrote when the stored lab's one account signed in."""
    account, password = database.execute("SELECT id, password FROM auth_user").fetchone()
    with override_settings(SECRET_KEY=signing_key):
        fields = {
            "_auth_user_id": str(account),
            "_auth_user_backend": "benchmark.sign_ins.LimitedBackend",
            "_auth_user_hash": User(password=password).get_session_auth_hash(),
        }
        signed = SessionStore().encode(fields)
    database.execute(
        "INSERT INTO django_session VALUES (?, ?, '2100-01-01 00:00:00')", [cookie, signed]
    )


def is_signed_in(lab, cookie):
    answer = requests.get(
        f"{lab.url}/admin/", cookies={"sessionid": cookie}, allow_redirects=False, timeout=60
    )
    assert answer.status_code in (200, 302)
    return answer.status_code == 200


@pytest.mark.parametrize(
    ("environment", "signed_in"),
    [({}, ["by-database"]), ({"AILAB_SECRET_KEY": KEY_IN_ENVIRONMENT}, ["by-environment"])],
)
def test_the_sessions_that_were_valid_stay_valid_and_no_others(own_lab, environment, signed_in):
    keys = {
        "by-database": KEY_IN_DATABASE,
        "by-environment": KEY_IN_ENVIRONMENT,
        "by-another-lab": "the key of another lab",
    }
    unpack(V1, own_lab.home)
    with closing(sqlite3.connect(own_lab.home / "ailab.sqlite3", isolation_level=None)) as database:
        database.execute("INSERT INTO benchmark_signingkey VALUES (1, ?)", [KEY_IN_DATABASE])
        for cookie, key in keys.items():
            store_session(database, cookie, key)

    own_lab.start_server("--workers", 1, **environment)

    assert [cookie for cookie in keys if is_signed_in(own_lab, cookie)] == signed_in
