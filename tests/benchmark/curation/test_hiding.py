import pytest
from django.utils import timezone

from benchmark.history import scan, watches
from benchmark.models import Alert, Result, Watch
from tests.rig.api import latency

STEADY = (100, 101, 99, 100, 102)


def alerts(api):
    return [alert["title"] for alert in api.get("alerts?all=true")["alerts"]]


def store(api, name, value):
    api.store(latency(value), user_identifier=name)
    scan.scan_new_results()


def test_a_hidden_job_is_left_out_until_it_is_brought_back(api, run, medians):
    run(1, user_identifier="nightly")
    bad = run(2, user_identifier="nightly")
    assert api.post("run/hide", {"job": bad})["hidden"]
    for query in ("", "user_identifier=nightly", "model=tiny", "where=p50 > 0", "q=tiny"):
        assert medians(query) == [1]
    assert len(api.results()) == 2
    assert medians("hidden=only") == [2]
    assert medians("hidden=include") == [1, 2]

    view = api.post("run/hide", {"user_identifier": "nightly", "hidden": False}, who="admin")
    assert medians() == [1, 2]
    said = [(change["action"], change["user"]) for change in view["changes"]]
    assert said == [("unhidden", "admin"), ("hidden", "user")]


def test_results_that_come_after_their_job_is_hidden_are_hidden(api, medians):
    api.report()
    job, attempt = api.new_job(), api.take()
    api.post("run/hide", {"job": job})
    api.store(latency(1), attempt=attempt, who="agent")
    assert medians() == []
    assert medians("hidden=only") == [1]


def test_a_hidden_runs_alert_goes_and_comes_back_with_it(api):
    for number, value in enumerate([*STEADY, 150]):
        store(api, f"s{number}", value)
    (title,) = alerts(api)
    api.post("run/hide", {"user_identifier": "s5"})
    store(api, "s6", 100)
    assert alerts(api) == []
    api.post("run/hide", {"user_identifier": "s5", "hidden": False})
    scan.scan_new_results()
    assert alerts(api) == [title]


def test_a_run_that_is_hidden_in_time_raises_no_alert(api):
    for number, value in enumerate(STEADY):
        store(api, f"s{number}", value)
    api.store(latency(150), user_identifier="bad")
    api.post("run/hide", {"user_identifier": "bad"})
    store(api, "next", 100)
    assert not Alert.objects.exists()


@pytest.mark.parametrize("action", ["hide", "delete"])
def test_a_real_change_outlives_the_run_that_showed_it_first(api, action):
    for number, value in enumerate([*STEADY, 150, 160]):
        store(api, f"s{number}", value)
    api.post(f"run/{action}", {"user_identifier": "s5"})
    scan.scan_new_results()
    (title,) = alerts(api)
    assert "160" in title


@pytest.mark.parametrize("action", ["label", "hide", "delete"])
def test_only_the_owner_or_an_admin_changes_a_run(api, run, medians, action):
    asked = {"job": run(), "note": "mine"}
    api.post(f"run/{action}", asked, who=None, status=401)
    for who in ("user-2", "agent"):
        refused = api.post(f"run/{action}", asked, who=who, status=403)
        assert "Only they or an admin" in refused["error"]
    assert medians("where=note = ''") == [100]
    api.post(f"run/{action}", asked, who="admin")
    assert medians("where=note = ''") == []


@pytest.mark.parametrize("action", ["hide", "delete"])
def test_the_return_from_a_bad_runs_level_is_no_change(api, action):
    for name, level in [("good", 100), ("bad", 150), ("later", 100)]:
        for number in range(6):
            store(api, name, level + number / 10)
    assert len(api.get("alerts")["alerts"]) == 2
    api.post(f"run/{action}", {"user_identifier": "bad"})
    scan.scan_new_results()
    assert api.get("alerts")["alerts"] == []


def test_a_change_that_hiding_dismissed_comes_back_with_the_run(api):
    for name, level in [("first", 150), ("later", 100)]:
        for number in range(6):
            store(api, name, level + number / 10)
    store(api, "earliest", 100)
    Result.objects.filter(batch__user_identifier="earliest").update(time="2020-01-01T00:00Z")
    before = api.get("alerts")["alerts"]
    assert [alert["cause"] for alert in before] == ["unconfirmed"]

    api.post("run/hide", {"user_identifier": "first"})
    assert api.get("alerts")["alerts"] == []
    api.post("run/hide", {"user_identifier": "first", "hidden": False})
    assert api.get("alerts")["alerts"] == before


def end_watched_job(api, state):
    job = api.new_job(expect_every=3600)
    api.finish(api.take(), state)
    watches.check()
    return job


@pytest.mark.parametrize("action", ["hide", "delete"])
def test_the_next_failure_is_told_once_the_first_is_tidied_away(api, action):
    api.report()
    api.post(f"run/{action}", {"job": end_watched_job(api, "USER_ERROR")})
    assert alerts(api) == []
    end_watched_job(api, "USER_ERROR")
    assert alerts(api) == ["tiny on box fails"]


@pytest.mark.parametrize("action", ["hide", "delete"])
def test_silence_is_told_though_the_last_job_is_tidied_away(api, action):
    api.report()
    job = end_watched_job(api, "DONE")
    Watch.objects.update(due_at=timezone.now())
    watches.check()
    api.post(f"run/{action}", {"job": job})
    assert alerts(api) == ["tiny on box has stopped reporting"]


def test_a_hidden_jobs_work_is_measured_anew_and_once(api):
    api.report()
    jobs = []
    for _ in range(3):
        jobs.append(api.new_job(user_identifier="nightly"))
        assert api.new_job(user_identifier="nightly") == jobs[-1]
        api.post("run/hide", {"job": jobs[-1]})
    assert len(set(jobs)) == 3
