"""Reads the server's settings from the environment, and says what is wrong with one."""

import os
from contextlib import suppress
from datetime import timedelta
from importlib.util import find_spec
from ipaddress import IPv4Network, IPv6Network, ip_network
from pathlib import Path
from typing import Any
from urllib.parse import SplitResult, parse_qsl, unquote, urlsplit

import environ

from ailab.variables import default_of
from benchmark.core.errors import UserError

_YES = ("1", "true", "yes", "on")
_NO = ("0", "false", "no", "off")
_STORAGE_OPTIONS = {
    "endpoint": "endpoint_url",
    "region": "region_name",
    "addressing": "addressing_style",
}
# A database host that vanishes without a word is given up after about half a minute. The system's
# own defaults take hours.
_LIBPQ_DEADLINES = {
    "connect_timeout": 10,
    "keepalives_idle": 15,
    "keepalives_interval": 5,
    "keepalives_count": 3,
    "tcp_user_timeout": 30_000,
}
_SQLITE_OPTIONS = {
    # A transaction that takes the write lock at once waits for it. One that upgrades would fail.
    "transaction_mode": "IMMEDIATE",
    "timeout": 30,
    "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
}
# These two do not repeat the URL, which may hold a password.
_BAD_DATABASE_URL = (
    "DATABASE_URL cannot be read. Write it like postgres://USER:PASSWORD@HOST:5432/NAME, with any "
    "/ ? # or @ in the password percent-encoded, or unset it for SQLite."
)
_BAD_STORAGE_URL = (
    "AILAB_STORAGE_URL cannot be read. Write it like "
    "s3://BUCKET/PREFIX?endpoint=https://HOST&region=REGION or file:///FOLDER, or unset it."
)


def text(name: str) -> str:
    return os.environ.get(name, "").strip() or default_of(name)


def choice(name: str, choices: tuple[str, ...]) -> str:
    value = text(name).lower()
    if value not in choices:
        raise UserError(f'{name} is "{text(name)}". It must be one of: {", ".join(choices)}.')
    return value


def flag(name: str) -> bool:
    return choice(name, _YES + _NO) in _YES


def number(name: str, least: float, most: float, unit: str) -> float:
    with suppress(ValueError):
        value = float(text(name))
        if least <= value <= most:
            return value
    raise UserError(f"{name} must be a number of {unit} between {least} and {most}.")


def days(name: str) -> timedelta | None:
    """None for `forever`."""
    if text(name).lower() == "forever":
        return None
    try:
        return timedelta(days=number(name, 1, 36500, "days"))
    except UserError as error:
        raise UserError(f'{error} Write "forever" to remove nothing.') from None


def networks(name: str) -> list[IPv4Network | IPv6Network]:
    items = text(name).replace(",", " ").split()
    try:
        return [ip_network(item, strict=False) for item in items]
    except ValueError:
        raise UserError(
            f'{name} is "{text(name)}". Write addresses or networks, like 10.0.0.5,10.1.0.0/16.'
        ) from None


def public_url() -> str:
    url = text("AILAB_PUBLIC_URL").rstrip("/")
    if not url:
        return ""
    # Both splitting it and reading its port can raise this.
    with suppress(ValueError):
        parts = urlsplit(url)
        if _is_origin(parts):
            return f"{parts.scheme}://{parts.netloc.lower()}"
    raise UserError(
        f'AILAB_PUBLIC_URL is "{url}". Write it like https://lab.example.com, with no path.'
    )


def _is_origin(parts: SplitResult) -> bool:
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        return False
    return not (parts.path or parts.query or parts.fragment)


def database(home: Path) -> dict[str, Any]:
    url = text("DATABASE_URL")
    if not url:
        return _sqlite({"NAME": home / "ailab.sqlite3"})
    scheme = url.partition("://")[0]
    if scheme not in ("postgres", "postgresql", "sqlite"):
        raise UserError(_BAD_DATABASE_URL)
    try:
        config = environ.Env.db_url_config(url)
    except ValueError:
        raise UserError(_BAD_DATABASE_URL) from None
    if config.get("NAME") in (None, "", ":memory:"):
        raise UserError(_BAD_DATABASE_URL)
    if scheme == "sqlite":
        return _sqlite(config)
    return _postgresql(config)


def _sqlite(config: dict[str, Any]) -> dict[str, Any]:
    return config | {
        "ENGINE": "benchmark.db.backends.sqlite3",
        "CONN_MAX_AGE": None,
        "OPTIONS": dict(_SQLITE_OPTIONS),
    }


def _postgresql(config: dict[str, Any]) -> dict[str, Any]:
    require_extra("postgres", "DATABASE_URL names PostgreSQL", "psycopg", "psycopg_pool")
    return config | {
        "ENGINE": "benchmark.db.backends.postgresql",
        "CONN_MAX_AGE": 0,
        "OPTIONS": {"application_name": "ailab", **_LIBPQ_DEADLINES, **config.get("OPTIONS", {})},
    }


def storage(home: Path) -> dict[str, Any]:
    url = text("AILAB_STORAGE_URL")
    if not url:
        return _folder(home / "files")
    try:
        parts = urlsplit(url)
    except ValueError:
        raise UserError(_BAD_STORAGE_URL) from None
    if url.startswith("file:///") and not parts.query:
        return _folder(Path(unquote(parts.path)))
    return _bucket(parts)


def _folder(location: Path) -> dict[str, Any]:
    return {"BACKEND": "benchmark.storage.folder.Folder", "OPTIONS": {"location": location}}


def _bucket(parts: SplitResult) -> dict[str, Any]:
    query = dict(parse_qsl(parts.query))
    if not _names_a_bucket(parts) or not _are_bucket_options(query):
        raise UserError(_BAD_STORAGE_URL)
    require_extra("s3", "AILAB_STORAGE_URL names a bucket", "storages", "boto3")
    options = {"bucket_name": parts.hostname, "location": unquote(parts.path).strip("/")}
    if parts.username and parts.password:
        options["access_key"] = unquote(parts.username)
        options["secret_key"] = unquote(parts.password)
    for name, value in query.items():
        options[_STORAGE_OPTIONS[name]] = value
    return {"BACKEND": "benchmark.storage.bucket.Bucket", "OPTIONS": options}


def _names_a_bucket(parts: SplitResult) -> bool:
    # A port shows that the server's address stands where the bucket's name should.
    has_port = ":" in parts.netloc.rpartition("@")[2]
    has_half_a_key = bool(parts.username) != bool(parts.password)
    return parts.scheme == "s3" and bool(parts.hostname) and not has_port and not has_half_a_key


def _are_bucket_options(query: dict[str, str]) -> bool:
    return (
        query.keys() <= _STORAGE_OPTIONS.keys()
        and query.get("endpoint", "https://").startswith(("http://", "https://"))
        and query.get("addressing", "auto") in ("auto", "path", "virtual")
    )


def require_extra(extra: str, why: str, *modules: str) -> None:
    if not all(find_spec(module) for module in modules):
        raise UserError(f"{why}, which needs the extra {extra}. Run: pip install 'ailab[{extra}]'")
