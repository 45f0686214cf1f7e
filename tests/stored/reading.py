"""Opens a stored lab, and asks it what it holds."""

import shutil
import sqlite3
from contextlib import closing

import requests

TOKEN = "the-token-of-a-stored-lab"
AGENT_TOKEN = "the-token-of-its-agent"
PASSWORD = "the password of a stored lab"
_ASKED = [
    "/api/v1/results",
    "/api/v1/results?hidden=only",
    "/api/v1/jobs",
    "/api/v1/run?user_identifier=nightly",
    "/api/v1/trace?user_identifier=model",
]


def unpack(stored, home):
    shutil.copytree(stored / "files", home / "files")
    load_database(stored, home)


def load_database(stored, home):
    with closing(sqlite3.connect(home / "ailab.sqlite3")) as database:
        database.executescript((stored / "ailab.sql").read_text())


def get(lab, path, token=None):
    response = requests.get(
        f"{lab.url}{path}", headers={"Authorization": f"Bearer {token or lab.token()}"}, timeout=60
    )
    assert response.status_code == 200, (path, response.text[:500])
    return response


def answers(lab):
    """By their paths. Why a job waits depends on the time of asking, and is left out."""
    found = {path: get(lab, path).json() for path in _ASKED}
    for job in found["/api/v1/jobs"]["jobs"]:
        del job["waiting"]
        found[path] = get(lab, path := f"/api/v1/jobs/{job['id']}/log").json()
    return found
