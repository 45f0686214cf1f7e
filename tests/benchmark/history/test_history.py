import json
import threading
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from django.utils import timezone

from benchmark.history import confirmation, scan, watches, webhook
from benchmark.jobs import reruns
from benchmark.models import Alert, Batch, Job, Watch
from tests.rig.api import latency, plan


@pytest.fixture
def commit(api):
    """Runs a job for the next commit, and then the server's periodic tasks."""
    api.report()
    count = iter(range(1000))

    def commit(value, day=None, state="DONE", conditions=None, metric="latency", **fields):
        number = next(count)
        time = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(days=number if day is None else day)
        revision = {"commit": f"c{number}", "commit_time": time.isoformat()}
        job = api.new_job(plan(build=number), **revision | fields)
        work(api, value, state, conditions, metric)
        return job

    return commit


def work(api, value, state="DONE", conditions=None, metric="latency"):
    """Do the job that waits, and then the server's periodic tasks."""
    attempt = api.take()
    if state == "DONE":
        result = latency(value, identifier="t", net_name="tiny", metric=metric)
        api.store(result, attempt=attempt, who="agent", conditions=conditions or {})
    api.finish(attempt, state)
    scan.scan_new_results()
    watches.check()


def rerun(api, job, value, **outcome):
    (again,) = reruns.run_again(Job.objects.filter(pk=job), "user", f"again-{Job.objects.count()}")
    work(api, value, **outcome)
    return again.pk


@pytest.fixture
def jump(commit):
    for value in (100, 101, 99, 100, 102, 150):
        commit(value, branch="main")


def answer(api, verdict, control, low, high):
    """End the confirming comparison like this, and give the plan that it ran."""
    (assignment,) = api.claim()["assignments"]
    figures = {"change": (low + high) / 2, "low": low, "high": high, "margin": 0.02, "pairs": 10}
    sides = {"control": control, "treatment": control * (1 + figures["change"])}
    comparison = (
        {"identifier": "t", "metric": "latency", "primary": True, "verdict": verdict}
        | figures
        | sides
    )
    for side, value in sides.items():
        result = latency(value, identifier="t", net_name="tiny")
        api.store(result, attempt=assignment["attempt"], who="agent", side=side)
    api.update(assignment["attempt"], outcome={"status": "DONE", "comparisons": [comparison]})
    confirmation.settle_finished()
    return assignment["plan"]


@pytest.mark.parametrize(
    ("found", "cause"),
    [
        (("slower", 100, 0.45, 0.55), "code"),
        (("same", 149, -0.01, 0.01), "device"),
        (("inconclusive", 152, -0.08, 0.06), "device"),
        (("same", 101, -0.01, 0.01), "dismissed"),
        (("inconclusive", 120, -0.1, 0.7), "unconfirmed"),
    ],
)
def test_an_a_b_of_the_builds_on_either_side_says_what_changed(api, jump, found, cause):
    assert api.get("alerts")["alerts"][0]["cause"] == "confirming"
    ran = answer(api, *found)
    assert (ran["control"][0]["test"]["build"], ran["cells"][0]["test"]["build"]) == (4, 5)
    (alert,) = api.get("alerts?all=true")["alerts"]
    assert (alert["cause"], alert["worse"]) == (cause, True)
    assert alert["title"] == "tiny t on box: latency +50.0% (100 us → 150 us) at c5"
    assert len(api.get("alerts")["alerts"]) == (cause != "dismissed")


def test_a_confirmation_stores_each_side_under_its_own_commit(api, jump):
    answer(api, "slower", 100, 0.45, 0.55)
    sides = Batch.objects.exclude(side="").order_by("side")
    assert [(batch.commit, batch.branch, batch.commit_time.day) for batch in sides] == [
        ("c4", "main", 5),
        ("c5", "main", 6),
    ]


def test_a_control_of_no_known_commit_is_stored_under_none(api):
    api.report()
    compared = plan() | {"control": plan()["cells"], "compare": {}}
    api.new_job(compared, commit="new", branch="feature", commit_time="2026-01-01T00:00:00Z")
    answer(api, "same", 100, -0.01, 0.01)
    assert Batch.objects.values_list("commit", "branch", "commit_time").get(side="control") == (
        "",
        "",
        None,
    )
    assert Batch.objects.get(side="treatment").commit == "new"


