import re
from datetime import timedelta

import pytest
from django.utils import timezone

from benchmark.accounts import token_uses, tokens
from benchmark.models import Token


def test_people_make_and_revoke_only_their_own_tokens(account, read):
    ada, eve = account("ada"), account("eve")
    made = ada.post("/benchmark/tokens/new", {"name": "ada's laptop"})
    assert "no-store" in made.headers["Cache-Control"]
    secret = re.search(r"AILAB_TOKEN=([\w-]+)", made.text)[1]
    token = tokens.find(secret)
    assert (token.user, token.role) == ("ada", "user")
    assert secret not in read("tokens", client=ada)
    assert "ada's laptop" not in read("tokens", client=eve)
    assert eve.post(f"/benchmark/tokens/{token.pk}/revoke").status_code == 404
    assert tokens.find(secret)
    ada.post(f"/benchmark/tokens/{token.pk}/revoke")
    assert not tokens.find(secret)


@pytest.mark.parametrize("role", ["agent", "admin"])
def test_only_an_admin_makes_tokens_of_other_roles(account, role):
    form = {"name": "rack", "role": role}
    assert account().post("/benchmark/tokens/new", form).status_code == 403
    account("root", is_staff=True).post("/benchmark/tokens/new", form)
    assert list(Token.objects.values_list("user", "role")) == [("root", role)]


def test_a_reload_makes_no_second_token(account):
    ada, form = account("ada"), {"name": "laptop", "back": "/benchmark/tokens"}
    ada.post("/benchmark/tokens/new", form)
    reloaded = ada.post("/benchmark/tokens/new", form, follow=True)
    assert "You already have a token called &quot;laptop&quot;" in reloaded.text
    ada.post(f"/benchmark/tokens/{Token.objects.get().pk}/revoke")
    for person in (ada, account("eve")):
        assert "AILAB_TOKEN=" in person.post("/benchmark/tokens/new", form).text


def test_the_list_gives_a_tokens_prefix_last_use_and_end(account, read):
    ada = account("ada")
    made = ada.post("/benchmark/tokens/new", {"name": "laptop", "expires": "in 30 days"})
    secret = re.search(r"AILAB_TOKEN=([\w-]+)", made.text)[1]
    token = Token.objects.get()
    assert token.expires_at - token.created_at == timedelta(days=30)
    row = f"laptop {secret[:12]} user just now"
    assert f"{row} never {token.expires_at:%F} Revoke" in read("tokens", client=ada)

    tokens.find(secret)
    token_uses.save()
    assert f"{row} just now {token.expires_at:%F} Revoke" in read("tokens", client=ada)
    Token.objects.update(expires_at=timezone.now())
    assert read("tokens", client=ada).endswith(" expired")
    tokens.revoke(Token.objects.all())
    assert read("tokens", client=ada).endswith(" revoked just now")


def test_an_expiry_that_is_not_offered_makes_no_token(account):
    form = {"name": "laptop", "expires": "soon"}
    answer = account().post("/benchmark/tokens/new", form, follow=True)
    assert "Choose when the token expires" in answer.text
    assert not Token.objects.exists()
