"""Reads the server's settings from the environment, and says what is wrong with one."""

import os
from datetime import timedelta
from importlib.util import find_spec
from ipaddress import IPv4Network, IPv6Network, ip_network
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

import environ

from benchmark.core.errors import UserError

_YES, _NO = ("1", "true", "yes", "on"), ("0", "false", "no", "off")
_STORAGE_OPTIONS = {
    "endpoint": "endpoint_url",
    "region": "region_name",
    "addressing": "addressing_style",
}
# A database host that vanishes without a word is given up after about half a minute, not after the system's hours.
_LIBPQ_DEADLINES = {
    "connect_timeout": 10,
    "keepalives_idle": 15,
    "keepalives_interval": 5,
    "keepalives_count": 3,
    "tcp_user_timeout": 30_000,
}


def text(name: str, default: str = "") -> str:
    return os.environ.get(name, "").strip() or default


def choice(name: str, default: str, choices: tuple[str, ...]) -> str:
    if (value := text(name, default).lower()) not in choices:
        raise UserError(f'{name} is "{text(name)}". It must be one of: {", ".join(choices)}.')
    return value


def flag(name: str, default: bool) -> bool:
    return choice(name, str(default), _YES + _NO) in _YES


def number(name: str, default: float, least: float, most: float, unit: str) -> float:
    try:
        if least <= (value := float(text(name, str(default)))) <= most:
            return value
    except ValueError:
        pass
    raise UserError(f"{name} must be a number of {unit} between {least} and {most}.")


def days(name: str, default: int) -> timedelta | None:
    """None for `forever`."""
    if text(name).lower() == "forever":
        return None
    try:
        return timedelta(days=number(name, default, 1, 36500, "days"))
    except UserError as error:
        raise UserError(f'{error} Write "forever" to remove nothing.') from None


def networks(name: str, default: str) -> list[IPv4Network | IPv6Network]:
    try:
        return [
            ip_network(item, strict=False) for item in text(name, default).replace(",", " ").split()
        ]
    except ValueError:
        raise UserError(
            f'{name} is "{text(name)}". Write addresses or networks, like 10.0.0.5,10.1.0.0/16.'
        ) from None


def public_url() -> str:
    url = text("AILAB_PUBLIC_URL").rstrip("/")
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        if not url or (usable and not (parts.path or parts.query or parts.fragment)):
            return url and f"{parts.scheme}://{parts.netloc.lower()}"
    except ValueError:
        pass
    raise UserError(
        f'AILAB_PUBLIC_URL is "{url}". Write it like https://lab.example.com, with no path.'
    )


def database(home: Path) -> dict[str, Any]:
    # No message repeats the URL, which may hold a password.
    url = text("DATABASE_URL")
    scheme = url.partition("://")[0]
    unreadable = UserError(
        "DATABASE_URL cannot be read. Write it like postgres://USER:PASSWORD@HOST:5432/NAME, with any / ? # or @ in "
        "the password percent-encoded, or unset it for SQLite."
    )
    if url and scheme not in ("postgres", "postgresql", "sqlite"):
        raise unreadable
    try:
        config: dict[str, Any] = (
            environ.Env.db_url_config(url) if url else {"NAME": home / "ailab.sqlite3"}
        )
    except ValueError:
        raise unreadable from None
    if config.get("NAME") in (None, "", ":memory:"):
        raise unreadable
    if scheme.startswith("postgres"):
        _need_extra("postgres", "DATABASE_URL names PostgreSQL", "psycopg", "psycopg_pool")
        options = {"application_name": "ailab", **_LIBPQ_DEADLINES, **config.get("OPTIONS", {})}
        return config | {
            "ENGINE": "benchmark.db.backends.postgresql",
            "CONN_MAX_AGE": 0,
            "OPTIONS": options,
        }
    options = {
        # A transaction that takes the write lock at once waits its turn, where one that upgrades would fail.
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
    }
    return config | {
        "ENGINE": "benchmark.db.backends.sqlite3",
        "CONN_MAX_AGE": None,
        "OPTIONS": options,
    }


def storage(home: Path) -> dict[str, Any]:
    url = text("AILAB_STORAGE_URL")
    unreadable = UserError(
        "AILAB_STORAGE_URL cannot be read. Write it like s3://BUCKET/PREFIX?endpoint=https://HOST&region=REGION "
        "or file:///FOLDER, or unset it."
    )
    try:
        parts = urlsplit(url)
    except ValueError:
        raise unreadable from None
    if not url or (url.startswith("file:///") and not parts.query):
        folder = Path(unquote(parts.path)) if url else home / "files"
        return {"BACKEND": "benchmark.storage.folder.Folder", "OPTIONS": {"location": folder}}
    query = dict(parse_qsl(parts.query))
    if (
        parts.scheme != "s3"
        or not parts.hostname
        or ":" in parts.netloc.rpartition("@")[2]
        or not query.keys() <= _STORAGE_OPTIONS.keys()
        or not query.get("endpoint", "https://").startswith(("http://", "https://"))
        or query.get("addressing", "auto") not in ("auto", "path", "virtual")
        or bool(parts.username) != bool(parts.password)
    ):
        raise unreadable
    _need_extra("s3", "AILAB_STORAGE_URL names a bucket", "storages", "boto3")
    options = {"bucket_name": parts.hostname, "location": unquote(parts.path).strip("/")}
    if parts.username and parts.password:
        options |= {"access_key": unquote(parts.username), "secret_key": unquote(parts.password)}
    options |= {_STORAGE_OPTIONS[name]: value for name, value in query.items()}
    return {"BACKEND": "benchmark.storage.bucket.Bucket", "OPTIONS": options}


def _need_extra(extra: str, why: str, *modules: str) -> None:
    if not all(map(find_spec, modules)):
        raise UserError(f"{why}, whose driver is not installed. Run: pip install 'ailab[{extra}]'")
