import sqlite3
from contextlib import closing
from importlib.util import find_spec

import pytest
import requests

from ailab.server import openid as openid_settings
from benchmark.core.errors import UserError
from tests.rig import openid
from tests.rig.lab import Lab, free_port
from tests.rig.needs import need

SETTINGS = {
    "AILAB_OIDC_CLIENT_ID": openid.CLIENT_ID,
    "AILAB_OIDC_CLIENT_SECRET": openid.CLIENT_SECRET,
    "AILAB_OIDC_ALLOW": "@Example.com, group:ml",
}


@pytest.fixture(autouse=True, scope="module")
def authlib():
    need(find_spec("authlib"), "the extra oidc is not installed")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("openid")
    with (
        Lab(folder / "lab", **SETTINGS) as lab,
        openid.provider(folder, f"{lab.url}/sign-in/openid/callback") as issuer,
    ):
        lab.start_server(AILAB_OIDC_ISSUER=issuer, AILAB_PUBLIC_URL=lab.url)
        yield lab


def log_in_at_provider(page, person):
    page.fill("[name=username]", person)
    page.fill("[name=password]", openid.PASSWORD)
    page.get_by_role("button", name="Log in").click()
    page.locator(".masthead").wait_for()


def sign_in(page, site, person, path="/benchmark/queue"):
    page.context.clear_cookies()
    page.goto(site.url + path)
    page.get_by_role("link", name="Sign in with localhost").click()
    page.get_by_role("button", name="Log in").wait_for()
    log_in_at_provider(page, person)


def signed_in_as(page):
    return page.locator(".account .name").all_inner_texts()


def refusal(page):
    page.faults.clear()
    assert signed_in_as(page) == []
    return page.get_by_role("alert").inner_text()


@pytest.mark.parametrize("person", ["ada", "grace"])
def test_an_allowed_person_gets_one_account_and_the_page_that_they_asked_for(site, page, person):
    for _ in range(2):
        sign_in(page, site, person, "/benchmark/devices?q=pixel")
        assert page.url == f"{site.url}/benchmark/devices?q=pixel"
        assert signed_in_as(page) == [person]
    assert page.get_by_role("link", name="Admin").count() == 0


@pytest.mark.parametrize("person", ["stranger", "unverified"])
def test_others_whom_the_provider_knows_are_refused(site, page, person):
    sign_in(page, site, person)
    assert "is not among those who may use this lab" in refusal(page)


def test_a_name_does_not_lead_to_the_account_that_has_it(site, page):
    site.ailab("user", "create", "keeper", "--admin", input="a long password\n")
    sign_in(page, site, "keeper")
    assert signed_in_as(page) == ["keeper-2"]

    with closing(sqlite3.connect(site.home / "ailab.sqlite3")) as database, database:
        database.execute("UPDATE auth_user SET is_active = 0 WHERE username = 'keeper-2'")
    sign_in(page, site, "keeper")
    assert "keeper-2 is inactive" in refusal(page)


def test_a_member_links_the_account_that_they_have(site, page):
    site.ailab("user", "create", "member", input="a long password\n")
    page.goto(f"{site.url}/benchmark/account")
    page.get_by_label("Name").fill("member")
    page.get_by_label("Password").fill("a long password")
    page.get_by_role("button", name="Sign in").click()
    page.get_by_role("link", name="Link this account").click()
    log_in_at_provider(page, "linker")
    assert "You can sign in with localhost" in page.inner_text("main")

    sign_in(page, site, "linker")
    assert signed_in_as(page) == ["member"]


def test_a_sign_in_leads_to_no_other_site(site, page):
    page.goto(f"{site.url}/sign-in/openid?next=//localhost:1/")
    log_in_at_provider(page, "ada")
    assert page.url == f"{site.url}/benchmark/visualize"


@pytest.mark.parametrize("query", ["code=c&state=s", "error=access_denied", ""])
def test_an_answer_that_this_browser_did_not_ask_for_is_refused(site, query):
    answer = requests.get(f"{site.url}/sign-in/openid/callback?{query}", timeout=30)
    assert answer.status_code == 400
    assert "The sign-in with localhost failed" in answer.text


def test_a_provider_that_is_away_is_named(own_lab):
    own_lab.start_server(AILAB_OIDC_ISSUER=f"http://localhost:{free_port()}", **SETTINGS)
    answer = requests.get(f"{own_lab.url}/sign-in/openid", timeout=30)
    assert answer.status_code == 502
    assert "localhost does not answer" in answer.text


def test_a_lab_with_no_provider_offers_none(db, client):
    assert "Sign in with" not in client.get("/sign-in").text
    assert client.get("/sign-in/openid").status_code == 404


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("AILAB_OIDC_ALLOW", "", "needs AILAB_OIDC_ALLOW"),
        ("AILAB_OIDC_ALLOW", "example.com", 'has "example.com"'),
        ("AILAB_OIDC_CLIENT_SECRET", "", "needs AILAB_OIDC_CLIENT_SECRET"),
        ("AILAB_OIDC_ISSUER", "http://login.example.com", "Write it like https://"),
        ("AILAB_OIDC_ISSUER", "login.example.com", "Write it like https://"),
        ("AILAB_OIDC_ISSUER", "https://[::1", "Write it like https://"),
    ],
)
def test_a_wrong_setting_is_named(monkeypatch, name, value, message):
    given = SETTINGS | {"AILAB_OIDC_ISSUER": "https://login.example.com", name: value}
    for variable, text in given.items():
        monkeypatch.setenv(variable, text)
    with pytest.raises(UserError, match=message):
        openid_settings.provider()
