"""Two nodes behind nginx, with one PostgreSQL and one bucket."""

import hashlib
import os
import re
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from http.client import HTTPConnection
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
import requests

from benchmark.core.protocol.agent_messages import PROTOCOL
from tests.rig.api import device, plan
from tests.rig.lab import SAMPLE, Lab, wait_for, write_spec
from tests.rig.nginx import Nginx
from tests.rig.postgres import query


@pytest.fixture(scope="module")
def site(tmp_path_factory, postgres, s3):
    folder, database, storage = tmp_path_factory.mktemp("site"), postgres.database(), s3.storage()
    # So long a lease that a poll which is not woken outlasts the test's patience.
    env = {
        "DATABASE_URL": database,
        "AILAB_DATABASE_CONNECTIONS": "2",
        "AILAB_LEASE_SECONDS": "600",
        **storage,
    }
    query(
        database, f"ALTER DATABASE {database.rpartition('/')[2]} SET log_min_duration_statement = 0"
    )
    with ExitStack() as stack:
        nodes = [stack.enter_context(Lab(folder / name, **env)) for name in "ab"]
        proxy = stack.enter_context(Nginx(folder / "nginx", [node.port for node in nodes]))
        # Both at once, on a database that has no tables yet.
        with ThreadPoolExecutor() as pool:
            list(
                pool.map(
                    lambda node: node.start_server("--workers", 1, AILAB_PUBLIC_URL=proxy.url),
                    nodes,
                )
            )
        yield SimpleNamespace(
            a=nodes[0],
            b=nodes[1],
            proxy=proxy,
            database=database,
            storage=storage,
            statements=postgres.folder / "log",
        )


def call(site, via, path, body=None, role="user", method=None, **options):
    answer = requests.request(
        method or ("GET" if body is None else "POST"),
        f"{via.url}/api/v1/{path}",
        json=body,
        headers={"Authorization": f"Bearer {site.a.token(role)}"},
        verify=site.proxy.certificate,
        timeout=40,
        **options,
    )
    assert answer.ok, answer.text
    return answer


def register(site, name, kind):
    body = {
        "name": name,
        "session": "s",
        "first": True,
        "protocol": PROTOCOL,
        "devices": [device(name, kind)],
    }
    call(site, site.a, "agent/report", body, "agent")


def long_poll(site, pool, name, kind):
    """A new agent's claim at node a, once that has looked for a job and found none."""
    register(site, name, kind)
    # Of all statements, only a claim's look at the queue has this.
    look = "SELECT queue, kind FROM benchmark_device"
    looks = site.statements.read_text().count(look)
    poll = pool.submit(
        call, site, site.a, "agent/claim", {"name": name, "session": "s", "wait": 60}, "agent"
    )
    wait_for(lambda: site.statements.read_text().count(look) > looks, what="the claim to wait")
    return poll


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def sessions(site):
    ours = "datname = current_database() AND application_name = 'ailab'"
    return query(site.database, f"SELECT count(*) FROM pg_stat_activity WHERE {ours}")[0][0]


def test_a_job_runs_through_the_proxy_with_its_file_from_the_bucket(site, s3, tmp_path):
    model = tmp_path / "model.bin"
    model.write_bytes(b"weights")
    spec = write_spec(
        tmp_path,
        f"grep -q weights {{files.graph}} && {SAMPLE}",
        model={"files": {"graph": {"filename": "model.bin", "location": str(model)}}},
    )
    with Lab(tmp_path / "rack", **site.proxy.client_env, AILAB_TOKEN=site.a.token("agent")) as rack:
        rack.start_host("rack", kind="real")
        report = rack.json("run", spec, "--devices", "real", AILAB_TOKEN=site.b.token())
    assert report["jobs"][0]["status"] == "DONE" and report["result_url"].startswith(site.proxy.url)
    sha256 = hashlib.sha256(b"weights").hexdigest()
    assert (
        f"{sha256[:2]}/{sha256}" in s3.keys(site.storage) and not (site.a.home / "files").exists()
    )
    assert (302, f"/api/v1/files/{sha256}") in [request[1:] for request in site.proxy.requests()]
    assert {port for ports, _, _ in site.proxy.requests() for port in ports} == {
        site.a.port,
        site.b.port,
    }


def test_waiting_agents_hold_no_connection_and_are_woken_from_the_other_node(site):
    kind = "机" * 200
    with ThreadPoolExecutor(6) as pool:
        polls = [long_poll(site, pool, f"waiter-{n}", kind) for n in range(6)]
        assert call(site, site.a, "devices").ok
        # Two in each node's pool, and its listener.
        assert sessions(site) <= 6
        plans = [plan(f"m{n}") for n in range(6)]
        call(
            site,
            site.b,
            "submissions",
            {"user_identifier": "wake", "plans": plans, "devices": [kind]},
        )
        assert len({poll.result().json()["assignments"][0]["job"] for poll in polls}) == 6


