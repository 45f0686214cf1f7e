import re
from datetime import timedelta

import pytest
from django.db import IntegrityError, OperationalError, connection, transaction
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from benchmark.jobs import leases, queue
from benchmark.models import Attempt, Device, Job
from tests.rig.api import device, latency, plan


def run_out(attempt):
    Attempt.objects.filter(pk=attempt).update(lease_until=timezone.now() - timedelta(seconds=1))


def serve_all(api):
    """The names of the jobs, in the order in which one device is given them."""
    names = []
    while assignments := api.claim()["assignments"]:
        names.append(assignments[0]["plan"]["cells"][0]["model"]["name"])
        api.finish(assignments[0]["attempt"])
    return names


def test_a_job_goes_from_queue_to_done(api):
    api.report()
    job = api.new_job(commit="abc")
    assert (
        api.job(job).items()
        >= {"status": "QUEUE", "device": "box", "commit": "abc", "user": "user"}.items()
    )
    attempt = api.take()
    assert api.job(job)["status"] == "CLAIMED"
    api.update(attempt)
    assert api.job(job)["status"] == "RUNNING"
    api.finish(attempt)
    assert (
        api.job(job).items()
        >= {"status": "DONE", "error": None, "attempts": 1, "device_hash": "a"}.items()
    )


def test_users_take_turns(api):
    api.report()
    api.submit(*(plan(f"a{n}") for n in range(5)))
    api.finish(api.take())
    api.submit(plan("b0"), plan("b1"), who="user-b")
    api.submit(plan("c0"), who="user-c")
    assert serve_all(api) == ["a1", "b0", "c0", "a2", "b1", "a3", "a4"]


def test_a_higher_priority_goes_first(api):
    api.report()
    api.submit(plan("low"), priority=-1)
    api.submit(plan("usual"))
    api.submit(plan("urgent"), priority=5)
    assert serve_all(api) == ["urgent", "usual", "low"]


def test_a_job_stays_in_its_queue(api):
    api.report()
    api.report(device("b"), who="agent-2", queue="nightly")
    api.submit(queue="nightly")
    assert api.claim()["assignments"] == []
    assert len(api.claim("agent-2")["assignments"]) == 1
    assert "default, nightly" in api.submit(queue="weekly", status=400)["error"]


def test_a_device_runs_one_job_at_a_time(api):
    api.report(device("a"), device("b"))
    api.submit(plan("x"), plan("y"), plan("z"))
    assignments = api.claim()["assignments"]
    assert sorted(assignment["hash"] for assignment in assignments) == ["a", "b"]
    assert (
        api.claim(holding=[assignment["attempt"] for assignment in assignments])["assignments"]
        == []
    )


@pytest.mark.parametrize("same", ["job", "device"])
def test_the_database_refuses_a_second_live_attempt(api, same):
    api.report(device("a"))
    api.submit(plan("x"), plan("y"))
    second = Attempt.objects.get(pk=api.take())
    api.report(device("a"), device("b"))
    second.pk = None
    if same == "job":
        second.device = Device.objects.get(hash="b")
    else:
        second.job = Job.objects.get(status="QUEUE")
    with pytest.raises(IntegrityError), transaction.atomic():
        second.save()


def test_an_assignment_whose_answer_was_lost_is_sent_again(api):
    api.report()
    job = api.new_job()
    assert api.take() == api.take()
    assert api.job(job)["attempts"] == 1


def test_a_lost_lease_can_write_nothing_even_before_it_is_swept(api):
    api.report()
    api.new_job()
    attempt = api.take()
    run_out(attempt)
    assert api.store(latency(1), attempt=attempt, who="agent", status=409)["code"] == "lease_lost"
    api.update(attempt, logs=[{"sequence": 0, "text": "late"}], status=409)
    api.finish(attempt, status=409)
    assert api.claim(holding=[attempt])["stop"] == [attempt]
    assert api.results() == []


def test_another_agents_token_cannot_write_to_an_attempt(api):
    api.report()
    api.new_job()
    attempt = api.take()
    api.finish(attempt, who="agent-2", status=409)
    api.store(latency(1), attempt=attempt, who="user", status=409)


def test_a_heartbeat_renews_the_lease(api):
    api.report()
    api.new_job()
    attempt = api.take()
    soon = timezone.now() + timedelta(seconds=5)
    Attempt.objects.update(lease_until=soon)
    api.claim(holding=[attempt])
    assert Attempt.objects.get().lease_until > soon + timedelta(seconds=20)


def test_only_the_last_attempts_results_count(api):
    api.report()
    job = api.new_job()
    first = api.take()
    api.store(latency(1), attempt=first, who="agent")
    run_out(first)
    queue.expire()
    assert api.job(job)["status"] == "QUEUE"
    second = api.take()
    api.store(latency(2), attempt=second, who="agent")
    api.finish(second)
    assert [result["values"] for result in api.results(f"job={job}")] == [[2]]


def test_the_labs_errors_are_retried_three_times(api):
    api.report()
    job = api.new_job()
    for _ in range(4):
        assert api.job(job)["status"] == "QUEUE"
        api.finish(api.take(), "FAILED", "cable")
        assert api.claim()["assignments"] == [], (
            "the device is set aside until its agent has checked it"
        )
        api.report()
    assert api.job(job).items() >= {"status": "FAILED", "attempts": 4}.items()
    assert api.job(job)["error"] == "The lab failed 4 times. The last time: cable"


