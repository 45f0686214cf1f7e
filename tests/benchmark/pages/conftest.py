import html
import re

import pytest
from django.contrib.auth.models import User
from django.test import Client
from django.utils.html import strip_tags

from tests.rig.api import Api
from tests.rig.browser import chromium, page  # noqa: F401


@pytest.fixture
def reader(db):
    """Django's test client as a browser on the server's own machine, to which reading is open."""
    return Client(headers={"Host": "127.0.0.1"})


@pytest.fixture
def api(db, client):
    """A lab with one idle device: hash "a", of the kind "box"."""
    api = Api(client)
    api.report()
    return api


@pytest.fixture
def read(reader):
    """The words on a page."""

    def read(path, status=200, client=reader):
        response = client.get(f"/benchmark/{path}")
        assert response.status_code == status, response.text
        assert "script-src 'self'" in response.headers["Content-Security-Policy"]
        assert len(response.content) < 150_000
        return " ".join(
            html.unescape(strip_tags(re.sub("</(td|th|dt|dd)>", " ", response.text))).split()
        )

    return read


@pytest.fixture
def account(db):
    """A browser that is signed in."""

    def account(name="user", is_staff=False, **options):
        client = Client(headers={"Host": "127.0.0.1"}, **options)
        client.force_login(User.objects.create_user(name, is_staff=is_staff))
        return client

    return account
