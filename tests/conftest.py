import gc
import os
import signal
from pathlib import Path

import hypothesis
import pytest

hypothesis.settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=60
)
hypothesis.settings.load_profile("seeded")
# A shell's background jobs ignore Ctrl-C, and the commands that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
# No test may download from the makers' repositories. Those that need one start their own.
os.environ["AILAB_MAVEN_CENTRAL"] = os.environ["AILAB_GOOGLE_MAVEN"] = "no-repository-in-tests"
os.environ["AILAB_LLAMA_RELEASES"] = "no-repository-in-tests"
# Nor may ONNX Runtime's Python package report to its makers.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

SERVICE_FIXTURES = {"lab", "own_lab", "postgres", "s3", "web", "site"}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """`make test-quick` leaves out the tests with this mark."""
    for item in items:
        if SERVICE_FIXTURES.intersection(item.fixturenames):
            item.add_marker("service")


def pytest_collection_finish():
    """Else a tenth of the tests' time goes to searching the imported modules for garbage."""
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture(scope="session")
def samples():
    """A folder of other projects' logs, specs and traffic, which this repository does not hold."""
    folder = os.environ.get("AILAB_SAMPLES")
    if not folder:
        pytest.skip("AILAB_SAMPLES names no folder of public samples")
    return Path(folder)


@pytest.fixture(scope="session")
def lab(tmp_path_factory):
    """A server and one host agent. Tests share them, so none may stop them or expect no jobs."""
    from tests.rig.lab import Lab

    with Lab(tmp_path_factory.mktemp("lab")) as lab:
        lab.start_server()
        lab.start_agent()
        yield lab


@pytest.fixture(scope="session")
def postgres():
    from tests.rig.postgres import Postgres

    with Postgres() as postgres:
        yield postgres


@pytest.fixture(scope="session")
def s3():
    from tests.rig.s3 import S3

    with S3() as s3:
        yield s3


@pytest.fixture
def own_lab(tmp_path):
    """A lab in which nothing has been started."""
    from tests.rig.lab import Lab

    with Lab(tmp_path / "lab") as lab:
        yield lab
