"""Replays what FAI-PEP's own client and lab sent to its own server."""

import json
from urllib.parse import parse_qsl, quote_plus

import pytest

from benchmark.faipep.result_urls import translate
from benchmark.models import Job

OF_THE_CLIENT = ("add", "kill", "get", "list_devices", "status")


class Replay:
    """Sends recorded requests, with our own uploads' URLs and jobs' ids in place of theirs."""

    def __init__(self, pep):
        self.pep = pep
        self.paths = {}
        self.jobs = {}

    def send(self, exchange):
        request, recorded = exchange["request"], exchange["response"].get("json", {})
        form, path = request.get("form", {}), request["path"]
        login = self.pep.login(
            "user" if path == "/upload/" or form.get("action") in OF_THE_CLIENT else "agent"
        )
        if request["method"] == "GET":
            answer = self.pep.client.get("/" + self.paths[path[1:]], **login)
            assert b"".join(answer.streaming_content).decode() == exchange["response"]["text"]
            return None
        body = request["body"]
        for theirs, ours in self.paths.items():
            body = body.replace(quote_plus(theirs), quote_plus(ours))
        for name in form.keys() & {"id", "ids"}:
            body = body.replace(f"&{name}={form[name]}", f"&{name}={self.jobs[form[name]]}")
        answer = self.pep.client.generic("POST", path, body, request["content_type"], **login)
        assert (answer.status_code, answer.json()["status"]) == (200, "success"), (
            form,
            answer.content,
        )
        if path == "/upload/":
            self.paths[recorded["path"]] = answer.json()["path"]
        if form.get("action") == "add":
            self.jobs[str(len(self.jobs) + 1)] = Job.objects.latest("pk").pk
        return answer.json()


@pytest.fixture
def recorded(samples):
    return lambda name: json.loads((samples / "fai-pep-wire" / f"{name}.json").read_text())


def test_a_whole_recorded_session_gets_the_answers_that_its_tools_went_by(pep, recorded):
    replay = Replay(pep)
    for exchange in recorded("sequence"):
        ours, theirs = replay.send(exchange), exchange["response"].get("json")
        if not (ours and theirs):
            continue
        assert ours.get("count") == theirs.get("count")
        for own, other in zip(ours.get("values", ()), theirs.get("values", ()), strict=True):
            assert own.keys() >= other.keys()
            same = other.keys() & {
                "status",
                "device",
                "identifier",
                "claimer",
                "user",
                "job_queue",
                "result",
            }
            assert {name: own[name] for name in same} == {name: other[name] for name in same}
            assert (own.get("log") or "")[-200:] == (other.get("log") or "")[-200:]
    # Its own server knows no `kill`, and let the last job finish.
    assert [pep.states(n) for n in range(1001, 1005)] == [
        ["DONE"],
        ["DONE"],
        ["USER_ERROR"],
        ["KILLED"],
    ]
    linked = pep.get(
        f"results?{translate(dict(parse_qsl(recorded('result_url')['request']['query'])))}"
    )["results"]
    assert [(r["type"], r["metric"], r["p50"]) for r in linked if r["p50"]] == [
        ("NET", "latency", 160_000),
        ("ID_1_Relu", "flops", 1024),
        ("ID_1_Relu", "latency", 46.07),
        ("ID_0_Conv", "latency", 2.9),
    ]
    compared = [
        (r["side"], r["conditions"]["control_commit"])
        for r in pep.stored("user_identifier=1002&type=NET")
    ]
    assert compared == [("treatment", "aaaa111"), ("control", "aaaa111")]
    assert [r["side"] for r in pep.stored("user_identifier=1002&type=NET&commit=aaaa111")] == [
        "control"
    ]
    assert pep.stored("user_identifier=1003") == []


def test_the_calls_that_its_own_server_refuses_or_that_session_lacks_are_taken(pep, recorded):
    replay = Replay(pep)
    for name in (
        "update_devices_unpatched_server",
        "update_devices",
        "list_devices_all_queues",
        "add",
        "claim",
    ):
        replay.send(recorded(name))
    replay.jobs = dict.fromkeys("157", replay.jobs["1"])
    for name, state in (
        ("release", "QUEUE"),
        ("claim", "CLAIMED"),
        ("run", "RUNNING"),
        ("done_timeout", "TIMEOUT"),
    ):
        replay.send(recorded(name))
        assert pep.states(1001) == [state]


@pytest.mark.parametrize(
    ("name", "results"),
    [("store-result", 5), ("store-result_ab", 9), ("store-result_failed_job", 0)],
)
def test_a_recorded_report_that_belongs_to_no_job_is_stored_once(pep, recorded, name, results):
    for _ in range(2):
        assert (
            Replay(pep).send(recorded(name))["count"] == recorded(name)["response"]["json"]["count"]
        )
    assert len(pep.stored()) == results
