"""Two users who give their submissions the same name."""

import json

import pytest

from benchmark.accounts import renaming
from tests.rig.api import latency, plan


@pytest.fixture
def nightlies(run):
    return run(1, user_identifier="nightly"), run(2, user_identifier="nightly", who="user-2")


def submission(api, name, who):
    return api.get(f"submissions?user_identifier={name}", who=who)


def test_each_result_url_finds_its_own_whoever_opens_it(api, nightlies, medians, client):
    urls = [submission(api, "nightly", who)["result_url"] for who in ("user", "user-2")]
    assert [url.partition("?")[2] for url in urls] == [
        "user_identifier=nightly",
        "user_identifier=user-2%2Fnightly",
    ]
    for url, expected in zip(urls, [1, 2], strict=True):
        download = url.replace("visualize?", "visualize.json?")
        answer = api.call("GET", download.removeprefix("http://testserver"), who="user-2")
        assert f'"p50":{expected}.0' in answer.getvalue().decode()
        assert f'"p50":{3 - expected}.0' not in answer.getvalue().decode()


def test_a_name_means_the_callers_own(api, nightlies, medians):
    for who, job, value in zip(["user", "user-2"], nightlies, [1, 2], strict=True):
        assert medians("user_identifier=nightly", who=who) == [value]
        assert medians(f"user_identifier=nightly&user={who}", who="admin") == [value]
        assert medians(f"user_identifier={who}/nightly", who="user-2") == [value]
        (listed,) = api.get("jobs?user_identifier=nightly", who=who)["jobs"]
        assert (listed["id"], listed["user_identifier"]) == (job, "nightly")
    api.post("run/delete", {"user_identifier": "nightly"}, who="user-2")
    assert medians() == [1]


@pytest.mark.parametrize("who", ["user", "user-2", "admin"])
def test_the_name_that_a_caller_is_given_leads_back_to_the_same_job(api, nightlies, who):
    for job in api.get("jobs", who=who)["jobs"]:
        found = submission(api, job["user_identifier"], who)
        assert [listed["id"] for listed in found["jobs"]] == [job["id"]]
        assert found["user_identifier"] == job["user_identifier"]


def test_the_second_users_repeat_makes_no_job_twice(api):
    api.report()
    first, second, repeat = (
        api.submit(plan(), user_identifier="nightly", who=who)
        for who in ("user", "user-2", "user-2")
    )
    assert first["id"] != second["id"] == repeat["id"]
    assert repeat["created"] == 0


def test_a_deleted_submissions_address_goes_to_nobody_else(api, run, medians):
    run(1, user_identifier="nightly")
    api.post("run/delete", {"user_identifier": "nightly"})
    run(2, user_identifier="nightly", who="user-2")
    assert medians("user_identifier=nightly") == []


def test_imports_of_one_name_stay_apart_too(api, medians):
    api.store(latency(1), user_identifier="log")
    assert api.store(latency(2), user_identifier="log", who="user-2")["result_url"].endswith(
        "user-2%2Flog"
    )
    assert medians("user_identifier=log") == [1]
    assert medians("user_identifier=log", who="user-2") == [2]


def test_a_name_outlasts_a_squatter_a_long_name_and_a_renaming(api, run, medians):
    long = "n" * 200
    for value, (who, name) in enumerate(
        [("user", "user-2/x"), ("user", "x"), ("user-2", "x"), ("user", long), ("user-2", long)]
    ):
        run(value, user_identifier=name, who=who)
        assert medians(f"user_identifier={name}", who=who) == [value]
    renaming.move_work("user-2", "grace")
    assert medians("user_identifier=x", who="user-2") == [2]
    assert medians("user_identifier=user-2/x-2") == [2]


def test_a_name_with_a_slash_does_not_take_the_way_to_anothers_run(api, run, medians):
    run(1, user_identifier="fix")
    run(2, user_identifier="user/fix", who="user-2")
    assert medians("user_identifier=user/fix", who="admin") == [1]
    assert medians("user_identifier=user/fix", who="user-2") == [2]


def test_fai_peps_rows_stay_out_of_anothers_submission_and_are_their_senders(api, run, medians):
    run(1, user_identifier="nightly")
    names = {"type": "NET", "metric": "latency", "user": "ada", "user_identifier": "nightly"}
    row = json.dumps({"normal": names, "normvector": {"values": [2]}})
    api.post("/benchmark/store-result", {"logs": json.dumps([{"message": row}])}, who="user-2")
    assert medians("user_identifier=nightly") == [1]
    assert medians("user_identifier=nightly", who="user-2") == [2]
    renaming.move_work("user-2", "grace")
    api.post("run/delete", {"user_identifier": "nightly"}, who="user-2")
    assert medians() == [1]


def send_row(api, value, user, who):
    names = {"type": "NET", "metric": "latency", "user": user, "user_identifier": "nightly"}
    row = json.dumps({"normal": names, "normvector": {"values": [value]}})
    api.post("/benchmark/store-result", {"logs": json.dumps([{"message": row}])}, who=who)


def test_two_users_rows_of_one_name_stay_apart_with_no_submission(api, medians):
    for value in (1, 3):
        send_row(api, value, user="ada", who="user")
        send_row(api, value + 1, user="grace", who="user-2")
    assert medians("user_identifier=nightly") == [1, 3]
    assert medians("user_identifier=nightly", who="user-2") == [2, 4]


def test_the_parts_of_one_dump_keep_their_name_whoever_sends_them(api, medians):
    send_row(api, 1, user="ada", who="user")
    send_row(api, 2, user="grace", who="user")
    send_row(api, 3, user="ada", who="user-2")
    assert medians("user_identifier=nightly", who="admin") == [1, 2, 3]
