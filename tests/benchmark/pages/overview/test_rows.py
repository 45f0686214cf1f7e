"""The overview's table: which figure each row has, and what it says of it."""

import re

import pytest

from benchmark.models import Alert, Batch, Job, Series
from benchmark.pages.overview.sparkline import sparkline
from tests.rig.api import latency, plan


def metric(name, value, unit="", **fields):
    return {"metric": name, "unit": unit, "values": [value], **fields}


@pytest.fixture
def run_job(api):
    """A job of the model on the box, whose one result is a latency. It checks the given budgets."""

    def run_job(model, value, *budgets, **submission):
        job = api.new_job(plan(model), **submission)
        attempt = api.take()
        names = {"net_name": model, "identifier": "t"}
        api.store(latency(value, **names), attempt=attempt, who="agent")
        usual = {"metric": "latency", "unit": "us", "statistic": "p50", "at_most": True}
        checks = []
        for budget in budgets:
            check = names | usual | {"value": value} | budget
            checks.append(check | {"broken": check["value"] > check["limit"]})
        api.update(attempt, outcome={"status": "DONE", "budgets": checks})
        return job

    return run_job


def alert_on(model, metric="latency", **fields):
    series = Series.objects.filter(net_name=model, metric=metric).first()
    return Alert.objects.create(**{"kind": "change", "cause": "code", "series": series} | fields)


def test_an_empty_lab_says_how_to_fill_it(read):
    assert "ailab run MODEL.onnx" in read("overview")


def test_the_latest_figure_is_the_last_measured_and_not_the_last_stored(measure, overview):
    measure("net", 100)
    measure("net", 110)
    measure("net", 900, time="2020-01-01T00:00:00Z")
    measure("net", 5, side="treatment")
    (row,) = overview().rows
    assert row.latest == "110 us latency"
    assert row.history == "History: the last 3 results, 100 us to 900 us"


def test_a_change_is_against_the_median_of_the_five_before(measure, overview):
    for value in (1, 1, 1, 100, 100, 900, 100, 100, 125):
        measure("net", value)
    response = overview()
    assert response.rows[0].change == "+25.0%"
    assert "Against 100 us, the median of the 5 results before." in response.text


def test_different_work_never_shares_a_row(measure, overview):
    measure("net", 1)
    measure("net", 2, params={"batch": 8})
    measure("net", 3, test="long")
    measure("net", 4, device="phone")
    measure("net", 5, framework="tflite")
    measure("net", latency(6, unit="cycles"))
    rows = overview().rows
    assert {row.change for row in rows} == {"first result"}
    assert {(row.model, row.device, row.latest) for row in rows} == {
        ("net", "box", "1 us latency"),
        ("net batch=8", "box", "2 us latency"),
        ("net long", "box", "3 us latency"),
        ("net", "phone", "4 us latency"),
        ("net tflite", "box", "5 us latency"),
        ("net", "box", "6 cycles latency"),
    }


def test_devices_of_a_kind_share_a_row_but_not_a_change(measure, overview):
    measure("net", 100, device_hash="slow")
    measure("net", 50, device_hash="quick")
    measure("net", 102, device_hash="slow")
    (row,) = overview().rows
    assert (row.latest, row.change) == ("102 us latency", "+2.0%")


def test_a_language_model_is_shown_by_its_rates(measure, overview):
    for prefill, decoding in ((100, 20), (110, 10)):
        rates = [metric("prefill_tokens_per_second", prefill, "1/s")]
        rates.append(metric("tokens_per_second", decoding, "1/s"))
        measure("llama", 5000, *rates)
    assert [(row.latest, row.change) for row in overview().rows] == [
        ("10 1/s tokens_per_second", "-50.0%"),
        ("110 1/s prefill_tokens_per_second", "+10.0%"),
    ]


def test_a_test_without_latency_is_shown_by_its_own_number(measure, overview):
    text = {"metric": "backend", "info_string": "cpu"}
    measure("net", text, metric("load_time", 9, "us"), metric("top1", 0.7))
    measure("other", metric("peak_memory", 5, "B"))
    assert [row.latest for row in overview().rows] == ["0.7 top1", "5 B peak_memory"]
    assert [row.latest for row in overview("metric=load_time").rows] == ["9 us load_time"]


def test_what_is_missing_is_never_zero(measure, overview):
    measure("net", 100)
    measure("net", {"metric": "latency", "unit": "us", "summary": {"p90": 7}})
    measure("zero", 0)
    measure("zero", 3)
    missing, from_zero = overview().rows
    assert (missing.latest, missing.change) == ("– latency", "–")
    assert missing.history == "History: one result, 100 us"
    assert from_zero.change == "–"

    line, dot = re.findall(r' d="(.*?)"', sparkline([5, 5, None, 5, None], "us"))
    assert (line, dot) == ("M3 13.0h0L32 13.0M88 13.0h0", "")


@pytest.mark.parametrize(
    ("batch", "caveat"),
    [
        ({"conditions": {"build": "new"}}, "new conditions"),
        ({"model_hash": "b"}, "new model file"),
        ({"conditions": {"incomplete": True}}, "incomplete"),
        ({"conditions": {"temperature_before": 40}}, ""),
    ],
)
def test_a_change_says_what_else_has_changed(measure, overview, batch, caveat):
    measure("net", 100, model_hash="a")
    measure("net", 150, **batch)
    assert overview().rows[0].change == f"+50.0% {caveat}".strip()


