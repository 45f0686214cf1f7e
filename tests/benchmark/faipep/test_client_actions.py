import hashlib
import json

import pytest

from benchmark.models import Job
from tests.benchmark.faipep.tools import KIND, benchmarks, md5
from tests.rig.api import device, latency


def model_at(location, **entry):
    return benchmarks(
        model={"files": {"net": {"filename": "net.pb", "location": location, **entry}}}
    )


def test_an_add_makes_one_job_for_each_kind_and_none_when_it_is_resent(pep):
    for _ in range(2):
        pep.add(devices="a,b")
    pep.add(devices="a", spec=benchmarks("the next of a suite"))
    assert [job["device"] for job in pep.act("status", identifier=7)] == ["a", "b", "a"]
    assert {job["queue"] for job in pep.get("jobs")["jobs"]} == {"default"}


def test_a_resent_comparison_is_one_job(pep):
    sides = {
        side: {"programs": {"program": {"location": pep.send("p", side.encode())}}}
        for side in ("treatment", "control")
    }
    for _ in range(2):
        pep.add(spec=benchmarks(info=sides))
    assert pep.states() == ["QUEUE"]


def test_our_agent_gets_uploads_by_hash_and_the_string_map_as_settings(pep):
    pep.report(device(kind=KIND))
    programs = {
        "program": {"location": pep.send("bench", b"P")},
        "libx.so": {"location": pep.send("libx.so", b"L")},
    }
    info = {
        "treatment": {
            "programs": programs,
            "string_map": '{"DIR": "/x"}',
            "commit": "abc",
            "commit_time": 5,
        }
    }
    files = {"net": {"filename": "n.pb", "location": pep.send("a b#.pb", b"N"), "md5": md5(b"N")}}
    pep.add(spec=benchmarks(model={"files": files}, info=info | {"meta": {"group": "g"}}))
    (assignment,) = pep.claim()["assignments"]
    (cell,) = assignment["plan"]["cells"]
    assert cell["program"]["any"] == {
        "filename": "bench",
        "sha256": hashlib.sha256(b"P").hexdigest(),
    }
    assert cell["model"]["files"]["net"]["sha256"] == hashlib.sha256(b"N").hexdigest()
    assert [library["filename"] for library in cell["model"]["libraries"]] == ["libx.so"]
    assert (cell["settings"], cell["model"]["group"], assignment["commit"]) == (
        {"DIR": "/x"},
        "g",
        "abc",
    )


def test_an_upload_is_downloaded_from_the_path_in_its_answer_with_a_token_only(pep):
    url = pep.send("../we ights?.bin", b"weights")
    assert url.endswith("/we_ights_.bin")
    assert b"".join(pep.client.get(url, **pep.login("agent")).streaming_content) == b"weights"
    assert pep.client.get(url).status_code == 401
    assert (
        "file" in pep.client.post("/upload/", {"other": "x"}, **pep.login("user")).json()["error"]
    )
    assert (
        pep.client.post("/upload/", b"x", "multipart/form-data", **pep.login("user")).status_code
        == 400
    )


def test_hashes_narrow_a_job_to_those_devices(pep):
    pep.offer(devices=f"{KIND},{KIND}", hashes="s1,s2")
    pep.add(hashes="s2")
    assert pep.offer(hashes="s1") == []
    assert [job["hash"] for job in pep.offer(devices=f"{KIND},{KIND}", hashes="s1,s2")] == ["s2"]
    assert '"s9"' in pep.add(8, hashes="s9", expect=400)


@pytest.mark.parametrize(
    "location", ["/etc/hostname", "../net.pb", "//models/net.pb", "file:///etc/hostname"]
)
def test_a_path_in_a_job_is_refused(pep, location):
    assert "model.files.net" in pep.add(spec=model_at(location), expect=400)
    assert not Job.objects.exists()


def test_a_url_is_left_to_an_agent_only_if_it_runs_host_commands(pep):
    spec = model_at("http://models.invalid/net.pb")
    pep.report(device(kind=KIND))
    assert "--host-commands" in pep.add(spec=spec, expect=400)
    pep.report(device(kind=KIND, host_commands=True))
    pep.add(spec=spec)
    assert pep.take()


def test_a_wrong_md5_of_an_upload_gives_both_sums(pep):
    error = pep.add(spec=model_at(pep.send("n", b"N"), md5="0" * 32), expect=400)
    assert "0" * 32 in error and md5(b"N") in error


