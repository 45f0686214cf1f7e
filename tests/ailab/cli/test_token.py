from datetime import timedelta

import pytest
from django.contrib.auth.models import User

from benchmark.accounts import tokens
from benchmark.models import Token


@pytest.fixture
def laptops(db, monkeypatch):
    """The secrets of two people's tokens, which are both called "laptop"."""
    # The test's database is open already.
    monkeypatch.setattr("ailab.cli.token.open_database", lambda: None)
    owners = [User.objects.create_user(name) for name in ("ada", "eve")]
    return [tokens.create("laptop", "user", owner) for owner in owners]


def test_a_name_that_two_people_use_revokes_only_the_token_of_the_one_named(ailab, laptops):
    adas, eves = laptops
    for whose in ([], ["--user", "bob"]):
        refused = ailab("token", "revoke", "laptop", *whose, status=2)
        assert "belong to ada, eve. Say whose with --user." in refused.err
    assert tokens.find(adas)

    revoked = ailab("token", "revoke", "laptop", "--user", "ada")
    assert revoked.err == "Revoked 1 token of ada.\n"
    assert not tokens.find(adas)
    assert tokens.find(eves)

    ailab("token", "revoke", "laptop")
    assert not tokens.find(eves)
    assert "No valid token" in ailab("token", "revoke", "laptop", status=2).err


def test_a_prefix_revokes_one_token_which_the_whole_list_then_marks(ailab, laptops):
    adas, eves = laptops
    ailab("token", "revoke", adas[:12])
    assert adas[:12] not in ailab("token", "list").out
    listed = ailab("token", "list", "--all", "--json").json["tokens"]
    states = {token["prefix"]: token["state"] for token in listed}
    assert states == {adas[:12]: "revoked", eves[:12]: "valid"}

    Token.objects.update(prefix="")
    ailab("token", "revoke", "", status=2)
    assert tokens.find(eves)


def test_a_token_can_be_made_to_expire(ailab, laptops):
    for time in ("0d", "90", "1e30d", "soon"):
        ailab("token", "create", "ci", "--expires", time, status=2)
    ailab("token", "create", "ci", "--expires", "90d")
    token = Token.objects.get(name="ci")
    assert token.expires_at - token.created_at == timedelta(days=90)
    assert f"{token.expires_at:%F}" in ailab("token", "list").out
