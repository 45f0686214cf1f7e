import pytest
from django.utils import timezone

from benchmark.jobs import queries
from benchmark.models import Device, Job, Submission
from tests.rig.api import device, plan


@pytest.fixture
def rack(api):
    phone = {"platform": "android", "facts": {"abis": ["arm64-v8a"], "memory": 8 * 10**9}}
    tagged = {"platform": "android", "facts": {"abis": ["arm64-v8a"], "tags": ["cooled"]}}
    api.report(
        device("p1", "Pixel-8", **phone),
        device("p2", "Pixel-8", **tagged),
        device("s1", "SM-G9", **phone),
        device(),
    )
    return api


@pytest.mark.parametrize(
    ("selectors", "kinds"),
    [
        (["Pixel-8"], ["Pixel-8"]),
        (["pixel*"], ["Pixel-8"]),
        (["s1"], ["SM-G9"]),
        (["android"], ["Pixel-8", "SM-G9"]),
        (["host", "tag:cooled"], ["Pixel-8", "box"]),
        (["p1", "p2", "Pixel-8"], ["Pixel-8"]),
    ],
)
def test_each_selected_kind_gets_one_job(rack, selectors, kinds):
    assert sorted(job["device"] for job in rack.submit(devices=selectors)["jobs"]) == kinds


@pytest.mark.parametrize(
    ("selector", "test", "serial"),
    [
        ("p2", {}, "p2"),
        ("tag:cooled", {}, "p2"),
        ("Pixel-8", {"requires": {"memory": "6 GB"}}, "p1"),
    ],
)
def test_a_narrowed_job_goes_only_to_its_devices(rack, selector, test, serial):
    rack.submit(plan("x", **test), plan("y", **test), devices=[selector])
    assert [assignment["hash"] for assignment in rack.claim()["assignments"]] == [serial]


def test_a_selector_that_matches_nothing_is_refused_with_the_devices(rack):
    error = rack.submit(devices=["host", "pixel9"], status=400)["error"]
    assert error.startswith('No device matches "pixel9".')
    assert "Pixel-8 (2 idle)" in error
    assert not Submission.objects.exists()


def test_several_kinds_need_a_choice(rack):
    assert "--devices" in rack.submit(status=400)["error"]


def test_an_empty_lab_says_how_to_start_an_agent(api):
    assert "ailab agent" in api.submit(status=400)["error"]


def test_a_requirement_that_no_device_meets_is_named(rack):
    error = rack.submit(plan(requires={"abi": "riscv64"}), devices=["SM-G9"], status=400)["error"]
    assert "needs ABI riscv64, has arm64-v8a" in error


def test_host_side_commands_need_an_agent_that_allows_them(rack):
    error = rack.submit(plan(preprocess={"commands": ["true"]}), devices=["SM-G9"], status=400)[
        "error"
    ]
    assert "--host-commands" in error


def test_a_job_says_why_it_waits(api):
    api.report()
    _, second = (job["id"] for job in api.submit(plan("x"), plan("y"))["jobs"])
    api.take()
    assert api.job(second)["waiting"] == "its device is busy"
    Device.objects.update(online_until=timezone.now())
    assert api.submit()["jobs"][0]["waiting"] == "its device is offline"


def test_the_reason_counts_the_devices_of_a_kind(rack):
    Device.objects.update(maintenance="battery")
    (job,) = rack.submit(devices=["Pixel-8"])["jobs"]
    assert job["waiting"] == "its 2 devices are in maintenance (battery)"
    Device.objects.filter(hash="p1").update(maintenance="", state="offline")
    assert (
        rack.job(job["id"])["waiting"]
        == "of its devices, 1 is in maintenance (battery), 1 is offline"
    )


def test_a_job_that_was_claimed_just_now_does_not_wait_for_itself(api):
    api.report()
    read_before = Job.objects.get(pk=api.new_job())
    api.take()
    assert queries.waiting_reasons([read_before]) == {read_before.pk: ""}


def test_a_request_that_is_sent_twice_makes_its_jobs_once(api):
    api.report()
    first = api.submit(plan(), plan(), user_identifier="x")
    again = api.submit(plan(), plan(), user_identifier="x")
    assert (first["created"], again["created"], Job.objects.count()) == (2, 0, 2)
    assert [job["id"] for job in again["jobs"]] == [job["id"] for job in first["jobs"]]


def test_other_work_under_the_same_identifier_is_added(api):
    api.report()
    api.submit(plan("x"), user_identifier="a/b <c>")
    assert [job["name"] for job in api.submit(plan("y"), user_identifier="a/b <c>")["jobs"]] == [
        "y"
    ]
    found = api.get("submissions?user_identifier=a%2Fb+%3Cc%3E")
    assert len(found["jobs"]) == 2
    assert (
        found["result_url"] == "http://testserver/benchmark/visualize?user_identifier=a%2Fb+%3Cc%3E"
    )


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ({"filename": "x", "location": "/etc/passwd"}, "has no sha256"),
        ({"filename": "x", "sha256": "0" * 64}, "is not on the server"),
        ({"filename": "../x", "sha256": "0" * 64}, "inside the job's folder"),
        ({"filename": "x", "members": {"/etc/x": "0" * 64}}, "inside the job's folder"),
    ],
)
def test_a_plan_reaches_only_uploaded_files(api, entry, cause):
    api.report()
    assert cause in api.submit(plan(), plan(input_files={"x": entry}), status=400)["error"]
    assert not Job.objects.exists()


def test_a_plan_reaches_the_agent_as_it_was_written(api):
    api.report()
    written = plan(**{"iter": 5, "cpu-list": 1, "own": {"key": [1, 2]}})
    api.submit(written)
    assert api.claim()["assignments"][0]["plan"] == written


def test_jobs_are_listed_newest_first_and_in_pages(api):
    api.report()
    api.submit(*(plan(f"m{n}") for n in range(3)))
    first = api.get("jobs?limit=2&status=queue")
    rest = api.get(first["next"].removeprefix("http://testserver"))
    assert [job["name"] for job in first["jobs"] + rest["jobs"]] == ["m2", "m1", "m0"]
    assert rest["next"] is None