def test_a_row_has_one_branch_and_the_trunk_unless_another_is_chosen(measure, overview):
    measure("net", 100, branch="main")
    measure("net", 500, branch="topic")
    measure("net", 101, branch="main")
    measure("net", 600, branch="topic")
    measure("new", 1, branch="older")
    measure("new", 2, branch="topic")

    def figures(query):
        return [(row.latest, row.change, row.measured.split()[-1]) for row in overview(query).rows]

    first = ("2 us latency", "first result", "topic")
    assert figures("") == [("101 us latency", "+1.0%", "main"), first]
    assert figures("branch=topic") == [("600 us latency", "+20.0%", "topic"), first]
    assert "Nothing was measured that matches absent" in overview("branch=absent").text


def test_the_worst_come_first(measure, run_job, overview):
    for model, then, now in (
        ("gain", 10, 5),
        ("slow", 10, 20),
        ("doubt", 10, 11),
        ("sure", 10, 12),
    ):
        measure(model, then)
        measure(model, now)
    measure("rate", metric("tokens_per_second", 10, "1/s"))
    measure("rate", metric("tokens_per_second", 7, "1/s"))
    run_job("over", 30, {"limit": 20})
    run_job("under", 10, {"limit": 20})
    alert_on("sure")
    alert_on("doubt", cause="unconfirmed")
    alert_on("gain", worse=False)
    response = overview()
    assert [(row.model, row.budget, row.alerts) for row in response.rows] == [
        ("sure", "–", "latency worse"),
        ("over t", "broken p50 at most 20 us", "–"),
        ("doubt", "–", "latency worse, unconfirmed"),
        ("slow", "–", "–"),
        ("rate", "–", "–"),
        ("under t", "kept p50 at most 20 us", "–"),
        ("gain", "–", "latency better"),
    ]
    coloured = re.findall(r'class="[^"]*\b(bad|good)\b[^>]*>(.*?)<', response.text)
    assert coloured == [
        ("bad", "1 test breaks its budget."),
        ("bad", "latency worse"),
        ("bad", "broken"),
        ("good", "kept"),
        ("good", "latency better"),
    ]


def test_the_last_change_of_a_retired_test_does_not_lead_for_ever(measure, overview):
    measure("retired", 10, time="2020-06-01T00:00:00Z")
    measure("retired", 90, time="2020-06-02T00:00:00Z")
    measure("running", 10)
    assert [row.model for row in overview().rows] == ["running", "retired"]


def test_a_budget_is_the_latest_jobs_and_its_gravest_check(run_job, overview):
    memory = {"metric": "peak_memory", "unit": "B", "value": 9, "limit": 8}
    run_job("net", 10, {"limit": 20}, memory, {"limit": 1, "params": {"batch": 8}})
    assert overview().rows[0].budget == "broken peak_memory p50 at most 8 B"
    run_job("net", 10, {"limit": 5, "expected": "known"})
    assert overview().rows[0].budget == "broken, as expected p50 at most 5 us"
    run_job("net", 10)
    assert overview().rows[0].budget == "–"


def test_every_open_alert_is_on_its_row_or_counted(measure, run_job, overview, read):
    measure("net", 1, metric("peak_memory", 5, "B"))
    job = Job.objects.get(pk=run_job("watched", 1))
    alert_on("net", "peak_memory")
    alert_on("net", cause="dismissed")
    alert_on("net", acknowledged_at=job.queued_at)
    alert_on("net", branch="topic")
    Alert.objects.create(kind="failing", job=job)
    Alert.objects.create(kind="silent")
    assert [row.alerts for row in overview().rows] == ["peak_memory worse", "failing"]
    assert "2 alerts are open. 2 open alerts are about a branch or a test" in read("overview")


def test_a_deleted_result_gives_way_to_the_one_before(measure, overview):
    measure("net", 1)
    measure("net", 2)
    Batch.objects.latest("pk").delete()
    assert overview().rows[0].latest == "1 us latency"


def test_it_is_narrowed_by_device_and_by_words_and_comes_in_pages(api, measure, overview):
    api.store(*[latency(1, net_name=f"net{number:02}") for number in range(60)], device="box")
    measure("Other", 1, device="phone")
    assert [len(overview(query).rows) for query in ("", "page=2")] == [50, 11]
    assert [row.model for row in overview("device=phone").rows] == ["Other"]
    assert [row.model for row in overview("q=BOX+t59").rows] == ["net59"]


def test_names_stay_text_and_bad_input_is_refused(measure, overview, read):
    name = '<img src=x onerror="1">'
    for model in (name, "second"):
        figures = [1, metric("peak_memory", 1, "B")]
        measure(model, *figures, device=name, branch=name, commit=name, params={name: name})
    assert "<img src=x" not in overview().text
    assert "at most 1,000 characters" in read(f"overview?branch={'b' * 1001}", status=400)
    assert "10 words" in read(f"overview?q={'a+' * 11}", status=400)
