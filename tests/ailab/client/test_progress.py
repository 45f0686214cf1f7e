"""Progress events, from a job to whoever waits for it."""

import queue
from concurrent.futures import ThreadPoolExecutor

import pytest

from ailab import Client, plan_comparison, run_local
from benchmark.core.device import DeviceInfo
from benchmark.core.jobs.outcome import Outcome
from benchmark.core.jobs.progress import ProgressEvent, ProgressKind
from benchmark.core.protocol.agent_messages import PROTOCOL, Claim, Orders, Report
from benchmark.core.status import Status
from lab_agent.service.outbox import Outbox
from lab_agent.service.server_api import Connection
from lab_agent.service.spool import Spool
from tests.rig import scripted
from tests.rig.lab import write_spec


def test_an_agents_events_reach_a_waiting_client_once_each(lab, tmp_path):
    agent = Connection(lab.url, lambda: lab.token("agent"))
    names = {"name": "teller", "session": "s"}
    device = DeviceInfo(kind="teller", hash="t1", platform="android")
    report = Report(**names, queue="told", devices=[device], first=True, protocol=PROTOCOL)
    agent.post("/api/v1/agent/report", Orders, report)
    submission = lab.client.submit(write_spec(tmp_path), queue="told")
    (assignment,) = agent.post("/api/v1/agent/claim", Orders, Claim(**names)).assignments
    outbox = Outbox(Spool(tmp_path / str(assignment.attempt)), agent)
    events = [
        ProgressEvent(kind=ProgressKind.WAITING, message="It is too hot."),
        ProgressEvent(kind="of_a_later_release", message="Tuning."),
    ]

    heard = queue.SimpleQueue()
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(
            lab.client.wait, submission, on_progress=lambda job, event: heard.put((job.id, event))
        )
        try:
            for event in events:
                outbox.progress(event)
                assert heard.get(timeout=30) == (assignment.job, event)
        finally:
            outbox.close(Outcome(status=Status.DONE))
        assert waiting.result(30).jobs[0].status == Status.DONE
    assert heard.empty()

    agent.post(
        "/api/v1/agent/report", Orders, Report(**names, queue="told", devices=[], protocol=PROTOCOL)
    )
    Client(lab.url, lab.token("agent")).forget_device("t1")


def write_sides():
    scripted.write_spec("spec.json")
    scripted.write_program("old", 1000)
    scripted.write_program("new", 1100, seed=1)


@pytest.mark.parametrize("options", [[], ["--verbose"]])
def test_a_local_comparison_shows_its_verdict_so_far_once(ailab, options):
    write_sides()
    sides = ["--control", "old", "--treatment", "new"]
    shown = ailab("compare", "spec.json", *sides, "--local", *options, status=1).err
    assert shown.count("So far, net is slower") == 1


def test_a_local_run_gives_its_events_with_their_job(ailab):
    write_sides()
    heard = []
    work = plan_comparison("spec.json", control="old", treatment="new")
    run_local(work, on_progress=lambda job, event: heard.append((job.id, event.kind)))
    assert set(heard) == {(1, ProgressKind.INTERIM_VERDICT)}
