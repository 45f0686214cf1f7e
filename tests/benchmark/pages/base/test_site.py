import gzip

import pytest
from django.contrib.auth.models import User
from django.test import Client

from benchmark.pages.plots.script import script_path


def test_plotly_comes_from_its_wheel_compressed_and_cached(client):
    plain, packed = (
        client.get(script_path()),
        client.get(script_path(), headers={"Accept-Encoding": "gzip"}),
    )
    assert b"plotly.js v" in plain.content[:100]
    assert gzip.decompress(packed.content) == plain.content
    assert "immutable" in packed.headers["Cache-Control"]


def test_an_unknown_address_gets_a_page_with_navigation(reader):
    response = reader.get("/nowhere")
    assert response.status_code == 404
    assert "There is no page at this address" in response.text
    assert 'href="/benchmark/devices"' in response.text


def test_a_stale_form_is_refused_in_plain_words(db):
    response = Client(enforce_csrf_checks=True).post(
        "/sign-in", {"username": "ada", "password": "right"}
    )
    assert (response.status_code, "load the page again" in response.text) == (403, True)


@pytest.mark.parametrize(
    ("wanted", "reached"), [("/benchmark/queue", "/benchmark/queue"), ("//example.com/", "/")]
)
def test_signing_in_leads_back_but_never_to_another_site(client, db, wanted, reached):
    User.objects.create_user("ada", password="right")
    assert "do not match" in client.post("/sign-in", {"username": "ada", "password": "wrong"}).text
    assert (
        client.post("/sign-in", {"username": "ada", "password": "right", "next": wanted}).url
        == reached
    )
