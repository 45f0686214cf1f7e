"""Every route against every kind of caller, on a private lab and on a public one."""

import re
from typing import NamedTuple

import pytest
from django.db import connection, transaction
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.urls import URLResolver, get_resolver, resolve

from benchmark.accounts import tokens
from benchmark.core.protocol.agent_messages import PROTOCOL
from benchmark.models import Alert, Job, Result, Token
from tests.rig.api import device, latency, plan

TOKENS, SESSIONS = {"user", "agent", "admin"}, {"session", "staff"}
STRANGERS = {"nobody", "bad token", "revoked token"}
ANYONE = TOKENS | SESSIONS | STRANGERS
READERS = TOKENS | SESSIONS
USERS, AGENTS = {"user", "admin"}, {"agent", "admin"}


class Call(NamedTuple):
    """`allowed` is who gets through on a public lab.

    A call that `reads` is open to this machine on a private one.
    """

    method: str
    path: str
    allowed: set
    body: object = None
    reads: bool = False


def read(path):
    return Call("GET", path, READERS, reads=True)


def post(path, allowed, body=None):
    return Call("POST", path, allowed, body)


def action(name, allowed, **fields):
    fields = "&".join(f"{key}={value}" for key, value in {"action": name, **fields}.items())
    return Call("POST", "/benchmark/", allowed, fields, reads=allowed == READERS)


AGENT = {"name": "agent", "session": "s"}
RUN_VERBS = ("label", "hide", "delete")
CALLS = [
    *(Call("GET", path, ANYONE) for path in ("/", "/healthz", "/sign-in", "/admin/login/")),
    Call("GET", "/plotly/0/plotly.min.js", ANYONE),
    # It holds nothing of the lab's. A token that is sent is still checked.
    Call("GET", "/api/v1/schema", READERS | {"nobody"}),
    post("/sign-in", ANYONE),
    post("/sign-out", ANYONE),
    *(
        read(f"/api/v1/{path}")
        for path in ("whoami", "jobs", "alerts", "results", "devices", "files/{file}")
    ),
    *(
        read(f"/api/v1/{path}")
        for path in ("jobs/{job}", "jobs/{job}/log", "submissions/{submission}/progress")
    ),
    read("/api/v1/submissions?user_identifier=s1"),
    read("/api/v1/results.csv"),
    read("/api/v1/trace?job={job}"),
    read("/metrics"),
    read("/media/{file}/name"),
    *(
        read(f"/benchmark/{page}")
        for page in ("visualize", "visualize.csv", "queue", "devices", "alerts", "tokens")
    ),
    *(
        read(f"/benchmark/{page}")
        for page in ("jobs/{job}", "jobs/{job}/log", "submission?user_identifier=s1")
    ),
    *(
        read(f"/benchmark/{page}")
        for page in ("results/{result}", "results/{result}/graph", "compare")
    ),
    read("/benchmark/results/{result}/operators"),
    read("/benchmark/compare/graph"),
    read("/benchmark/overview"),
    read("/benchmark/run?job={job}"),
    read("/api/v1/run?job={job}"),
    *(Call("GET", path, ANYONE) for path in ("/sign-in/openid", "/sign-in/openid/callback")),
    *(post(f"/api/v1/run/{verb}", USERS, {"user_identifier": "s1"}) for verb in RUN_VERBS),
    *(post(f"/benchmark/run/{verb}", SESSIONS, "user_identifier=s1") for verb in RUN_VERBS),
    read("/benchmark/account"),
    post("/benchmark/account/password", SESSIONS),
    post("/api/v1/files/missing", TOKENS, {"hashes": []}),
    Call("PUT", "/api/v1/files/{file}", TOKENS, "bytes"),
    post("/upload/", TOKENS),
    post("/benchmark/store-result", TOKENS, {"results": [latency(2)]}),
    post("/api/v1/submissions/check", USERS, {"user_identifier": "new", "plans": [plan()]}),
    post("/api/v1/submissions", USERS, {"user_identifier": "new", "plans": [plan()]}),
    post("/api/v1/submissions/{submission}/cancel", USERS),
    post("/api/v1/jobs/{job}/cancel", USERS),
    post("/api/v1/jobs/{job}/noise", USERS),
    post("/api/v1/alerts/{alert}/acknowledge", USERS),
    post("/api/v1/devices/maintenance", AGENTS, {"hash": "a", "on": True}),
    post("/api/v1/devices/forget", AGENTS, {"hash": "a"}),
    post(
        "/api/v1/agent/report",
        AGENTS,
        AGENT | {"devices": [device()], "first": True, "protocol": PROTOCOL},
    ),
    post("/api/v1/agent/claim", AGENTS, AGENT),
    post("/api/v1/attempts/{attempt}", AGENTS, {}),
    *(action(name, READERS, identifier="s1", ids=1) for name in ("status", "get", "list_devices")),
    *(action(name, USERS, identifier="s1") for name in ("add", "kill")),
    *(
        action(name, AGENTS, claimer="lab", id=1)
        for name in ("claim", "run", "release", "done", "update_log")
    ),
    *(action(name, AGENTS, claimer="lab") for name in ("update_devices", "heartbeat")),
    *(post(f"/benchmark/jobs/{{job}}/{verb}", SESSIONS) for verb in ("cancel", "again")),
    *(
        post(f"/benchmark/submissions/{{submission}}/{verb}", SESSIONS)
        for verb in ("cancel", "again")
    ),
    post("/benchmark/alerts/{alert}/acknowledge", SESSIONS),
    post("/benchmark/tokens/new", SESSIONS, "name=laptop"),
    post("/benchmark/tokens/new", {"staff"}, "name=rack&role=agent"),
    post("/benchmark/tokens/new", {"staff"}, "name=root&role=admin"),
    post("/benchmark/tokens/{token}/revoke", SESSIONS),
    post("/benchmark/devices/maintenance", {"staff"}, "hash=a&on=true"),
]