def test_no_credential_is_kept_in_a_job(pep):
    token = pep.token("user")
    pep.add(spec=model_at(pep.send("n", b"N").replace("//", f"//me:{token}@")))
    assert token not in json.dumps(pep.record(Job.objects.get().pk)) + json.dumps(
        Job.objects.get().plan
    )
    assert "password" in pep.add(
        8, spec=model_at("http://me:secret@models.invalid/n.pb"), expect=400
    )
    assert "token" in pep.add(8, spec=benchmarks(env={"KEY": token}), expect=400)


def test_its_client_reads_what_our_agent_measured(pep):
    pep.report(device(kind=KIND))
    pep.add(user="ada")
    attempt = pep.take()
    for side, values in (("treatment", (10, 20, 30)), ("control", (1, 2, 3))):
        results = latency(*values, identifier="0")
        pep.store(
            results, who="agent", attempt=attempt, side=side, conditions={"statistics": "p99.9"}
        )
    pep.update(attempt, logs=[{"sequence": 0, "text": "ran\n"}], outcome={"status": "DONE"})
    record = pep.record(Job.objects.get().pk)
    net = json.loads(record["result"])["0"]["NET latency"]
    assert (net["values"], net["control_values"], net["unit"], net["num_runs"]) == (
        [10, 20, 30],
        [1, 2, 3],
        "us",
        3,
    )
    assert (net["summary"]["p50"], net["summary"]["p99.9"]) == (20, pytest.approx(29.98))
    assert (net["diff_summary"]["p0"], net["diff_summary"]["p50"], net["diff_summary"]["p100"]) == (
        7,
        18,
        29,
    )
    assert (record["identifier"], record["user"], record["claimer"], record["log"]) == (
        7,
        "ada",
        "agent",
        "ran\n",
    )
    assert record["benchmarks"] == benchmarks()


def test_the_log_of_a_failed_job_says_why(pep):
    pep.report(device(kind=KIND))
    pep.add()
    pep.finish(pep.take(), "USER_ERROR", "The program crashed.")
    assert "The program crashed." in pep.record(Job.objects.get().pk)["log"]


def test_only_its_owner_kills_a_submission(pep):
    pep.add()
    pep.act("kill", "user-2", identifier=7, expect=403)
    pep.act("kill", identifier=7)
    assert pep.states() == ["KILLED"]


def test_reads_are_open_on_a_private_server_and_writes_need_their_role(pep):
    assert pep.act("list_devices", who=None) == pep.act("status", who=None, identifier=1) == []
    assert (
        pep.client.post(
            "/benchmark/", {"action": "list_devices"}, HTTP_HOST="lab.invalid"
        ).status_code
        == 401
    )
    pep.add(who=None, expect=401)
    pep.add(who="agent", expect=403)
    pep.offer("user", expect=403)


@pytest.mark.parametrize(
    ("action", "fields", "named"),
    [
        ("ad", {}, "action"),
        ("add", {"devices": "a", "benchmarks": "{}"}, "identifier"),
        ("add", {"identifier": 1, "devices": "", "benchmarks": benchmarks()}, "devices"),
        (
            "add",
            {"identifier": 1, "devices": "a", "hashes": "x,y", "benchmarks": benchmarks()},
            "hashes",
        ),
        ("add", {"identifier": 1, "devices": "a", "benchmarks": "{"}, "benchmarks"),
        ("add", {"identifier": 1, "devices": "a", "benchmarks": "[" * 9999}, "benchmarks"),
        (
            "add",
            {"identifier": 1, "devices": "a", "benchmarks": benchmarks(iter="many")},
            "tests[0].iter",
        ),
        (
            "add",
            {"identifier": 1, "devices": "a", "benchmarks": model_at("http://[x/a")},
            "model.files.net",
        ),
        ("get", {"ids": "1,x"}, "ids[1]"),
        ("get", {"ids": 2**70}, "ids[0]"),
        ("status", {"identifier": "a\0"}, "identifier"),
        ("claim", {"devices": "a"}, "claimer"),
        ("heartbeat", {}, "claimer"),
        ("update_devices", {"claimer": "a", "devices": "kind|hash"}, "devices[0]"),
        ("update_devices", {"claimer": "a", "devices": "kind|hash|7"}, "state"),
        ("done", {"id": 1, "status": "RUNNING"}, "status"),
        ("done", {"id": 1, "status": "DONE", "result": "["}, "result"),
        (
            "done",
            {"id": 1, "status": "DONE", "result": '{"0": {"NET a": {"values": ["x"]}}}'},
            "NET a: values[0]",
        ),
        ("update_log", {"log": "x"}, "id"),
    ],
)
def test_a_malformed_field_is_named(pep, action, fields, named):
    assert named in pep.act(action, "admin", expect=400, **fields)