def test_an_alert_names_its_branch_and_last_good_commit_and_leads_to_the_comparison(api, jump):
    (alert,) = api.get("alerts")["alerts"]
    assert (alert["branch"], alert["last_good_commit"]) == ("main", "c4")
    assert alert["comparison_path"] == f"/benchmark/jobs/{alert['confirmation']}"
    answer(api, "slower", 100, 0.45, 0.55)
    path = api.get("alerts")["alerts"][0]["comparison_path"]
    assert path == f"/benchmark/compare?job={alert['confirmation']}"
    assert "slower" in api.call("GET", path).text
    page = api.call("GET", "/benchmark/alerts").text
    assert "Branch: main. Last good commit: c4." in page and f'href="{path}"' in page


@pytest.mark.parametrize(
    ("found", "reopens"),
    [
        (("slower", 100, 0.45, 0.55), True),
        (("same", 149, -0.01, 0.01), True),
        (("inconclusive", 120, -0.1, 0.7), False),
    ],
)
def test_an_alert_that_was_acknowledged_while_confirming_reopens_once_confirmed(
    api, jump, found, reopens
):
    api.post(f"alerts/{Alert.objects.get().pk}/acknowledge")
    assert api.get("alerts")["alerts"] == []
    answer(api, *found)
    assert [alert["acknowledged_by"] for alert in api.get("alerts")["alerts"]] == (
        [""] if reopens else []
    )


@pytest.mark.parametrize("revision", [{}, {"commit": ""}])
def test_an_old_job_with_no_commit_time_that_is_run_again_is_no_change(api, commit, revision):
    jobs = [commit(value, commit_time=None, **revision) for value in (100, 101, 99, 100, 102, 150)]
    answer(api, "slower", 100, 0.45, 0.55)
    for value in (151, 149, 150, 152, 150):
        commit(value, commit_time=None, **revision)
    rerun(api, rerun(api, jobs[0], 100), 100)
    assert Alert.objects.count() == 1
    commit(100, commit_time=None, **revision)
    assert Alert.objects.latest("pk").worse is False


def test_an_old_commit_with_no_time_that_is_submitted_again_is_no_change(api, commit):
    for value in (100, 150, 151, 149, 150, 152, 150, 151, 149, 150, 152, 150):
        commit(value, commit_time=None)
    # The first point has long left the window that is scanned.
    for value in (150, 151) * 10:
        commit(value, commit_time=None)
    commit(100, commit="c0", commit_time=None)
    assert not Alert.objects.exists()


@pytest.mark.parametrize("slow", [2, 3, 6])
def test_slow_points_that_come_between_two_scans_do_not_hide_each_other(api, slow):
    for number, value in enumerate([100, 101, 99, 100, 102, 100, 99] + [300] * slow):
        api.store(latency(value, net_name="tiny"), commit=f"c{number}")
        if number == 6:
            scan.scan_new_results()
    scan.scan_new_results()
    assert [alert["title"].partition("latency ")[2] for alert in api.get("alerts")["alerts"]] == [
        "+200.0% (100 us → 300 us) at c7"
    ]


def test_an_old_spike_that_comes_with_a_new_point_is_no_news(api):
    for day, value in enumerate([100, 101, 99, 100, 102, 100, 300, 100], start=1):
        api.store(latency(value), time=f"2020-01-{day:02}T00:00:00Z")
    api.store(latency(100))
    scan.scan_new_results()
    assert not Alert.objects.exists()


@pytest.mark.parametrize(
    ("metric", "alerts"), [("load_time", 1), ("warmup_time", 0), ("first_inference_time", 0)]
)
def test_warm_ups_raise_no_alert(commit, metric, alerts):
    for value in (100, 101, 99, 100, 102, 150):
        commit(value, metric=metric)
    assert Alert.objects.count() == alerts


def test_one_change_is_one_alert(api, jump, commit):
    answer(api, "slower", 100, 0.45, 0.55)
    for value in (151, 149, 150, 152, 150, 151, 149, 150, 151, 150):
        commit(value, branch="main")
    assert Alert.objects.count() == 1


def test_a_comparison_that_is_cancelled_leaves_the_alert_unconfirmed(api, jump):
    api.post(f"jobs/{Alert.objects.get().confirmation_id}/cancel", who="admin")
    confirmation.settle_finished()
    assert Alert.objects.get().cause == "unconfirmed"


