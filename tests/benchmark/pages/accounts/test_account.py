import pytest
from django.contrib.auth.models import User
from django.test import Client

from benchmark.accounts import sign_ins

OLD, NEW = "the old phrase", "a newer phrase"


@pytest.fixture
def browser(db, settings):
    """Signs ada in on another browser."""
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
    ada = User.objects.create_user("ada", password=OLD)

    def browser():
        client = Client(headers={"Host": "127.0.0.1"})
        client.force_login(ada)
        return client

    return browser


def change(client, old=OLD, new=NEW, again=NEW):
    form = {"old_password": old, "new_password1": new, "new_password2": again}
    form["back"] = "/benchmark/account"
    return client.post("/benchmark/account/password", form, follow=True).text


def test_every_page_names_who_is_signed_in(browser, read):
    assert "ada Tokens Sign out" in read("queue", client=browser())
    assert "signed in as ada, a member" in read("account", client=browser())
    assert "You are not signed in" in read("account")


def test_a_member_changes_her_password_and_only_that_browser_stays_signed_in(browser, read):
    here, elsewhere = browser(), browser()
    assert "Your password is changed" in change(here)
    assert User.objects.get().check_password(NEW)
    assert "signed in as ada" in read("account", client=here)
    assert "You are not signed in" in read("account", client=elsewhere)


@pytest.mark.parametrize(
    ("typed", "fault"),
    [
        ({"old": "a guess"}, "That is not your present password."),
        ({"again": "another phrase"}, "didn’t match"),
        ({"new": "password", "again": "password"}, "too common"),
    ],
)
def test_a_fault_is_named_and_changes_nothing(browser, typed, fault):
    assert fault in change(browser(), **typed)
    assert User.objects.get().check_password(OLD)


def test_guesses_at_the_present_password_are_limited(browser):
    client = browser()
    for _ in range(sign_ins.PER_ACCOUNT_AT_ADDRESS):
        change(client, old="a guess")
    assert "Too many sign-ins have failed" in change(client)
    assert User.objects.get().check_password(OLD)