@pytest.mark.parametrize("state", ["USER_ERROR", "TIMEOUT"])
def test_the_users_errors_are_not_retried(api, state):
    api.report()
    job = api.new_job()
    api.finish(api.take(), state, "why")
    assert api.job(job).items() >= {"status": state, "error": "why", "attempts": 1}.items()


def test_an_end_that_is_sent_twice_changes_nothing(api):
    api.report()
    job = api.new_job()
    attempt = api.take()
    api.finish(attempt)
    api.finish(attempt, "FAILED")
    assert api.job(job)["status"] == "DONE"


def test_a_restarted_agents_job_is_queued_again_at_once(api):
    api.report()
    job = api.new_job()
    api.update(api.take())
    api.report(session="new")
    assert api.claim(status=409)["code"] == "replaced"
    assert len(api.claim(session="new")["assignments"]) == 1
    assert api.job(job)["attempts"] == 2


def test_an_agent_that_heartbeats_forever_is_timed_out(api):
    api.report()
    job = api.new_job()
    api.take()
    Attempt.objects.update(deadline=timezone.now())
    queue.expire()
    assert api.job(job)["status"] == "TIMEOUT"


def test_a_server_that_was_away_gives_agents_a_new_lease(api):
    api.report()
    job = api.new_job()
    attempt = api.take()
    run_out(attempt)
    queue.extend_leases()
    queue.expire()
    api.finish(attempt)
    assert api.job(job).items() >= {"status": "DONE", "attempts": 1}.items()


def test_a_server_that_was_away_past_a_jobs_time_limit_still_takes_its_results(api):
    api.report()
    job = api.new_job()
    attempt = api.take()
    run_out(attempt)
    Attempt.objects.update(deadline=timezone.now())
    queue.extend_leases()
    queue.expire()
    api.store(latency(1), attempt=attempt, who="agent")
    api.finish(attempt)
    assert (api.job(job)["status"], len(api.results())) == ("DONE", 1)


def test_a_restart_does_not_shorten_a_jobs_time_limit(api):
    api.report()
    api.new_job()
    api.take()
    deadline = Attempt.objects.get().deadline
    queue.extend_leases()
    assert Attempt.objects.get().deadline == deadline


def test_a_cancelled_job_keeps_its_device_until_the_agent_has_stopped_it(api):
    api.report()
    running, waiting = (job["id"] for job in api.submit(plan("x"), plan("y"))["jobs"])
    attempt = api.take()
    assert api.post(f"jobs/{running}/cancel")["status"] == "KILLED"
    assert api.claim(holding=[attempt]).items() >= {"stop": [attempt], "assignments": []}.items()
    api.store(latency(1), attempt=attempt, who="agent")
    api.finish(attempt, "KILLED")
    assert api.claim()["assignments"][0]["job"] == waiting
    assert api.job(running).items() >= {"status": "KILLED", "error": "Cancelled by user."}.items()
    assert len(api.results(f"job={running}")) == 1


def test_only_its_owner_or_an_admin_cancels_a_job(api):
    api.report()
    job = api.new_job()
    api.post(f"jobs/{job}/cancel", who="user-2", status=403)
    assert api.post(f"jobs/{job}/cancel", who="admin")["status"] == "KILLED"


def test_cancelling_an_ended_job_changes_nothing(api):
    api.report()
    job = api.new_job()
    api.finish(api.take())
    assert api.post(f"jobs/{job}/cancel")["status"] == "DONE"


def test_a_device_in_maintenance_gets_no_job_whatever_its_agent_says(api):
    api.report()
    api.post("devices/maintenance", {"hash": "a", "on": True, "reason": "new battery"}, who="agent")
    api.report()
    job = api.new_job()
    assert api.claim()["assignments"] == []
    assert api.job(job)["waiting"] == "its device is in maintenance (new battery)"
    assert (
        api.get("devices")["devices"][0].items()
        >= {"status": "maintenance", "advice": "new battery"}.items()
    )
    api.post("devices/maintenance", {"hash": "a", "on": False}, who="agent")
    assert api.take()


def test_a_claim_sorts_no_line_though_the_statistics_are_from_before_it(api):
    api.report()
    job = Job.objects.get(pk=api.new_job())

    def copy(status):
        shared = {
            "submission": job.submission,
            "plan": job.plan,
            "time_limit": 1,
            "queue": job.queue,
            "kind": job.kind,
        }
        Job.objects.bulk_create(
            Job(digest=f"{status}{n}", status=status, device_set="", **shared) for n in range(1500)
        )

    with connection.cursor() as cursor:
        copy("DONE")
        cursor.execute("ANALYZE benchmark_job")
        copy("QUEUE")
        with CaptureQueriesContext(connection) as claim:
            api.take()
        looks = [
            query["sql"]
            for query in claim
            if "LIMIT 1" in query["sql"] and "benchmark_job" in query["sql"]
        ]
        assert len(looks) == 3
        for sql in looks:
            cursor.execute(f"EXPLAIN {'QUERY PLAN' * (connection.vendor == 'sqlite')} {sql}")
            assert set(re.findall(r"job_(?:sets|line|turns|status)", str(cursor.fetchall()))) == {
                "job_sets"
            }


def test_an_agent_that_is_heard_first_after_an_outage_keeps_its_lease(api):
    api.report()
    job = api.new_job()
    attempt = api.take()
    Attempt.objects.update(lease_until=timezone.now())
    leases.note_failure(OperationalError("database is locked"))
    assert api.get("/healthz", status=503)["error"] == "The database takes no writes."
    api.finish(attempt)
    assert (api.job(job)["status"], api.job(job)["attempts"]) == ("DONE", 1)
