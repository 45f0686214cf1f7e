import json
from datetime import timedelta

import pytest
from django.db.models import F

from benchmark.jobs import queue
from benchmark.models import Agent, Attempt, Device
from tests.benchmark.faipep.tools import KIND, benchmarks, md5, series
from tests.rig.api import device, plan

RESULT = {"0": series(values=[1, 2, 3]) | {"meta": {}}}


def let_pass(seconds):
    """Move all that the server has noted into the past."""
    span = timedelta(seconds=seconds)
    Agent.objects.update(last_seen=F("last_seen") - span)
    Attempt.objects.update(lease_until=F("lease_until") - span)
    Device.objects.update(online_until=F("online_until") - span)
    queue.expire()


def listed(pep):
    return {found["hash"]: found["status"] for found in pep.act("list_devices")}


def test_a_job_is_claimed_word_for_word_run_and_done(pep):
    pep.add(user="ada")
    (job,) = pep.offer()
    assert (job["benchmarks"], job["user"], job["hash"], job["status"]) == (
        benchmarks(),
        "ada",
        "s1",
        "CLAIMED",
    )
    assert pep.offer() == [job], "an answer that was lost is given again"
    pep.lab("run", ids=job["id"])
    assert (pep.offer(), pep.states()) == ([], ["RUNNING"])
    for _ in range(2):
        pep.done(job["id"], RESULT, log="all well")
    record = pep.record(job["id"])
    assert (record["status"], json.loads(record["result"]), record["log"]) == (
        "DONE",
        RESULT,
        "all well",
    )
    assert [(r["job"], r["device"], r["p50"], r["unit"]) for r in pep.stored()] == [
        (job["id"], KIND, 2000, "us")
    ]


def test_each_free_device_gets_a_job_even_from_a_lab_that_names_no_hashes(pep):
    pep.lab("update_devices", devices=f"{KIND}|s1|1,{KIND}|s2|1", reset="true")
    for identifier in (1, 2, 3):
        pep.add(identifier)
    first, second = pep.offer(devices=f"{KIND},{KIND}", hashes="")
    assert (first["hash"], second["hash"]) == ("s1", "s2")
    pep.lab("run", ids=f"{first['id']},{second['id']}")
    pep.done(second["id"])
    assert [job["hash"] for job in pep.offer(hashes="")] == ["s2"]


def test_a_released_job_goes_to_the_next_lab(pep):
    pep.add()
    (job,) = pep.offer()
    for _ in range(2):
        pep.lab("release", ids=job["id"])
    assert [again["id"] for again in pep.offer("agent-2", "s2")] == [job["id"]]


@pytest.mark.parametrize(
    ("said", "becomes"),
    [("USER_ERROR",) * 2, ("TIMEOUT",) * 2, ("KILLED",) * 2, ("FAILED", "QUEUE")],
)
def test_each_of_its_endings_is_taken_and_only_its_own_fault_is_retried(pep, said, becomes):
    pep.add()
    pep.done(pep.running(), status=said)
    assert pep.states() == [becomes]


@pytest.mark.parametrize("call", ["heartbeat", "claim", "status", "update_log", "update_devices"])
def test_its_ordinary_calls_renew_its_lease_and_keep_its_devices_online(pep, call):
    pep.add()
    job = pep.running()
    fields = {
        "claim": {"devices": "other", "hashes": "s2"},
        "update_devices": {"devices": "other|s2|1"},
    }
    for _ in range(3):
        let_pass(20)
        pep.lab(call, id=job, identifier=7, **fields.get(call, {}))
    assert (pep.states(), listed(pep)["s1"]) == (["RUNNING"], "OCCUPIED")


def test_a_silent_lab_loses_its_job_and_can_write_nothing_more(pep):
    pep.add()
    job = pep.running()
    let_pass(31)
    assert (pep.states(), listed(pep)) == (["QUEUE"], {"s1": "OFFLINE"})
    assert pep.running("agent-2", "s2") == job
    pep.done(job, RESULT, expect=409)
    pep.lab("update_log", id=job, log="late", expect=409)
    assert (pep.states(), pep.stored()) == (["RUNNING"], [])


def test_another_labs_token_cannot_write_to_a_job_or_speak_in_its_name(pep):
    pep.add()
    job = pep.running()
    pep.done(job, who="agent-2", expect=409)
    for action in ("run", "release", "claim"):
        pep.lab(action, "agent-2", claimer="agent", ids=job, devices=KIND, hashes="s1", expect=409)
    assert pep.states() == ["RUNNING"]


@pytest.mark.parametrize(
    "calls",
    [[{"devices": f"{KIND}|s1|1", "reset": "true"}], [{"devices": f"{KIND}|s1|{n}"} for n in "01"]],
)
def test_a_job_that_its_lab_has_forgotten_is_queued_again(pep, calls):
    pep.add()
    pep.running()
    for fields in calls:
        assert pep.states() == ["RUNNING"]
        pep.lab("update_devices", **fields)
    assert pep.states() == ["QUEUE"]


