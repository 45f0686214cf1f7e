import pytest

from tests.rig.s3 import WEED


@pytest.fixture(autouse=True)
def always_own_storage(own_storage):
    """Backups and retention work on all stored files, so no test may see those of another."""


@pytest.fixture(scope="session", autouse=True)
def s3_started_early(request):
    """So that its slow first seconds pass while other tests run."""
    if WEED.exists():
        request.getfixturevalue("s3")
