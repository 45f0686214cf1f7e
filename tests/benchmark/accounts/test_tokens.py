from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.utils import timezone

from benchmark.accounts import token_uses, tokens
from benchmark.models import Token
from tests.rig.lab import Lab, wait_for

PAST = "2020-02-03T12:00Z"


@pytest.mark.parametrize(
    ("model", "change", "reason"),
    [
        (Token, {"revoked_at": PAST}, 'The token "laptop" was revoked on 2020-02-03.'),
        (Token, {"expires_at": PAST}, 'The token "laptop" expired on 2020-02-03.'),
        (Token, {"digest": ""}, "The token is unknown here."),
        (User, {"is_active": False}, "belongs to ada, whose account is inactive."),
        (User, {"is_staff": False}, "ada is no longer one."),
    ],
)
def test_a_token_that_is_refused_says_why(client, db, model, change, reason):
    ada = User.objects.create_user("ada", is_staff=True)
    secret = tokens.create("laptop", "admin", ada, lifetime=timedelta(hours=1))
    headers = {"Authorization": f"Bearer {secret}"}
    assert client.get("/api/v1/whoami", headers=headers).status_code == 200

    model.objects.update(**change)
    answer = client.get("/api/v1/whoami", headers=headers)
    assert answer.status_code == 401
    assert reason in answer.json()["error"]
    page = client.get("/benchmark/queue", headers=headers)
    assert reason in page.text.replace("&quot;", '"')


def test_a_use_is_saved_at_most_once_a_minute_and_gives_an_old_token_its_prefix(db):
    def use():
        tokens.find(secret)
        token_uses.save()
        return Token.objects.get()

    secret = tokens.create("ci", "user")
    started = timezone.now()
    Token.objects.update(prefix="")
    assert use().prefix == secret[:12]
    Token.objects.update(used_at=started)
    assert use().used_at == started
    Token.objects.update(used_at=started - timedelta(minutes=1))
    assert use().used_at > started


def test_a_running_server_saves_the_uses(tmp_path):
    def used():
        listed = lab.json("token", "list")["tokens"]
        return [token["role"] for token in listed if token["used_at"]]

    with Lab(tmp_path, DATABASE_URL="") as lab:
        lab.start_server()
        assert wait_for(used) == ["user"]
