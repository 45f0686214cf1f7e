"""Real servers and agents, killed, paused and raced."""

import signal
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests

from ailab.planning.plans import plan
from benchmark.core.device import DeviceInfo
from benchmark.core.jobs.outcome import Outcome
from benchmark.core.protocol.agent_messages import PROTOCOL, Claim, Orders, Report, Update
from lab_agent.service.server_api import Connection
from tests.rig.lab import SAMPLE, Lab, is_running, wait_for, write_spec


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """Each test brings agents of its own kind."""
    with Lab(tmp_path_factory.mktemp("faults"), AILAB_LEASE_SECONDS="3") as lab:
        lab.start_server()
        yield lab


class Gated:
    """A job of two tests, whose second waits for `open()` and notes its process at each start."""

    def __init__(self, lab, folder, kind):
        self.lab, self.gate, self.starts = lab, folder / "gate", folder / "starts"
        self.starts.touch()
        waits = (
            f"echo $$ >> {self.starts}; until test -e {self.gate}; do sleep 0.05; done; {SAMPLE}"
        )
        self.submission = lab.client.submit(plan(write_spec(folder, SAMPLE, waits)), devices=[kind])

    def started(self, times=1):
        return int(
            wait_for(lambda: self.starts.read_text().split()[times - 1 :], what=f"start {times}")[0]
        )

    def open(self):
        self.gate.touch()

    def ends_once(self, attempts):
        (job,) = self.lab.client.wait(self.submission).jobs
        assert (job.status, job.attempts) == ("DONE", attempts)
        assert [(r.identifier, r.values) for r in job.results if r.metric == "latency"] == [
            ("t0", [7]),
            ("t1", [7]),
        ]
        return job


def test_eight_claimers_get_each_job_once(lab, tmp_path):
    connection = Connection(lab.url, lambda: lab.token("agent"))

    def report(name):
        devices = [DeviceInfo(kind="raced", hash=name, platform="host")]
        connection.post(
            "/api/v1/agent/report",
            Orders,
            Report(name=name, session="s", devices=devices, first=True, protocol=PROTOCOL),
        )

    def claim_all(name):
        claimed = []
        while True:
            report(name)
            assignments = connection.post(
                "/api/v1/agent/claim", Orders, Claim(name=name, session="s")
            ).assignments
            if not (assignments or lab.client.jobs(device="raced", status="QUEUE", limit=1)):
                return claimed
            for assignment in assignments:
                claimed.append(assignment.job)
                done = Update(outcome=Outcome(status="DONE")).model_dump_json().encode()
                connection.send(f"/api/v1/attempts/{assignment.attempt}", done)

    names = [f"claimer-{number}" for number in range(8)]
    report(names[0])
    work = plan(write_spec(tmp_path))
    work.plans *= 80
    jobs = lab.client.submit(work, devices=["raced"]).jobs
    with ThreadPoolExecutor(8) as pool:
        claims = list(pool.map(claim_all, names))
    assert sorted(job for claimed in claims for job in claimed) == [job.id for job in jobs]
    assert sum(map(bool, claims)) > 1


def test_a_killed_agents_program_ends_and_its_job_runs_again(lab, tmp_path):
    agent = lab.start_host("killed", kind="killed")
    job = Gated(lab, tmp_path, "killed")
    program = job.started()
    lab.kill(agent)
    wait_for(lambda: not is_running(program))
    lab.start_host("killed", kind="killed")
    job.started(2)
    job.open()
    job.ends_once(attempts=2)


def test_an_agent_paused_past_its_lease_is_fenced_out(lab, tmp_path):
    paused = lab.start_host("paused", kind="fenced")
    job = Gated(lab, tmp_path, "fenced")
    first = job.started()
    paused.send_signal(signal.SIGSTOP)
    lab.start_host("spare", kind="fenced")
    job.started(2)
    job.open()
    wait_for(lambda: not is_running(first))
    paused.send_signal(signal.SIGCONT)
    wait_for(lambda: "ended as" in lab.log("paused"))
    wait_for(lambda: not list(lab.home.glob("spool/*/*/*")))
    assert job.ends_once(attempts=2).device_hash == "spare"


def test_sigterm_lets_the_job_finish_however_long_it_takes(lab, tmp_path):
    agent = lab.start_host("drained", kind="drained")
    job = Gated(lab, tmp_path, "drained")
    job.started()
    agent.terminate()
    later = lab.client.submit(plan(write_spec(tmp_path, name="later")), devices=["drained"])
    since = lab.client.whoami().time
    wait_for(
        lambda: (lab.client.whoami().time - since).total_seconds() > 4, what="more than a lease"
    )
    job.open()
    job.ends_once(attempts=1)
    assert agent.wait(30) == 0
    assert lab.client.job(later.jobs[0].id).waiting == "its device is offline"


def test_what_is_measured_while_the_server_is_down_survives_the_agent_too(lab, tmp_path):
    agent = lab.start_host("spooling", kind="spooling")
    job = Gated(lab, tmp_path, "spooling")
    job.started()
    client = lab.start("client", "follow", job.submission.user_identifier)
    wait_for(lambda: "RUNNING" in lab.log("client"))
    lab.kill(lab.server)
    job.open()
    wait_for(lambda: list(lab.home.glob("spool/*/*/*.outcome")))
    lab.kill(agent)
    lab.start(
        "spooling", "agent", "--name", "spooling", "--platform", "host", "--config", "spooling.toml"
    )
    wait_for(lambda: lab.log("spooling").count("goes on trying") == 2)
    lab.start_server()
    job.ends_once(attempts=1)
    assert client.wait(60) == 0


def test_a_job_runs_on_through_a_restart_of_the_server(lab, tmp_path):
    lab.start_host("steady", kind="steady")
    job = Gated(lab, tmp_path, "steady")
    program = job.started()
    lab.server.terminate()
    assert lab.server.wait(30) == 0
    lab.start_server()
    wait_for(lambda: "answers again" in lab.log("steady"))
    assert is_running(program)
    job.open()
    job.ends_once(attempts=1)


def test_waiting_requests_leave_threads_for_the_rest(own_lab, tmp_path):
    own_lab.start_server("--workers", "1", "--threads", "4")
    connection = Connection(own_lab.url, lambda: own_lab.token("agent"))
    device = DeviceInfo(kind="box", hash="a", platform="host")
    connection.post(
        "/api/v1/agent/report",
        Orders,
        Report(name="a", session="s", devices=[device], first=True, protocol=PROTOCOL),
    )
    job = own_lab.client.submit(plan(write_spec(tmp_path))).jobs[0].id
    with ThreadPoolExecutor(6) as pool:
        url = f"{own_lab.url}/api/v1/jobs/{job}/log?wait=60"
        waits = [pool.submit(requests.get, url, timeout=90) for _ in range(6)]
        wait_for(
            lambda: sum(wait.done() for wait in waits) == 4,
            what="those with no room to be answered",
        )
        own_lab.client.cancel_job(job)
        assert (
            sorted(wait.result(30).json()["complete"] for wait in waits) == [False] * 4 + [True] * 2
        )