def test_a_restart_of_postgresql_fails_no_later_request_and_loses_no_wake_up(site, postgres):
    with ThreadPoolExecutor() as pool:
        register(site, "sleeper", "late")
        call(
            site,
            site.b,
            "submissions",
            {"user_identifier": "late", "plans": [plan()], "devices": ["late"]},
        )
        query(site.database, "UPDATE benchmark_job SET kind = 'hidden' WHERE kind = 'late'")
        poll = long_poll(site, pool, "sleeper", "late")
        # A job of which no node is told, as if its wake-up had been sent while nobody listened.
        query(site.database, "UPDATE benchmark_job SET kind = 'late' WHERE kind = 'hidden'")
        postgres.restart()
        assert all(call(site, node, "whoami").ok for node in (site.a, site.b) * 3)
        assert poll.result().json()["assignments"]


def test_a_large_file_streams_through_in_little_memory(site):
    piece, pieces = os.urandom(2**20), 160
    digest = hashlib.sha256(piece * pieces).hexdigest()
    workers = [psutil.Process(node.server.pid).children()[0] for node in (site.a, site.b)]

    def peak():
        statuses = (Path(f"/proc/{worker.pid}/status").read_text() for worker in workers)
        return sum(int(re.search(r"VmHWM:\s*(\d+)", status)[1]) * 1024 for status in statuses)

    before = peak()
    call(site, site.proxy, f"files/{digest}", method="PUT", data=piece * pieces)
    assert peak() - before < 80 * 2**20
    assert "buffered to a temporary file" not in (site.proxy.folder / "error.log").read_text()
    answer = call(site, site.proxy, f"files/{digest}")
    assert hashlib.sha256(answer.content).hexdigest() == digest


def test_stalled_uploads_hold_no_connection(site):
    headers = {"Authorization": f"Bearer {site.a.token()}", "Content-Length": "10"}
    with ExitStack() as stack:
        for _ in range(3):
            upload = stack.enter_context(closing(HTTPConnection("127.0.0.1", site.a.port)))
            upload.request("PUT", f"/api/v1/files/{'0' * 64}", b"half", headers)
        wait_for(
            lambda: len(list(site.a.home.glob("incoming/*"))) == 3, what="the uploads to begin"
        )
        assert call(site, site.a, "whoami").ok
    wait_for(lambda: not list(site.a.home.glob("incoming/*")), what="the temporary files to go")


def test_pages_move_to_https_and_health_checks_do_not(site):
    def get(url):
        return requests.get(url, allow_redirects=False, verify=site.proxy.certificate, timeout=40)

    assert get(f"{site.a.url}/healthz").json() == {"status": "ok"}
    for plain in (site.a.url, f"http://127.0.0.1:{site.proxy.plain_port}"):
        assert (
            get(f"{plain}/benchmark/visualize").headers["Location"]
            == f"{site.proxy.url}/benchmark/visualize"
        )
    page = get(f"{site.proxy.url}/benchmark/visualize")
    assert (
        page.headers["Location"].startswith("/sign-in")
        and "max-age" in page.headers["Strict-Transport-Security"]
    )
    assert (
        get(f"{site.proxy.url}/metrics").status_code
        == get(f"{site.a.url}/metrics").status_code
        == 401
    )
    for path in ("site.css", "admin/css/base.css"):
        assert get(f"{site.proxy.url}/static/{path}").headers["Content-Encoding"] == "gzip"


def test_a_sign_in_and_the_limit_on_them_hold_on_both_nodes(site):
    site.a.ailab("user", "create", "ada", input="correct horse\n")
    browser = requests.Session()
    browser.trust_env, browser.verify, url = (
        False,
        site.proxy.certificate,
        f"{site.proxy.url}/sign-in",
    )

    def sign_in(password):
        browser.get(url)
        form = {
            "username": "ada",
            "password": password,
            "csrfmiddlewaretoken": browser.cookies["csrftoken"],
        }
        return browser.post(url, form, headers={"Origin": site.proxy.url}, allow_redirects=False)

    assert sign_in("correct horse").status_code == 302
    cookie = {"sessionid": browser.cookies["sessionid"]}
    assert all(
        requests.get(f"{node.url}/metrics", cookies=cookie, timeout=40).ok
        for node in (site.a, site.b)
    )
    assert not any("Too many sign-ins" in sign_in("guess").text for _ in range(5))
    assert "Too many sign-ins" in sign_in("correct horse").text


TAKE_TURNS = """
import sys, django
django.setup()
from benchmark.operations import periodic
print(flush=True)
sys.stdin.readline()
print(*(n for n in range(100) if periodic.take_turn(f"task {n}", 3600)))
"""


def test_each_periodic_task_falls_to_one_node(site):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    settings = {"DJANGO_SETTINGS_MODULE": "ailab.settings"}
    rivals = [
        subprocess.Popen([sys.executable, "-c", TAKE_TURNS], env=n.env | settings, **pipes)
        for n in (site.a, site.b)
    ]
    for rival in rivals:
        rival.stdout.readline()
    with ThreadPoolExecutor() as pool:
        turns = " ".join(pool.map(lambda rival: rival.communicate("\n")[0], rivals))
    assert sorted(map(int, turns.split())) == list(range(100))


def test_the_lab_serves_on_when_a_node_is_killed(site):
    """Last, since the node stays down."""
    site.b.kill(site.b.server)
    wait_for(lambda: not listens(site.b.port), what="the node to die")
    assert all(call(site, site.proxy, "files/missing", {"hashes": []}).ok for _ in range(4))
