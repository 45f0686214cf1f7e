"""Every environment variable that ailab reads. docs/reference/settings.md is made from this."""

from typing import NamedTuple


class Variable(NamedTuple):
    meaning: str
    # The text that stands in where it is not set.
    default: str = ""


OF_EVERY_COMMAND = {
    "AILAB_HOME": Variable(
        "The folder for the database, files, first tokens, downloads and runtimes, and for an "
        "agent's cache and spool. Without it, that is the account's data folder, such as "
        "`~/.local/share/ailab`."
    ),
}
OF_CLIENTS_AND_AGENTS = {
    "AILAB_SERVER": Variable("The server's address.", "http://127.0.0.1:8000"),
    "AILAB_TOKEN": Variable(
        "The token to call it with. Without it, a command uses the one that a server wrote into "
        "the same `AILAB_HOME`."
    ),
}
OF_AGENTS_AND_LOCAL_RUNS = {
    "AILAB_LOCK_DIR": Variable(
        "A folder for the devices' locks, in place of those that the whole machine shares. "
        "A relative path lies in `AILAB_HOME`."
    ),
    "AILAB_MAVEN_CENTRAL": Variable("A mirror for the Android builds of ONNX Runtime."),
    "AILAB_GOOGLE_MAVEN": Variable("A mirror for the Android builds of LiteRT."),
    "AILAB_LLAMA_RELEASES": Variable("A mirror of llama.cpp's releases."),
}
OF_THE_SERVER = {
    "AILAB_PUBLIC_URL": Variable(
        "The address that Result URLs and alerts give. Once it is set, reading needs a sign-in."
    ),
    "AILAB_OPEN_READING": Variable("Whether anyone may read, with no sign-in.", "false"),
    "AILAB_LEASE_SECONDS": Variable(
        "How long an agent may be silent before its jobs run again elsewhere.", "30"
    ),
    "AILAB_WEBHOOK_URL": Variable("The address to which alerts are posted."),
    "AILAB_LOG_LEVEL": Variable("One of `debug`, `info`, `warning` and `error`.", "info"),
    "DATABASE_URL": Variable(
        "A PostgreSQL database, as in `postgres://USER:PASSWORD@HOST/NAME`. Without it, the lab "
        "uses SQLite in `AILAB_HOME`."
    ),
    "AILAB_DATABASE_CONNECTIONS": Variable(
        "How many connections to PostgreSQL each server process may hold.", "10"
    ),
    "AILAB_STORAGE_URL": Variable(
        "A folder or an S3 bucket for uploaded files. Without it, they lie in `AILAB_HOME`."
    ),
    "AILAB_SECRET_KEY": Variable("The key that signs sessions. The first start makes one."),
    "AILAB_PROXIES": Variable(
        "The addresses or networks whose `X-Forwarded-For` is believed.", "127.0.0.0/8, ::1"
    ),
}
OF_RETENTION = {
    "AILAB_KEEP_OPERATOR_SAMPLES_DAYS": Variable(
        "How many days the samples of operators are kept. Their statistics stay.", "forever"
    ),
    "AILAB_KEEP_LOGS_DAYS": Variable("How many days a job's log is kept.", "forever"),
    "AILAB_KEEP_ARTIFACTS_DAYS": Variable("How many days a job's artifacts are kept.", "forever"),
    "AILAB_KEEP_FILES_DAYS": Variable(
        "How many days a model, a program or another file is kept once nothing needs it.", "forever"
    ),
}
OF_OPENID_CONNECT = {
    "AILAB_OIDC_ISSUER": Variable("The provider's address. Setting it turns this sign-in on."),
    "AILAB_OIDC_CLIENT_ID": Variable("The lab's client ID at the provider."),
    "AILAB_OIDC_CLIENT_SECRET": Variable("The lab's client secret."),
    "AILAB_OIDC_ALLOW": Variable(
        "Who may sign in, with commas between: verified addresses, `@DOMAIN`, `group:NAME`, or "
        "`anyone` for all whom the provider knows."
    ),
    "AILAB_OIDC_SCOPES": Variable(
        "The scopes that the lab asks for. Some providers give groups only for `groups`.",
        "openid email profile",
    ),
}
SECTIONS = {
    "Every command": OF_EVERY_COMMAND,
    "Clients and agents": OF_CLIENTS_AND_AGENTS,
    "Agents and local runs": OF_AGENTS_AND_LOCAL_RUNS,
    "The server": OF_THE_SERVER,
    "Retention": OF_RETENTION,
    "OpenID Connect": OF_OPENID_CONNECT,
}
# `ailab serve` sets these for its workers.
_INTERNAL = {"AILAB_BOUND_TO_LOOPBACK": "true", "AILAB_THREADS": "128"}


def default_of(name: str) -> str:
    """Raises KeyError for a variable that is not listed here."""
    for section in SECTIONS.values():
        if name in section:
            return section[name].default
    return _INTERNAL[name]
