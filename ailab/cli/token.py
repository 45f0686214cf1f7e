"""`ailab token`. It works on the database itself, so it runs where the server does.

Django's models can be imported only once `open_database` has set it up.
"""

import os
from datetime import datetime, timedelta

import click

from ailab.cli.display.layout import show_table
from ailab.cli.display.output import counted, say, show, show_json
from ailab.cli.options.reports import json_option
from ailab.cli.options.values import parse_duration
from ailab.home import home, token_file
from ailab.server.preparation import open_database

_LONGEST_LIFETIME = timedelta(days=36_500)
_LISTED = ("name", "prefix", "role", "user", "state", "created_at", "used_at", "expires_at")


def _parse_lifetime(
    ctx: click.Context, param: click.Parameter, text: str | None
) -> timedelta | None:
    seconds = parse_duration(ctx, param, text)
    if seconds is None:
        return None
    if not 0 < seconds <= _LONGEST_LIFETIME.total_seconds():
        raise click.BadParameter("give a time above zero and within 100 years, such as 90d.")
    return timedelta(seconds=seconds)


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
@click.option(
    "--expires",
    "lifetime",
    metavar="TIME",
    callback=_parse_lifetime,
    help="How long it works, such as 90d. Default: until it is revoked.",
)
@json_option
def create_token(name: str, role: str, lifetime: timedelta | None, as_json: bool) -> None:
    """Print a new token. NAME is shown beside the jobs that it submits."""
    open_database()
    from benchmark.accounts import tokens

    secret = tokens.create(name, role, lifetime=lifetime)
    if not (token_file("user").exists() or os.environ.get("DATABASE_URL")):
        say(f"Note: No server has run on {home()} yet. Only one that does will know this token.")
    if as_json:
        show_json({"name": name, "role": role, "token": secret})
    else:
        show(secret)


@token.command("list")
@click.option("--all", "shows_all", is_flag=True, help="Add those that are revoked or expired.")
@json_option
def list_tokens(shows_all: bool, as_json: bool) -> None:
    """List the tokens that are valid."""
    open_database()
    from benchmark.accounts import tokens
    from benchmark.models import Token

    chosen = Token.objects.all() if shows_all else tokens.valid()
    listed = chosen.order_by("pk")
    if as_json:
        records = []
        for row in listed:
            records.append({field: getattr(row, field) for field in _LISTED})
        show_json({"tokens": records})
        return
    rows = []
    for row in listed:
        days = [_day(row.created_at), _day(row.used_at), _day(row.expires_at)]
        rows.append([row.name, row.prefix or "–", row.role, row.user, row.state, *days])
    show_table(["Name", "Prefix", "Role", "User", "State", "Created", "Last used", "Expires"], rows)


@token.command("revoke")
@click.argument("name")
@click.option(
    "--user", metavar="NAME", help="Whose token it is, where several people have one called NAME."
)
def revoke_token(name: str, user: str | None) -> None:
    """Revoke one person's tokens called NAME, at once. NAME may also be a token's prefix."""
    open_database()
    from benchmark.accounts import tokens

    chosen = tokens.named(name, user)
    holder = chosen[0].user
    say(f"Revoked {counted(tokens.revoke(chosen), 'token')} of {holder}.")


def _day(time: datetime | None) -> str:
    return f"{time:%F}" if time else "–"
