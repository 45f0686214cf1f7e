from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from ipaddress import ip_network

import pytest
from django.contrib.auth.models import User
from django.db import connection
from django.db.models import F
from django.test import Client

from benchmark.accounts import sign_ins
from benchmark.models import SignInFailure

RIGHT = "correct horse"


@pytest.fixture
def ada(db):
    return User.objects.create_superuser("ada", password=RIGHT)


def sign_in(password, name="ada", address="192.0.2.1", path="/sign-in", **headers):
    answer = Client().post(
        path, {"username": name, "password": password}, REMOTE_ADDR=address, **headers
    )
    if answer.status_code == 302:
        return "in"
    return "refused" if "Too many sign-ins have failed" in answer.text else "wrong"


@pytest.mark.parametrize("path", ["/sign-in", "/admin/login/"])
def test_five_failures_shut_both_doors_for_a_while(ada, path):
    assert [sign_in("guess", path=path) for _ in range(6)] == ["wrong"] * 5 + ["refused"]
    assert sign_in(RIGHT) == sign_in(RIGHT, path="/admin/login/") == "refused"
    assert sign_in(RIGHT, address="192.0.2.2") == "in"
    SignInFailure.objects.update(time=F("time") - timedelta(minutes=15))
    assert sign_in(RIGHT) == "in"


def test_a_success_forgives_its_own_failures_only(ada):
    sign_in("guess", name="bob")
    for _ in range(3):
        assert [sign_in("typo") for _ in range(4)] + [sign_in(RIGHT)] == ["wrong"] * 4 + ["in"]
    assert SignInFailure.objects.count() == 1


def test_guesses_are_limited_by_account_and_by_address_too(ada, monkeypatch):
    monkeypatch.setattr(sign_ins, "PER_ACCOUNT", 2)
    monkeypatch.setattr(sign_ins, "PER_ADDRESS", 2)
    assert [sign_in("guess", address=f"192.0.2.{n}") for n in (7, 8, 9)] == [
        "wrong",
        "wrong",
        "refused",
    ]
    assert [sign_in("guess", name=name) for name in "xyz"] == ["wrong", "wrong", "refused"]


@pytest.mark.django_db(transaction=True)
def test_guesses_made_at_once_get_no_extra_tries():
    def guess(number):
        try:
            return sign_in(f"guess {number}")
        finally:
            connection.close()

    with ThreadPoolExecutor(12) as pool:
        answers = list(pool.map(guess, range(12)))
    assert answers.count("wrong") <= 5 and answers.count("refused") >= 7


@pytest.mark.parametrize(
    ("peer", "forwarded", "client"),
    [
        ("192.0.2.1", "198.51.100.1", "192.0.2.1"),
        ("10.0.0.5", "198.51.100.9, 198.51.100.1", "198.51.100.1"),
        ("::ffff:10.0.0.5", "198.51.100.1, 10.0.0.6", "198.51.100.1"),
        ("10.0.0.5", "unknown", "10.0.0.5"),
        ("10.0.0.5", "2001:db8::1:2%" + "x" * 99, "2001:db8::/64"),
        ("", "198.51.100.1", ""),
    ],
)
def test_only_the_labs_proxies_are_believed_about_an_address(rf, settings, peer, forwarded, client):
    settings.AILAB_PROXIES = [ip_network("10.0.0.0/24")]
    assert (
        sign_ins.client_address(rf.get("/", REMOTE_ADDR=peer, HTTP_X_FORWARDED_FOR=forwarded))
        == client
    )
