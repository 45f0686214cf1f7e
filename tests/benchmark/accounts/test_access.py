import base64
import io

import pytest
from django.core.management import call_command

from benchmark.accounts import tokens
from benchmark.models import Token
from tests.rig.api import latency

LOCAL = {"HTTP_HOST": "127.0.0.1:8000", "who": None}


@pytest.mark.parametrize("host", ["127.0.0.1:8000", "localhost", "[::1]:8000"])
def test_a_private_lab_is_read_with_no_token(api, host):
    api.get("results", who=None, HTTP_HOST=host)


@pytest.mark.parametrize(
    "sign",
    [
        {"HTTP_HOST": "lab.example.com"},
        {"HTTP_HOST": "localhost.example.com"},
        {"REMOTE_ADDR": "192.0.2.7"},
        {"HTTP_X_FORWARDED_FOR": "127.0.0.1"},
        {"HTTP_X_FORWARDED_HOST": "localhost"},
        {"HTTP_FORWARDED": "for=127.0.0.1"},
    ],
)
def test_a_request_that_may_come_from_elsewhere_needs_a_token(api, sign):
    api.get("results", status=401, **LOCAL | sign)
    api.get("results", **LOCAL | sign | {"who": "user"})


@pytest.mark.parametrize(
    ("name", "value"), [("AILAB_PUBLIC_URL", "http://lab"), ("AILAB_BOUND_TO_LOOPBACK", False)]
)
def test_a_public_lab_needs_a_sign_in_unless_it_is_opened(
    api, settings, django_user_model, name, value
):
    setattr(settings, name, value)
    api.get("results", status=401, **LOCAL)
    api.get("/healthz", **LOCAL)
    settings.AILAB_OPEN_READING = True
    api.get("results", **LOCAL)
    settings.AILAB_OPEN_READING = False
    api.client.force_login(django_user_model.objects.create_user("reader"))
    api.get("results", **LOCAL)


def test_a_write_needs_a_token_on_loopback_and_when_signed_in(api, admin_user, settings):
    settings.AILAB_OPEN_READING = True
    api.client.force_login(admin_user)
    assert (
        "AILAB_TOKEN"
        in api.post("/benchmark/store-result", {"results": [latency(1)]}, status=401, **LOCAL)[
            "error"
        ]
    )


def test_a_token_may_be_the_password_of_http_basic(api):
    basic = base64.b64encode(f"anyone:{api.token('user')}".encode()).decode()
    assert api.get("whoami", who=None, HTTP_AUTHORIZATION=f"Basic {basic}")["name"] == "user"
    api.get("whoami", who=None, HTTP_AUTHORIZATION="Basic ???", status=401)


def test_tokens_are_stored_hashed_and_can_be_revoked(api):
    secret = api.token("user")
    assert secret[6:] not in str(list(Token.objects.values()))
    tokens.revoke(Token.objects.all())
    assert "revoked" in api.get("whoami", status=401)["error"]


def test_a_closed_accounts_tokens_stop_working(db, django_user_model):
    owner = django_user_model.objects.create_user("owner")
    secret = tokens.create("laptop", "user", owner)
    assert tokens.find(secret).user == "owner"
    django_user_model.objects.update(is_active=False)
    assert tokens.find(secret) is None


def test_a_deleted_accounts_tokens_go_with_it(admin_client, django_user_model):
    owner = django_user_model.objects.create_user("owner")
    secret = tokens.create("laptop", "user", owner)
    assert (
        admin_client.post(f"/admin/auth/user/{owner.pk}/delete/", {"post": "yes"}).status_code
        == 302
    )
    assert not tokens.was_issued(secret)


def test_an_admin_token_lasts_only_while_its_owner_is_an_admin(db, django_user_model):
    owner = django_user_model.objects.create_user("owner", is_staff=True)
    secrets = {role: tokens.create(role, role, owner) for role in ("admin", "user")}
    assert all(map(tokens.find, secrets.values()))
    django_user_model.objects.update(is_staff=False)
    assert [role for role, secret in secrets.items() if tokens.find(secret)] == ["user"]


@pytest.mark.parametrize("path", ["/benchmark/", "/sign-in"])
def test_a_strangers_large_file_is_not_spooled_to_disk(client, db, path):
    answer = client.post(path, {"action": "add", "file": io.BytesIO(bytes(2**22))})
    assert not answer.wsgi_request.FILES


def test_every_admin_list_and_record_opens(api, admin_client):
    from django.contrib import admin

    api.report()
    api.new_job()
    api.upload(b"x")
    api.store(latency(1), attempt=api.take(), who="agent")
    for model in admin.site._registry:
        path = f"/admin/{model._meta.app_label}/{model._meta.model_name}/"
        assert admin_client.get(path).status_code == 200
        if row := model.objects.first():
            assert admin_client.get(f"{path}{row.pk}/change/").status_code == 200


def test_the_openapi_schema_is_valid_and_served(api):
    call_command("spectacular", "--validate", "--fail-on-warn", stdout=io.StringIO())
    assert {"/api/v1/results", "/benchmark/store-result"} <= api.get("schema")["paths"].keys()


def test_the_migrations_match_the_models(db):
    call_command("makemigrations", "--check", "--dry-run", stdout=io.StringIO())
