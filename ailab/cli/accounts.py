"""`ailab token` and `ailab user`. Both work on the database itself, so they run where the server does."""

import os
import sys

import click

from ailab.cli.display.output import counted, json_option, say, show, show_json, show_table
from ailab.home import home, token_file
from ailab.server.preparation import open_database
from benchmark.core.errors import UserError


@click.group()
def token() -> None:
    """Create, list and revoke tokens. Run this where the server runs, with its AILAB_HOME."""


@token.command("create")
@click.argument("name")
@click.option(
    "--role",
    type=click.Choice(["user", "agent", "admin"]),
    default="user",
    help="A user submits, an agent runs jobs, and an admin does both. Default: user.",
)
@json_option
def create_token(name: str, role: str, as_json: bool) -> None:
    """Print a new token. NAME is shown beside the jobs that it submits."""
    open_database()
    from benchmark.accounts import tokens

    secret = tokens.create(name, role)
    if not (token_file("user").exists() or os.environ.get("DATABASE_URL")):
        say(f"Note: No server has run on {home()} yet. Only one that does will know this token.")
    if as_json:
        show_json({"name": name, "role": role, "token": secret})
    else:
        show(secret)


@token.command("list")
@json_option
def list_tokens(as_json: bool) -> None:
    """List the tokens that are valid."""
    open_database()
    from benchmark.models import Token

    valid = Token.objects.filter(revoked_at=None).order_by("pk")
    if as_json:
        show_json({"tokens": list(valid.values("name", "role", "user", "created_at"))})
    else:
        show_table(
            ["Name", "Role", "User", "Created"],
            ([t.name, t.role, t.user, f"{t.created_at:%F}"] for t in valid),
        )


@token.command("revoke")
@click.argument("name")
def revoke_token(name: str) -> None:
    """Revoke every token called NAME, at once."""
    open_database()
    from benchmark.accounts import tokens
    from benchmark.models import Token

    if not (count := tokens.revoke(Token.objects.filter(name=name))):
        raise UserError(f'No valid token is called "{name}". `ailab token list` shows them.')
    say(f"Revoked {counted(count, 'token')}.")


@click.group()
def user() -> None:
    """Create accounts that sign in to the pages. Run this where the server runs, with its AILAB_HOME."""


@user.command("create")
@click.argument("name")
@click.option(
    "--admin", is_flag=True, help="May also use /admin/, cancel anyone's jobs and take devices out."
)
def create_user(name: str, admin: bool) -> None:
    """Create an account. The password is asked for, or read from a pipe."""
    open_database()
    from django.contrib.auth.forms import UserCreationForm

    if sys.stdin.isatty():
        password = click.prompt("Password", hide_input=True, confirmation_prompt=True, err=True)
    else:
        password = sys.stdin.readline().rstrip("\r\n")
    if not password:
        raise UserError("No password was given. Type it when asked, or pipe it in.")
    form = UserCreationForm({"username": name, "password1": password, "password2": password})  # type: ignore[var-annotated]
    if not form.is_valid():
        raise UserError(
            " ".join(str(message) for messages in form.errors.values() for message in messages)
        )
    form.instance.is_staff = form.instance.is_superuser = admin
    form.save()
    say(f"{name} can now sign in.")
