import re

import pytest
from django.contrib.auth.models import User
from django.utils import timezone

from benchmark.models import Device, Job
from tests.rig.api import device, latency, plan


def test_a_queued_job_gives_its_place_and_why_it_waits(api, read):
    api.new_job()
    api.take()
    first, second = (job["id"] for job in api.submit(plan("one"), plan("two"))["jobs"])
    other, urgent = api.new_job(who="user-2"), api.new_job(priority=5)
    assert "Next in the line for box: its device is busy" in read(f"jobs/{urgent}")
    for place, job in enumerate([first, other, second], start=2):
        assert f"Number {place} in the line" in read(f"jobs/{job}")
    assert f"{second} two box 4 its device is busy" in read("queue")


def test_a_finished_job_shows_its_numbers_conditions_command_attempts_and_artifacts(
    api, read, reader
):
    job = api.new_job(commit="4be1c07d9a2f6e11")
    api.finish(api.take(), "FAILED", "The cable came loose.")
    api.report()
    attempt = api.take()
    conditions = {
        "temperature_after": 58.5,
        "temperature_before": 41,
        "throttled": True,
        "throttling_note": "Too hot.",
    }
    api.store(
        latency(1000, 2000, 6000),
        who="agent",
        attempt=attempt,
        command="run --it",
        conditions=conditions,
    )
    api.finish(
        attempt, artifacts=[{"name": "t/out.html", "sha256": (sha256 := api.upload(b"<p>"))}]
    )
    text = read(f"jobs/{job}")
    for words in [
        "latency 2 ms 3 ms",
        "Temperature 41 °C before, 58.5 °C after Throttled yes",
        "Too hot.",
        "run --it",
        "commit 4be1c07d9a2f",
        "lab error The cable came loose.",
        "t/out.html 3 B",
    ]:
        assert words in text
    assert f"/api/v1/files/{sha256}?name=out.html" in reader.get(f"/benchmark/jobs/{job}").text
    assert "data-live" not in reader.get(f"/benchmark/jobs/{job}").text


def test_a_failed_job_says_whose_fault_it_is_and_which_budgets_broke(api, read):
    job = api.new_job()
    budget = {
        "identifier": "t",
        "metric": "latency",
        "unit": "us",
        "statistic": "p50",
        "at_most": True,
    }
    outcome = {
        "status": "USER_ERROR",
        "error": "It crashed.",
        "cells": [
            {"identifier": "t", "status": "DONE"},
            {"identifier": "t", "params": {"batch": 64}, "status": "TIMEOUT", "error": "Too slow."},
        ],
        "budgets": [budget | {"value": 23100, "limit": 20000, "broken": True}],
    }
    api.update(api.take(), outcome=outcome)
    text = read(f"jobs/{job}")
    assert "The spec or the program is at fault, so the lab did not try again. It crashed." in text
    assert "latency p50 23.1 ms at most 20 ms broken" in text
    assert "t (batch=64) timed out Too slow." in text
    assert "user error 1 budget broken It crashed." in read("submission?user_identifier=s1")


def test_a_long_log_shows_its_end_and_downloads_whole(api, read, reader):
    job, attempt = api.new_job(), api.take()
    chunks = [{"sequence": n, "text": f"chunk {n}\n" + "<line>\n" * 9000} for n in range(50)]
    api.update(attempt, logs=[*chunks, {"sequence": 50, "text": "the last words\n"}])
    text = read(f"jobs/{job}")
    assert text.endswith("<line> the last words")
    assert "chunk 49" not in text
    assert '<span id="log-cut" class="muted">' in reader.get(f"/benchmark/jobs/{job}").text
    whole = reader.get(f"/benchmark/jobs/{job}/log")
    assert whole.headers["Content-Disposition"].startswith("attachment")
    assert (
        whole.getvalue().decode() == "".join(chunk["text"] for chunk in chunks) + "the last words\n"
    )


def test_a_large_submission_is_paged_and_not_long_polled(
    api, read, reader, django_assert_max_num_queries
):
    api.submit(*[plan(f"model{n}") for n in range(260)])
    api.finish(api.take(), "TIMEOUT", "Too slow.")
    with django_assert_max_num_queries(15):
        text = read("submission?user_identifier=s1&page=6")
    assert "All 260 259 queued 1 timed out" in text
    assert "251 to 260 of 260" in text
    assert "model259" in text
    assert "model0 " not in text
    assert "model1 " not in read("submission?user_identifier=s1&status=TIMEOUT")
    assert 'data-live=""' in reader.get("/benchmark/submission?user_identifier=s1").text


def test_the_queue_numbers_each_line_by_itself_across_pages(api, read):
    api.report(device(), device("b", "crate"))
    api.submit(*[plan(f"model{n}") for n in range(60)], devices=["box", "crate"])
    text = read("queue?page=2")
    assert "model50 box 51 " in text
    assert "model0 crate 1 " in text
    assert "model39 crate 40 " in text
    assert "model40 crate" not in text
    assert "Waiting 60" in read("queue?device=crate")


def test_imported_results_have_a_submission_page_without_jobs(api, read):
    api.store(
        latency(1500),
        {"metric": "backend", "info_string": "XNNPACK"},
        user_identifier="a&b",
        device="Pixel",
    )
    text = read("submission?user_identifier=a%26b")
    assert "Stored by user with no job" in text
    assert "on Pixel latency 1.5 ms" in text
    assert "backend XNNPACK" in text


