"""`ailab token`. It works on the database itself, so it runs where the server does.

Django's models can be imported only once `open_database` has set it up.
"""

import os

import click

from ailab.cli.display.layout import show_table
from ailab.cli.display.output import counted, say, show, show_json
from ailab.cli.options.reports import json_option
from ailab.home import home, token_file
from ailab.server.preparation import open_database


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
        return
    rows = [[row.name, row.role, row.user, f"{row.created_at:%F}"] for row in valid]
    show_table(["Name", "Role", "User", "Created"], rows)


@token.command("revoke")
@click.argument("name")
@click.option("--user", help="Whose token it is, where several people have one called NAME.")
def revoke_token(name: str, user: str | None) -> None:
    """Revoke one person's tokens called NAME, at once."""
    open_database()
    from benchmark.accounts import tokens
    from benchmark.models import Token

    holder = tokens.holder(name, user)
    count = tokens.revoke(Token.objects.filter(name=name, user=holder))
    say(f"Revoked {counted(count, 'token')} of {holder}.")
