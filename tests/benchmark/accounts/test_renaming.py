import json

import pytest
from django.apps import apps
from django.contrib.auth.models import User
from django.test import Client

from benchmark.accounts import renaming, tokens
from benchmark.models import Alert, Batch, Job, Token
from tests.rig.api import latency


@pytest.fixture
def rename(admin_client):
    """Renames the account "user" on the admin's form."""
    account = User.objects.create_user("user")

    def rename(name):
        form = {"username": name, "is_active": "on"}
        form |= {"date_joined_0": "2026-01-01", "date_joined_1": "00:00"}
        return admin_client.post(f"/admin/auth/user/{account.pk}/change/", form)

    return rename


def test_a_renamed_account_keeps_its_jobs_results_and_tokens(api, rename):
    api.report()
    first, second = api.new_job(), api.new_job(user_identifier="s2")
    api.store(latency(1))
    api.store(latency(2), who="user-2")
    Alert.objects.create(kind="silent", title="Silent", acknowledged_by="user")
    laptop = tokens.create("laptop", "user", User.objects.get(username="user"))

    assert rename("ada").status_code == 302
    assert not renaming.has_work("user")
    assert sorted(Batch.objects.values_list("user", flat=True)) == ["ada", "user-2"]
    assert tokens.find(laptop).user == api.get("whoami")["name"] == "ada"
    api.post(f"jobs/{first}/cancel")
    browser = Client()
    browser.force_login(User.objects.get(username="ada"))
    browser.post(f"/benchmark/jobs/{second}/cancel")
    assert set(Job.objects.values_list("status", "user")) == {("KILLED", "ada")}


def fai_peps_row(**names):
    row = {"normal": {"type": "NET", "metric": "latency", **names}, "normvector": {"values": [2]}}
    return {"logs": json.dumps([{"message": json.dumps(row)}])}


BODIES = {
    "a batch": {"results": [latency(1)]},
    "a batch with a key": {"results": [latency(1)], "key": "monday"},
    "FAI-PEP's row": fai_peps_row(),
    "one that names its sender": fai_peps_row(user="user"),
    "one that names another": fai_peps_row(user="grace"),
}


@pytest.mark.parametrize("body", BODIES.values(), ids=BODIES)
def test_what_is_sent_again_after_a_renaming_is_stored_once(api, rename, body):
    first = api.post("/benchmark/store-result", body)
    for name in ("ada", "lovelace", "user"):
        rename(name)
        assert api.post("/benchmark/store-result", body) == first | {"duplicate": True}
    assert Batch.objects.count() == 1


@pytest.mark.parametrize("body", BODIES.values(), ids=BODIES)
def test_the_next_holder_of_a_name_loses_nothing_to_the_last(api, rename, body):
    api.post("/benchmark/store-result", body)
    rename("ada")
    api.get("whoami", who="user-2")
    Token.objects.filter(user="user-2").update(user="user")
    assert not api.post("/benchmark/store-result", body, who="user-2")["duplicate"]
    assert Batch.objects.count() == 2


def test_a_name_that_has_other_work_is_refused(api, rename):
    api.store(latency(1))
    api.store(latency(2), who="user-2")
    assert "work of another user called user-2" in rename("user-2").text
    assert rename("user").status_code == 302
    assert sorted(Batch.objects.values_list("user", flat=True)) == ["user", "user-2"]


def test_every_column_that_holds_a_users_name_is_renamed():
    columns = set()
    for model in apps.get_app_config("benchmark").get_models():
        for field in model._meta.fields:
            if not field.is_relation and (field.name == "user" or field.name.endswith("_by")):
                columns.add((model, field.name))
    assert columns == set(renaming.NAME_COLUMNS)