@pytest.mark.parametrize(
    ("path", "status", "words"),
    [
        ("jobs/7777", 404, "There is no job 7777"),
        ("results/7777", 404, "There is no result 7777"),
        ("results/7777/graph", 404, "There is no result 7777"),
        ("submission?user_identifier=nobody", 404, 'There is no submission "nobody"'),
        ("submission?user_identifier=s1&status=asleep", 400, '"ASLEEP" is not a state of a job'),
        ("submission?user_identifier=s1&page=-9999999999999999999999", 200, "tiny"),
        ("queue?page=x&device=none", 200, "Nothing runs or waits"),
        ("devices?status=asleep", 200, "No asleep device"),
        ("alerts?page=9999999999999999999999", 200, "No alert is open"),
        ("compare?job=x", 400, "job: should be a whole number"),
        ("compare?control=a&treatment=b&margin=nan", 400, "margin"),
        ("compare?control=a&treatment=b", 400, 'No results are stored under "a"'),
        ("compare/graph", 400, "Choose two submissions, or two devices"),
    ],
)
def test_a_wrong_address_is_a_message(api, read, path, status, words):
    api.new_job()
    assert words in read(path, status)


def test_no_page_is_open_on_a_public_lab(api, reader, settings):
    job = api.new_job()
    settings.AILAB_PUBLIC_URL = "http://lab.test"
    pages = [
        "submission",
        f"jobs/{job}",
        f"jobs/{job}/log",
        "results/1",
        "results/1/graph",
        "compare",
        "compare/graph",
    ]
    for path in [*pages, "queue", "devices", "alerts", "tokens"]:
        assert reader.get(f"/benchmark/{path}").url.startswith("/sign-in?"), path


def test_a_waiting_job_gives_the_reasons_for_its_devices_maintenance(api, read):
    api.report(*[device(name) for name in "abcde"])
    job = api.new_job()
    Device.objects.update(maintenance="New fan")
    for path in (f"jobs/{job}", "queue", "submission?user_identifier=s1", f"visualize?job={job}"):
        assert "its 5 devices are in maintenance (New fan)" in read(path)
    for name in "abcd":
        Device.objects.filter(hash=name).update(maintenance=f"Cable {name}")
    assert "(Cable a; Cable b; Cable c; …)" in read(f"jobs/{job}")


def test_a_crash_shows_its_whole_reason_without_colours_and_the_log_around_it(api, read, reader):
    job, attempt = api.new_job(), api.take()
    cause = "\x1b[31mout of <arena>\x1b[0m"
    # The line is cut in two by the chunks, and lies far above the log's end.
    texts = [
        "early\n" * 9000 + "just before\n" + cause[:9],
        cause[9:] + "\njust after\n",
        *["a later line\n" * 3000] * 3,
        "the last words\n",
    ]
    api.update(attempt, logs=[{"sequence": n, "text": text} for n, text in enumerate(texts)])
    warnings = ("\n  " + "a warning " * 20) * 7
    error = f"It crashed.\nThe end of stderr:{warnings}\n  {cause}\nThe end of stdout:\n  early"
    api.finish(attempt, "USER_ERROR", error)

    for path in (f"jobs/{job}", f"visualize?job={job}"):
        assert "a warning out of <arena> The end of stdout" in read(path)
        assert "[31m" not in read(path)
    assert "It crashed. out of <arena>" in read("submission?user_identifier=s1")
    marked = 'just before\n<mark id="cause">out of &lt;arena&gt;\n</mark>just after'
    assert marked in reader.get(f"/benchmark/jobs/{job}").text
    assert "This is the part around the error." in read(f"jobs/{job}")


def test_an_error_that_quotes_nothing_in_the_log_leaves_it_at_its_end(api, read):
    job, attempt = api.new_job(), api.take()
    api.update(attempt, logs=[{"sequence": 0, "text": "\x1b[1mthe last words\x1b[0m\n"}])
    api.finish(attempt, "USER_ERROR", "It crashed.\n  elsewhere")
    assert read(f"jobs/{job}").endswith("Download the whole log the last words")


def test_the_page_of_what_was_deleted_says_so(api, account, read):
    first, second = (job["id"] for job in api.submit(plan("one"), plan("two"))["jobs"])
    submission = Job.objects.get(pk=first).submission_id
    admin = account("root", is_staff=True)
    User.objects.update(is_superuser=True)
    admin.post(f"/admin/benchmark/job/{first}/delete/", {"post": "yes"})
    admin.post(f"/admin/benchmark/submission/{submission}/delete/", {"post": "yes"})

    deleted = f"was deleted by root on {timezone.now():%Y}"
    for path in (f"jobs/{first}", f"jobs/{first}/log", f"compare?job={first}"):
        assert f"Job {first} {deleted}" in read(path, 404)
    assert f"Job {first} {deleted}" in read(f"visualize?job={first}")
    assert f'Submission "s1" {deleted}' in read("visualize?user_identifier=s1")
    assert deleted in admin.post(f"/benchmark/jobs/{first}/again").text
    assert f'Submission "s1" {deleted}' in read("submission?user_identifier=s1", 404)
    assert f"Job {second} {deleted}" in read(f"jobs/{second}", 404)
    assert "An admin may have deleted it" in read(f"jobs/{second + 1}", 404)


def test_each_tab_is_titled_by_what_it_shows(api, reader):
    job = api.new_job()
    titles = {
        "visualize": "Results",
        "visualize?model=a&device=b&chart=history&sort=p50": "a, b, history · Results",
        "visualize?user_identifier=s1&scope=operator": "submission s1, scope operator · Results",
        "visualize?q=<b>": "&lt;b&gt; · Results",
        f"jobs/{job}": f"Job {job} queued: tiny on box",
        "queue?device=box": "Queue: box",
        "devices?q=a&status=idle": "Devices: a (idle)",
        "alerts?show=all": "All alerts",
    }
    for path, title in titles.items():
        text = reader.get(f"/benchmark/{path}").text
        assert re.findall("<title>(.*) · ailab</title>", text) == [title]