def test_a_comparison_that_waits_a_day_is_given_up_and_the_alert_told(api, jump):
    for hours, cause in ((23, "confirming"), (25, "unconfirmed")):
        Alert.objects.update(created_at=timezone.now() - timedelta(hours=hours))
        confirmation.settle_finished()
        assert (alert := Alert.objects.get()).cause == cause
    assert "did not take it within a day" in alert.detail and alert.confirmation.status == "KILLED"


@pytest.mark.parametrize(
    "apart",
    [
        {"branch": "feature"},
        {"conditions": {"build": "new OS"}},
        {"conditions": {"settings": "threads=1"}},
        {"conditions": {"settings": "iter=3"}},
        # The results before it are of a release that recorded no runner.
        {"conditions": {"runner": "native"}},
        {"day": -1},
    ],
)
def test_a_point_of_another_branch_or_segment_or_an_old_commit_is_no_jump(commit, apart):
    for value in (100, 101, 99, 100, 102):
        commit(value)
    commit(150, **apart)
    assert not Alert.objects.exists()


def test_a_new_release_of_the_runtime_under_the_same_runner_hides_no_jump(commit):
    for value in (100, 101, 99, 100, 102):
        commit(value, conditions={"runner": "native", "runtime": "onnxruntime 1.30.0"})
    commit(150, conditions={"runner": "native", "runtime": "onnxruntime 1.31.0"})
    assert Alert.objects.count() == 1


def test_the_detail_of_a_phase_raises_no_alert_of_its_own(commit):
    for value in (100, 101, 99, 100, 102, 150):
        commit(value, metric="later_load_time")
    assert not Alert.objects.exists()


@pytest.mark.parametrize(
    "settings", ["timeout=60", "launches=3 python=/ci/7/bin/python", "weights=models/new.onnx"]
)
def test_a_setting_that_cannot_move_a_result_hides_no_jump(commit, settings):
    for value in (100, 101, 99, 100, 102):
        commit(value)
    commit(150, conditions={"settings": settings})
    assert Alert.objects.count() == 1


@pytest.mark.parametrize("between", [0, 3])
@pytest.mark.parametrize("level", [225, 100])
def test_a_change_soon_after_another_is_an_alert_too(api, jump, commit, between, level):
    answer(api, "slower", 100, 0.45, 0.55)
    for value in (151, 149, 150)[:between]:
        commit(value, branch="main")
    job = commit(level, branch="main")
    assert list(Alert.objects.order_by("pk").values_list("job", "worse"))[1:] == [
        (job, level > 150)
    ]


@pytest.mark.parametrize(
    ("found", "level", "alerts"),
    [(("slower", 100, 0.45, 0.55), 225, 2), (("same", 100, -0.01, 0.01), 100, 1)],
)
def test_a_point_that_comes_during_a_confirmation_is_judged_after_it(
    api, jump, commit, found, level, alerts
):
    commit(level, branch="main")
    assert Alert.objects.count() == 1
    answer(api, *found)
    scan.scan_new_results()
    assert Alert.objects.count() == alerts


def test_a_confirmation_on_one_branch_hides_no_jump_on_another(jump, commit):
    for value in (100, 101, 99, 100, 102, 150):
        commit(value, branch="release")
    assert sorted(Alert.objects.values_list("branch", flat=True)) == ["main", "release"]


@pytest.mark.parametrize(("last", "afters"), [(225, [150, 225]), (100, [150])])
def test_an_unconfirmed_jump_may_be_followed_by_another_but_its_end_is_no_news(api, last, afters):
    for number, value in enumerate([100, 101, 99, 100, 102, 150, last]):
        api.store(latency(value), key=str(number))
    scan.scan_new_results()
    assert list(Alert.objects.order_by("pk").values_list("after", flat=True)) == afters


def test_results_with_no_stored_builds_give_an_unconfirmed_alert(api):
    for number, value in enumerate((50, 50, 51, 49, 50, 20)):
        api.store(latency(value, metric="tokens_per_second", unit="1/s"), key=str(number))
    scan.scan_new_results()
    (alert,) = api.get("alerts")["alerts"]
    assert (alert["cause"], alert["worse"]) == ("unconfirmed", True)
    assert api.post(f"alerts/{alert['id']}/acknowledge")["acknowledged_by"] == "user"
    assert api.post(f"alerts/{alert['id']}/acknowledge", who="user-2")["acknowledged_by"] == "user"
    assert api.get("alerts")["alerts"] == []