def test_devices_follow_what_their_lab_says(pep):
    pep.lab(
        "update_devices",
        devices=f"{KIND}|s1|Phone X|arm64-v8a|9.0-28|1,box|s2|null|null|Linux 6.1|1",
        reset="true",
    )
    phone, box = sorted(pep.get("devices")["devices"], key=lambda found: found["hash"])
    assert (phone["platform"], phone["facts"]["abis"], phone["facts"]["os_version"]) == (
        "android",
        ["arm64-v8a"],
        "9.0",
    )
    assert (box["platform"], box["facts"]["os"], box["facts"]["model"]) == ("host", "Linux", "")
    pep.add()
    job = pep.running()
    pep.lab("update_devices", devices=f"{KIND}|s1|0")
    pep.done(job)
    assert listed(pep) == {"s1": "OCCUPIED", "s2": "AVAILABLE"}, "it is cooling down"
    pep.lab("update_devices", devices=f"{KIND}|s1|1,box|s2|2")
    assert listed(pep) == {"s1": "AVAILABLE", "s2": "OFFLINE"}
    pep.lab("update_devices", devices="", reset="true")
    assert set(listed(pep).values()) == {"OFFLINE"}
    assert {found["job_queue"] for found in pep.act("list_devices", job_queue="*")} == {
        "aibench_interactive"
    }


def test_a_log_that_is_sent_whole_each_time_is_kept_once_without_its_token(pep):
    pep.add()
    job = pep.running()
    for text in ("one\n", "one\ntwo é\0\n", "one\n", f"one\ntwo é\n--x {pep.token('agent')}\n"):
        pep.lab("update_log", id=job, log=text)
    assert pep.get(f"jobs/{job}/log")["text"] == "one\ntwo é\n--x REDACTED\n"
    pep.done(job, log="two é\nthe beginning was trimmed\n")
    assert pep.get(f"jobs/{job}/log")["text"] == "two é\nthe beginning was trimmed\n"


def test_a_lab_sees_that_its_own_job_is_killed_and_not_that_another_is(pep):
    pep.add(devices=f"{KIND},other")
    job = pep.running()
    pep.post(f"jobs/{job + 1}/cancel")
    assert [found["status"] for found in pep.lab("status", identifier=7)] == ["RUNNING"]
    pep.act("kill", identifier=7)
    assert [found["status"] for found in pep.lab("status", identifier=7)] == ["KILLED"]
    pep.done(job, status="KILLED")
    assert listed(pep) == {"s1": "AVAILABLE"}


def test_a_job_that_is_killed_before_it_runs_frees_its_device(pep):
    pep.add()
    pep.offer()
    pep.act("kill", identifier=7)
    pep.add(8)
    assert [job["identifier"] for job in pep.offer()] == [8]


def test_a_job_of_ours_is_written_out_for_its_lab(pep):
    pep.offer()
    entry = {"filename": "net.pb", "sha256": pep.upload(b"N")}
    (cell,) = plan(commands=["{program} {files.net} --tag {tag} --n {iter}"], iter=5, launches=3)[
        "cells"
    ]
    cell |= {"settings": {"tag": "a"}, "program": {"any": entry | {"filename": "bench"}}}
    cell["model"] |= {"files": {"net": entry}, "command_args": "--fast"}
    job = pep.new_job({"cells": [cell]})
    given = json.loads(pep.offer()[0]["benchmarks"])
    model, (test,) = given["benchmark"]["content"].values()
    assert (test["commands"], model["repeat"]) == (
        ["{program} {files.net} --tag a --n 5 --fast"],
        3,
    )
    assert model["files"]["net"]["md5"] == md5(b"N")
    for url in (
        model["files"]["net"]["location"],
        given["info"]["treatment"]["programs"]["program"]["location"],
    ):
        assert b"".join(pep.client.get(url, **pep.login("agent")).streaming_content) == b"N"
    pep.done(job)
    assert "no samples" in pep.job(job)["error"]


@pytest.mark.parametrize(
    ("test", "lacking"),
    [
        ({"budget": {"latency": {"p50": "1 ms"}}}, '"budget"'),
        ({"commands": []}, "built-in"),
        ({"commands": ["a | b"]}, "shell"),
        ({"commands": ["run {tag}"], "tag": "two words"}, "quotes"),
    ],
)
def test_a_job_that_its_lab_cannot_run_is_refused_or_left_for_our_agent(pep, test, lacking):
    pep.offer(devices="box")
    assert lacking in pep.submit(plan(**test), status=400)["error"]
    pep.report(device("ours"), who="agent-2")
    pep.submit(plan(**test))
    assert pep.offer(devices="box") == []
    assert pep.take("agent-2")


def test_such_a_job_does_not_go_to_a_lab_that_joins_later_or_hold_up_others(pep):
    pep.report(device("ours"), who="agent-2")
    pep.submit(plan(commands=[]))
    suitable = pep.new_job(plan())
    assert [job["id"] for job in pep.offer(devices="box")] == [suitable]
