"""The page on which people see who they are signed in as, and change their password."""

from itertools import chain

from django.contrib.auth import authenticate, update_session_auth_hash
from django.contrib.auth.forms import PasswordChangeForm
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from benchmark.accounts.access import Actor
from benchmark.core.errors import UserError
from benchmark.pages.accounts.openid import link_key
from benchmark.pages.base.actions import action, redirect_back
from benchmark.pages.base.decorators import page


class _PasswordForm(PasswordChangeForm):
    def __init__(self, request: HttpRequest) -> None:
        assert isinstance(request.user, User)
        super().__init__(request.user, request.POST)
        self._request = request

    def clean_old_password(self) -> str:
        """It is checked as a sign-in is, so that wrong guesses count towards the same limits."""
        password: str = self.cleaned_data["old_password"]
        if not authenticate(self._request, username=self.user.get_username(), password=password):
            raise ValidationError("That is not your present password.")
        return password


@page
def show(request: HttpRequest) -> HttpResponse:
    return render(request, "accounts/account.html", {"link_key": link_key(request)})


@action("account")
def change_password(request: HttpRequest, actor: Actor) -> HttpResponse:
    form = _PasswordForm(request)
    if not form.is_valid():
        faults = " ".join(str(fault) for fault in chain.from_iterable(form.errors.values()))
        raise UserError(f"Your password was not changed. {faults}")
    update_session_auth_hash(request, form.save())
    return redirect_back(request, "Your password is changed, and other browsers are signed out.")