def routes(patterns=None, prefix=""):
    for entry in get_resolver().url_patterns if patterns is None else patterns:
        route = prefix + str(entry.pattern).removeprefix("^" if prefix else "")
        yield from routes(entry.url_patterns, route) if isinstance(entry, URLResolver) else [route]


class Callers:
    """The job, the submission and the token `laptop` belong to "user", who has an account."""

    def __init__(self, api, accounts):
        api.report()
        job, attempt = api.new_job(), api.take()
        api.store(latency(1), attempt=attempt, who="agent")
        owner = accounts.create_user("user")
        tokens.create("laptop", "user", owner)
        self.ids = {
            "job": job,
            "attempt": attempt,
            "submission": Job.objects.get().submission_id,
            "file": api.upload(b"bytes"),
            "result": Result.objects.get().pk,
            "alert": Alert.objects.create(kind="failing", title="It fails", job_id=job).pk,
            "token": Token.objects.get(name="laptop").pk,
        }
        self.secrets = {role: api.token(role) for role in TOKENS}
        self.secrets |= {"bad token": "ailab_" + "x" * 43, "revoked token": api.token("admin-gone")}
        tokens.revoke(Token.objects.filter(name="admin-gone"))
        self.sessions = {}
        for who, account in (("session", owner), ("staff", accounts.create_superuser("staff"))):
            (browser := Client()).force_login(account)
            self.sessions[who] = browser.cookies["sessionid"].value
        self.client = Client(enforce_csrf_checks=True, HTTP_HOST="127.0.0.1:8000")

    def send(self, who, call, csrf=True):
        """Whether the call was refused for who made it, and what it wrote, which is undone."""
        self.client.cookies.clear()
        self.client.cookies.load({"csrftoken": "c" * 32, "sessionid": self.sessions.get(who, "")})
        headers = {"Authorization": f"Bearer {self.secrets[who]}"} if who in self.secrets else {}
        headers |= {"X-CSRFToken": "c" * 32} if csrf else {}
        kind = (
            "application/json"
            if isinstance(call.body, dict)
            else "application/x-www-form-urlencoded"
        )
        body = self.client._encode_json(call.body or "", kind)
        with transaction.atomic(), CaptureQueriesContext(connection) as queries:
            answer = self.client.generic(
                call.method, call.path.format(**self.ids), body, kind, headers=headers
            )
            writes = [
                query["sql"] for query in queries if re.match("INSERT|UPDATE|DELETE", query["sql"])
            ]
            transaction.set_rollback(True)
        assert answer.status_code < 500, (who, call)
        sent_to_sign_in = re.match(r"/(sign-in|admin/login/)\?", answer.get("Location", ""))
        return answer.status_code in (401, 403) or bool(sent_to_sign_in), writes


