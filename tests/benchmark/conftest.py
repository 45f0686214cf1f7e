import pytest

from tests.rig.api import Api


@pytest.fixture
def api(db, client):
    return Api(client)
