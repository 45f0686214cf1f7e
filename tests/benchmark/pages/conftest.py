import pytest
from django.test import Client

from tests.rig.browser import chromium, page  # noqa: F401


@pytest.fixture
def reader(db):
    """Django's test client as a browser on the server's own machine, to which reading is open."""
    return Client(headers={"Host": "127.0.0.1"})