@pytest.fixture
def callers(api, django_user_model):
    return Callers(api, django_user_model.objects)


@pytest.fixture(params=["private", "public"])
def is_private(request, settings):
    settings.AILAB_PUBLIC_URL = "" if request.param == "private" else "http://lab.example.com"
    return request.param == "private"


def test_no_route_is_missing_from_the_table():
    ids = dict.fromkeys(["job", "attempt", "submission", "result", "alert", "token"], 1) | {
        "file": "0" * 64
    }
    covered = {resolve(call.path.format(**ids).partition("?")[0]).route for call in CALLS}
    assert {route for route in routes() if not route.startswith("admin/")} - covered == set()


def test_each_call_lets_in_only_its_roles_and_a_refusal_writes_nothing(callers, is_private):
    wrong = []
    for call in CALLS:
        allowed = call.allowed
        if call.reads and is_private:
            # The API checks a token that it does not need, and an open page does not look at one.
            is_api = hasattr(resolve(call.path.format(**callers.ids).partition("?")[0]).func, "cls")
            allowed = allowed | ({"nobody"} if is_api else STRANGERS)
        for who in sorted(ANYONE):
            refused, writes = callers.send(who, call)
            if refused == (who in allowed) or (writes and (refused or call.method == "GET")):
                wrong.append(
                    (
                        who,
                        call.method,
                        call.path,
                        call.body,
                        "refused" if refused else "let in",
                        writes,
                    )
                )
    assert wrong == []


def test_no_other_method_writes_for_a_stranger_nor_any_for_a_forged_form(callers, is_private):
    for path in {call.path: None for call in CALLS}:
        body = next((call.body for call in CALLS if call.path == path and call.body), None)
        for method in ("POST", "PUT", "PATCH", "DELETE", "OPTIONS"):
            assert callers.send("nobody", Call(method, path, set(), body))[1] == [], (method, path)
        assert callers.send("staff", Call("POST", path, set(), body), csrf=False)[1] == [], path


def test_the_admin_is_for_staff_alone(callers, is_private):
    paths = {
        "/" + re.sub(r"\(\?P<.*?\)\$?|<.*?>", "1", route)
        for route in routes()
        if route.startswith("admin/")
    }
    paths -= {"/admin/login/", "/admin/logout/"}
    assert len(paths) > 50
    assert not callers.send("staff", read("/admin/"))[0]
    for path in sorted(paths):
        for who in ("nobody", "admin", "session"):
            assert callers.send(who, post(path, set())) == (True, []), (who, path)


def test_one_users_things_are_not_anothers(api, callers):
    job, submission, attempt = (callers.ids[name] for name in ("job", "submission", "attempt"))
    api.post(f"jobs/{job}/cancel", who="user-2", status=403)
    api.post(f"submissions/{submission}/cancel", who="user-2", status=403)
    for who in ("user", "agent-2", "admin"):
        api.store(latency(2), attempt=attempt, who=who, status=409)
    api.finish(attempt, who="agent-2", status=409)
    assert api.job(job)["status"] == "CLAIMED"
    assert callers.send("staff", post("/benchmark/tokens/{token}/revoke", set()))[1] == []
