import pytest
from django.contrib.auth.models import User

from benchmark.accounts import tokens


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
