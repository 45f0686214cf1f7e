"""`ailab user`. It works on the database itself, so it runs where the server does."""

import sys
from itertools import chain

import click

from ailab.cli.display.output import say
from ailab.server.preparation import open_database
from benchmark.core.errors import UserError


@click.group()
def user() -> None:
    """Create accounts that sign in to the pages. Run this where the server runs, with its
    AILAB_HOME.
    """


@user.command("create")
@click.argument("name")
@click.option(
    "--admin", is_flag=True, help="May also use /admin/, change anyone's runs and take devices out."
)
def create_user(name: str, admin: bool) -> None:
    """Create an account. The password is asked for, or read from a pipe."""
    open_database()
    # Django's models can be imported only once it is set up.
    from django.contrib.auth.forms import UserCreationForm

    from benchmark.accounts import renaming

    password = _read_password()
    fields = {"username": name, "password1": password, "password2": password}
    form = UserCreationForm(fields)  # type: ignore[var-annotated]
    if not form.is_valid():
        faults = chain.from_iterable(form.errors.values())
        raise UserError(" ".join(str(fault) for fault in faults))
    form.instance.is_staff = form.instance.is_superuser = admin
    had_work = renaming.has_work(name)
    form.save()
    if had_work:
        say(f"Note: The lab has tokens or runs under the name {name}. They are this account's.")
    say(f"{name} can now sign in.")


def _read_password() -> str:
    password: str
    if sys.stdin.isatty():
        password = click.prompt("Password", hide_input=True, confirmation_prompt=True, err=True)
    else:
        password = sys.stdin.readline().rstrip("\r\n")
    if not password:
        raise UserError("No password was given. Type it when asked, or pipe it in.")
    return password
