import pytest

from benchmark.jobs import reruns
from benchmark.models import Job
from tests.rig.api import latency, plan


@pytest.fixture
def labelled(run):
    run(1, labels={"driver": "535", "fan": "off"}, note="The Window was open")
    run(2, labels={"driver": "550.1"})
    run(3)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("label.driver=535", [1]),
        ("label.driver=535&label.driver=550.1", [1, 2]),
        ("label.driver=550.1&label.fan=off", []),
        ("label.fan=535", []),
        ("where=label.driver != 535", [2, 3]),
        ("where=label.driver begins_with 55 or p50 = 3", [2, 3]),
        ("where=note contains window", [1]),
        ("q=window", [1]),
        ("q=550.1", [2]),
        ("q=fan=off", [1]),
    ],
)
def test_labels_and_notes_filter_and_are_searched(labelled, medians, query, expected):
    assert medians(query) == expected


@pytest.mark.parametrize("query", ["sort=label.driver", "labels=x", "where=label.driver > 5"])
def test_what_a_label_cannot_do_is_refused(api, query):
    assert "label" in api.get(f"results?{query}", status=400)["error"].lower()


def test_a_download_has_labels_as_text(api, run):
    run(labels={"sheet": "=1+1"}, note="@all")
    text = api.call("GET", "results.csv?scope=net&columns=label.sheet,note").getvalue().decode()
    assert text.splitlines()[1] == "'=1+1,'@all,latency,us"


def test_each_job_of_a_submission_keeps_the_labels_that_it_ran_with(api, run, medians):
    first = run(1, user_identifier="nightly", labels={"driver": "535", "rack": "a"})
    run(2, user_identifier="nightly", labels={"driver": "550", "rack": "a"})
    api.post("run/label", {"user_identifier": "nightly", "labels": {"rack": None, "os": "14"}})
    api.post("run/label", {"job": first, "note": "hot"})
    found = [(result["labels"], result["note"]) for result in api.results("scope=net")]
    assert found == [({"driver": "535", "os": "14"}, "hot"), ({"driver": "550", "os": "14"}, "")]
    assert api.job(first)["labels"] == {"driver": "535", "os": "14"}
    changes = api.get(f"run?job={first}")["changes"]
    assert [(change["user"], change["detail"]) for change in changes] == [
        ("user", "note: hot"),
        ("user", "no rack, os=14"),
    ]


def test_a_label_is_not_put_on_numbers_that_were_measured_under_another(api):
    api.report()
    jobs = [
        api.new_job(user_identifier="nightly", labels={"driver": driver})
        for driver in ("535", "550", "535")
    ]
    assert jobs[0] == jobs[2] != jobs[1]


def test_a_label_that_is_changed_while_the_job_runs_reaches_its_results(api):
    api.report()
    job, attempt = api.new_job(labels={"a": "1"}), api.take()
    api.post("run/label", {"job": job, "labels": {"a": "2"}})
    api.store(latency(1), attempt=attempt, who="agent", labels={"of": "the agent"})
    assert api.results()[0]["labels"] == {"a": "2"}


def test_a_rerun_has_the_labels_but_not_the_note(api, run):
    job = run(labels={"a": "1"}, note="hot")
    (again,) = reruns.run_again(Job.objects.filter(pk=job), "user", "again")
    assert (again.labels, again.note) == ({"a": "1"}, "")


def test_an_import_is_labelled_and_is_not_stored_again_for_another_label(api):
    api.store(latency(1), user_identifier="log", labels={"a": "1"})
    assert api.store(latency(1), user_identifier="log", labels={"a": "2"})["duplicate"]
    api.post("run/label", {"user_identifier": "log", "labels": {"b": "3"}})
    assert [result["labels"] for result in api.results()] == [{"a": "1", "b": "3"}]


def test_labels_have_limits(api, run):
    job = run(labels={f"k{n}": "v" for n in range(20)})
    refused = api.post("run/label", {"job": job, "labels": {"more": "v"}}, status=400)
    assert "20 labels" in refused["error"]
    api.post("run/label", {"job": job, "labels": {"more": "v", "k0": None}})
    refused = api.submit(plan(), labels={"two words": "v"}, status=400)
    assert "should be a label's key" in refused["error"]
