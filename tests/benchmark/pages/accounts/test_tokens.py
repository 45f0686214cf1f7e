import re

import pytest

from benchmark.accounts import tokens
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
