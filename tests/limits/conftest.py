from contextlib import ExitStack

import pytest

from tests.rig.lab import Lab
from tests.rig.postgres import Postgres


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def lab(request, tmp_path_factory):
    """A real server on each database, with no agent."""
    with ExitStack() as stack:
        env = {}
        if request.param == "postgresql":
            env["DATABASE_URL"] = stack.enter_context(Postgres()).database()
        lab = stack.enter_context(Lab(tmp_path_factory.mktemp(request.param), **env))
        lab.start_server("--workers", "1")
        yield lab
