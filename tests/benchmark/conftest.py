import pytest

from tests.rig.api import Api


@pytest.fixture
def api(db, client):
    return Api(client)


@pytest.fixture
def own_storage(settings, tmp_path):
    """An empty folder, as the server's storage."""
    folder = tmp_path / "files"
    storage = {"BACKEND": "benchmark.storage.folder.Folder", "OPTIONS": {"location": folder}}
    settings.STORAGES = settings.STORAGES | {"default": storage}
    return folder