def test_a_series_that_cannot_be_scanned_holds_up_no_other(api, monkeypatch, caplog):
    find_change_point = scan.find_change_point
    monkeypatch.setattr(
        scan,
        "find_change_point",
        lambda values: find_change_point(values) if values[0] == 50 else 1 / 0,
    )
    for number, value in enumerate((50, 50, 51, 49, 50, 80)):
        api.store(latency(7, net_name="odd"), latency(value, net_name="sound"), key=str(number))
    scan.scan_new_results()
    assert Alert.objects.get().series.net_name == "sound"
    assert "could not be scanned" in caplog.text
    assert not Batch.objects.filter(scanned=False).exists()


def test_a_watched_test_that_starts_timing_out_alerts_once_until_it_recovers(commit):
    for state in ("DONE", "TIMEOUT", "TIMEOUT", "DONE", "USER_ERROR"):
        commit(100, state=state, expect_every=3600)
    assert list(Alert.objects.order_by("pk").values_list("title", flat=True)) == [
        "tiny on box times out at c1",
        "tiny on box fails at c4",
    ]


def test_a_watched_test_that_falls_silent_or_loses_a_metric_alerts(commit):
    commit(100, expect_every=36 * 3600)
    Watch.objects.update(due_at=timezone.now())
    watches.check()
    watches.check()
    assert Alert.objects.get().detail == "No job of it has ended well for 1.5 d."
    commit(100, metric="other", expect_every=3600)
    assert Alert.objects.latest("pk").title == "tiny on box has stopped reporting latency of t"


def test_a_rerun_rejoins_its_watch_so_the_next_failure_is_told(api, commit):
    watched = {"expect_every": 3600, "branch": "main"}
    commit(100, **watched)
    failed = commit(100, state="TIMEOUT", **watched)
    rerun(api, rerun(api, failed, 100, state="TIMEOUT"), 100)
    commit(100, state="TIMEOUT", **watched)
    told = Alert.objects.order_by("pk").values_list("kind", "branch", "last_good_commit")
    assert list(told) == [("failing", "main", "c0"), ("failing", "main", "c1")]


def test_a_rerun_of_an_old_job_need_not_have_todays_metrics(api, commit):
    old = commit(100, expect_every=3600)
    newest = commit(100, metric="load_time", expect_every=7200)
    Alert.objects.all().delete()
    rerun(api, old, 100)
    assert not Alert.objects.exists()
    assert Watch.objects.values_list("last_done", "seconds").get() == (newest, 7200)


def test_a_test_that_nobody_watches_may_fail_in_peace(api, commit):
    commit(100, expect_every=3600)
    rerun(api, commit(100, state="TIMEOUT"), 100, state="TIMEOUT")
    assert not Alert.objects.exists()


def test_the_webhook_is_tried_until_it_takes_an_alert_and_then_no_more(commit, settings):
    calls, statuses = [], [500, 200]

    class Hook(BaseHTTPRequestHandler):
        def do_POST(self):
            calls.append(
                (
                    self.headers["Idempotency-Key"],
                    json.loads(self.rfile.read(int(self.headers["Content-Length"]))),
                )
            )
            self.send_response(statuses.pop(0))
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Hook) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        settings.AILAB_WEBHOOK_URL = f"http://127.0.0.1:{server.server_port}/"
        commit(100, state="TIMEOUT", expect_every=3600, branch="<!channel>")
        webhook.send_due()
        webhook.send_due()
        assert len(calls) == 1, "a retry waits for its time"
        Alert.objects.update(send_at=timezone.now())
        webhook.send_due()
        server.shutdown()
    assert Alert.objects.get().send_at is None
    assert calls[0] == calls[1]
    assert calls[0][1]["text"].startswith("tiny on box (&lt;!channel&gt;) times out")


def test_only_a_comparison_of_one_build_with_itself_is_a_noise_report(api, commit):
    assert "with itself" in api.post(f"jobs/{commit(100)}/noise", status=400)["error"]
