import pytest

from tests.rig.api import Api
from tests.rig.postgres import Postgres
from tests.rig.s3 import S3, WEED


@pytest.fixture(autouse=True)
def own_storage(settings, tmp_path, monkeypatch):
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    folder = {
        "BACKEND": "benchmark.storage.folder.Folder",
        "OPTIONS": {"location": tmp_path / "files"},
    }
    settings.STORAGES = settings.STORAGES | {"default": folder}
    return tmp_path / "files"


@pytest.fixture
def api(db, client):
    return Api(client)


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as postgres:
        yield postgres


@pytest.fixture(scope="session")
def s3():
    with S3() as s3:
        yield s3


@pytest.fixture(scope="session", autouse=True)
def s3_started_early(request):
    """So that its slow first seconds pass while other tests run."""
    if WEED.exists():
        request.getfixturevalue("s3")
