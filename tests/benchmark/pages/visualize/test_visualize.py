import csv
import html
import io
import json
import re
from urllib.parse import urlencode

import pytest
from django.contrib.auth.models import User
from django.db import connection
from django.test.utils import CaptureQueriesContext

from benchmark import models
from benchmark.results.query.columns import COLUMNS
from tests.benchmark.pages.visualize.reading import column, traces
from tests.load.seeding import seed
from tests.rig.api import latency, plan

PAGE = "/benchmark/visualize"


def test_an_empty_lab_shows_the_command_to_run(reader, show):
    assert reader.get("/").url == PAGE
    assert "ailab run model.onnx" in show().words


def test_it_opens_on_recent_whole_models_and_units_never_share_an_axis(api, show):
    api.store(
        latency(1000, 2000, 3000, net_name="old"),
        latency(5, net_name="old", scope="operator", type="conv"),
    )
    api.store(latency(4000, net_name="new"), latency(7, net_name="odd") | {"unit": "cycles"})
    response = show()
    assert column(response, "p50") == ["7 cycles", "4 ms", "2 ms"]
    axes = {
        figure["layout"]["xaxis"]["title"]["text"]: figure["data"] for figure in response.figures
    }
    assert axes.keys() == {"latency (cycles)", "latency (ms)"}
    bars, whiskers = axes["latency (ms)"]
    assert (bars["x"], whiskers["x"], whiskers["y"]) == ([2, 4], [1.2, 2.8, None], [0, 0, None])
    assert column(show("scope=operator"), "type") == column(show("type=conv"), "type") == ["conv"]


def test_what_a_tool_did_not_give_is_a_dash_and_not_drawn_as_zero(api, show):
    api.store(
        {"metric": "latency", "unit": "ms", "summary": {"mean": 3}, "net_name": "a"},
        latency(9, net_name="b"),
    )
    assert column(show(), "p50") == ["9 us", "–"]
    assert show().figures[0]["data"][0]["x"] == [0.009, 3]
    assert show().context["charts"].charts[0].caption == "Median, or else mean."
    assert show().figures[0]["data"][0]["hovertext"] == ["b<br>Median 9 us", "a<br>Mean 3 ms"]
    assert show("stat=p90").figures[0]["data"][0]["x"] == [9]


def test_a_noisy_result_does_not_shrink_the_bars_and_one_sample_claims_no_spread(api, show):
    api.store(latency(10, 10, 900, net_name="noisy"), latency(8, net_name="once"))
    response = show("sort=id")
    assert response.figures[0]["layout"]["xaxis"]["range"][1] < 21
    assert "Some run off the chart" in response.words
    assert (column(response, "cv"), column(response, "p10")) == (["136.8%", "–"], ["10 us", "8 us"])


def test_a_chart_of_some_results_says_which_they_are(api, show):
    api.store(latency(100, 200, net_name="large"), device="pi", framework="onnx")
    api.store(latency(100, 200, net_name="large"), device="pi", framework="tflite")
    api.store(
        *(latency(5, 60 - n, net_name="small", params={"n": n}) for n in range(16)), device="pi"
    )
    for chart, first in (("bars", "small · n=15"), ("samples", "small · n=15 (2 samples)")):
        assert show(f"chart={chart}").figures[0]["layout"]["annotations"][0]["text"] == first
    assert "small · n=15" in traces(show("chart=history").figures[0])


def test_filters_offer_the_values_that_go_with_the_others(api, show):
    api.store(
        *(latency(1, net_name="a", params={"batch": n}) for n in (16, 4)),
        device="pixel",
        commit="c1",
    )
    api.store(latency(1, net_name="b"), device="pi")
    offered = {
        f.name: [option.value for option in f.options]
        for f in show("device=pixel").context["filter_bar"].facets
    }
    assert offered == {
        "model": ["a"],
        "device": ["pi", "pixel"],
        "metric": ["latency"],
        "params.batch": ["4", "16"],
        "commit": ["c1"],
        "user": ["user"],
    }


def test_an_empty_answer_names_the_filter_that_emptied_it(api, show):
    api.store(
        latency(1, net_name="a"),
        latency(1, net_name="ops", scope="operator", type="x"),
        device="pixel",
    )
    api.store(latency(1, net_name="b"), device="pi")
    assert "The filter “Device: tv” leaves nothing" in show("model=a&device=tv").words
    assert f'href="{PAGE}?model=a">Remove' in show("model=a&device=tv").text
    assert "match nothing together" in show("model=a&device=pi").words
    assert "even with any one of these filters left out" in show("model=z&q=zz").words
    assert "No whole models match, but operators do" in show("model=ops").words


def test_a_malformed_filter_is_a_message_that_keeps_what_was_typed(api, show):
    response = show("model=a&where=p50+>>+3", status=400)
    assert 'The rules need a value where they have ">"' in response.words
    assert 'value="p50 &gt;&gt; 3"' in response.text
    assert 'value="a" checked' in response.text
    for query in (
        "nope=1",
        "columns=nope",
        "sort=-",
        "chart=pie",
        "since=soon",
        "q=%00",
        "job=1e9",
        "filters={",
    ):
        assert 'role="alert"' in show(query, status=400).text


def test_a_form_leads_to_a_short_address(show):
    assert (
        show("q=&model=a&where=&columns=time&columns=p50", status=302).url
        == f"{PAGE}?model=a&columns=time,p50"
    )


def test_every_column_can_be_shown_and_every_link_of_the_page_works(api, reader, show):
    seed(36, operators=3, metrics=3)
    assert (
        len(show(f"columns={','.join(COLUMNS)},params.threads").context["table"].headers)
        == len(COLUMNS) + 1
    )
    pages = (
        show("limit=1&chart=heatmap").text
        + show("limit=1&user_identifier=100000000000&chart=history").text
    )
    links = {
        html.unescape(link)
        for link in re.findall(f'href="({PAGE}[^"]*)"', pages)
        if "sort=" not in link or "heatmap" in link
    }
    assert len(links) > 30
    assert [link for link in links if reader.get(link).status_code != 200] == []


def test_the_number_of_queries_does_not_grow_with_the_rows_shown(show):
    seed(400, operators=1)
    counts = []
    for limit in (2, 100):
        with CaptureQueriesContext(connection) as queries:
            assert len(column(show(f"limit={limit}"), "model")) == limit
        counts.append(len(queries))
    assert counts[0] == counts[1]


def test_a_result_url_says_what_its_jobs_are_doing(api, show):
    api.report()
    first, second = (
        job["id"] for job in api.submit(plan("one"), plan("two"), user_identifier="9")["jobs"]
    )
    attempt = api.take()
    waiting = show("user_identifier=9")
    assert "No results yet" in waiting.words and "Waiting: its device is busy" in waiting.words
    assert "data-live" in waiting.text
    api.finish(attempt, "USER_ERROR", "It printed no samples.")
    assert "It printed no samples." in show("user_identifier=9").words
    assert "Nothing was measured" in show(f"job={first}").words

    attempt = api.take()
    api.store(
        latency(10, 20, 30), latency(8, scope="operator", type="conv"), who="agent", attempt=attempt
    )
    api.finish(attempt)
    done = show("user_identifier=9")
    assert "1 done, 1 user error" in done.words and "latency 20 us" in done.words
    assert "data-live" not in done.text
    assert [chart.title for chart in done.context["charts"].charts] == [
        "latency",
        "latency by operator",
    ]
    for link in (
        "/benchmark/submission?user_identifier=9",
        f"/benchmark/jobs/{first}",
        f"/benchmark/jobs/{second}",
    ):
        assert f'href="{link}"' in done.text


def test_a_comparisons_result_url_ranks_both_sides_and_leads_to_the_verdict(api, show):
    api.report()
    job, attempt = api.new_job(user_identifier="9"), api.take()
    for side, value in (("control", 10), ("treatment", 12)):
        api.store(latency(value), who="agent", attempt=attempt, side=side)
    api.finish(attempt)
    response = show("user_identifier=9")
    assert [note["text"] for note in response.figures[0]["layout"]["annotations"]] == [
        "control",
        "treatment",
    ]
    assert f'href="/benchmark/compare?job={job}"' in response.text


def test_a_result_url_of_fai_pep_is_shown_in_place(api, show):
    api.store(latency(10, net_name="wanted"), user_identifier="5")
    api.store(latency(20, net_name="other"), user_identifier="6")
    rules = [{"id": "user_identifier", "operator": "equal", "value": "5"}]
    form = [
        {"name": "columns", "value": "net_name"},
        {"name": "graph-type-dropdown", "value": "bar-graph"},
    ]
    asked = {"filters": {"condition": "AND", "rules": rules, "valid": True}, "selection_form": form}
    response = show(
        urlencode({name: json.dumps(value) for name, value in asked.items()} | {"sort": "-p10"})
    )
    assert column(response, "model") == ["wanted"]
    assert response.figures[0]["data"][0]["x"] == [10]


def test_history_marks_alerts_and_new_conditions_and_leaves_out_comparisons(api, show):
    days = [
        ("a", {"build": "1"}),
        ("c", {"build": "2"}),
        ("b", {"build": "2", "fixed_clocks": "900 MHz"}),
    ]
    for day, (commit, conditions) in enumerate(days, 1):
        committed = f"2026-01-0{'abc'.index(commit) + 1}"
        api.store(
            latency(day),
            time=f"2026-02-0{day}",
            commit=commit,
            commit_time=committed,
            conditions=conditions,
        )
    api.store(latency(99), side="treatment", commit="d", user_identifier="ab")
    for p50, cause in ((1, "dismissed"), (3, "code")):
        result = models.Result.objects.get(p50=p50)
        models.Alert.objects.create(
            kind="change", cause=cause, title="Slower", series=result.series, result=result
        )

    drawn = traces(show("chart=history").figures[0])
    assert drawn["unnamed"]["y"] == [1, 2, 3]
    assert drawn["Conditions changed"]["hovertext"] == ["OS build: 2", "Fixed clocks: 900 MHz"]
    assert (drawn["Alert"]["y"], drawn["Alert"]["hovertext"]) == ([3], ["Slower"])
    assert traces(show("chart=history&x=commit").figures[0])["unnamed"]["y"] == [1, 3, 2]
    assert traces(show("chart=history&since=2026-02-02&where=commit!=b").figures[0])["unnamed"][
        "y"
    ] == [2]
    assert "no history" in show("chart=history&side=treatment").words


def test_a_models_files_share_a_history_but_not_a_bar(api, show):
    for value, model in enumerate(["a" * 64, "a" * 64, "", "b" * 64, "b" * 64], 1):
        api.store(latency(value, net_name="daily"), model_hash=model)
    drawn = traces(show("chart=history").figures[0])
    assert {name: trace["y"] for name, trace in drawn.items()} == {
        "daily": [1, 2, 3, 4, 5],
        "New model file": [4],
    }
    assert drawn["New model file"]["hovertext"] == ["New model file: bbbbbbbb"]

    hashed = "where=model_hash+!%3D+''"
    bars = show(f"chart=bars&{hashed}").figures[0]
    assert bars["data"][0]["x"] == [2, 5]
    assert [label["text"] for label in bars["layout"]["annotations"]] == ["aaaaaaaa", "bbbbbbbb"]
    assert show(f"chart=heatmap&{hashed}").figures[0]["data"][0]["text"] == [["2 us"], ["5 us"]]
    one_file = show(f"model_hash={'a' * 64}&columns=model_hash&chart=history")
    assert column(one_file, "model_hash") == ["aaaaaaaa"] * 2
    assert [trace["y"] for trace in one_file.figures[0]["data"]] == [[1, 2]]


def test_a_heat_map_has_a_gap_for_what_was_not_measured(api, show):
    api.store(
        latency(1, net_name="a", params={"n": 16}),
        latency(2, net_name="a", params={"n": 4}),
        device="pi",
    )
    api.store(latency(3, net_name="a", params={"n": 4}), device="tv")
    assert show("chart=heatmap").figures[0]["data"][0]["text"] == [["2 us", "3 us"], ["1 us", "–"]]
    across = show("chart=heatmap&x=params.n").figures[0]
    assert across["layout"]["xaxis"]["ticktext"] == ["n=4", "n=16"]
    assert across["data"][0]["text"] == [["2 us", "1 us"], ["3 us", "–"]]


def test_a_heat_map_of_one_device_has_its_models_down(api, show):
    api.store(latency(1, net_name="a"), device="pi")
    api.store(latency(2, net_name="b"), device="pi", side="control")
    layout = show("chart=heatmap").figures[0]["layout"]
    assert (layout["xaxis"]["ticktext"], layout["yaxis"]["ticktext"]) == (
        ["pi"],
        ["a", "b · control"],
    )


@pytest.mark.parametrize(
    "values", [[5, 5], [0, 0], [1, 2, 2, 3, 1e9], [-1e100, 1e100], [1e-300, 2e-300]]
)
def test_a_histogram_counts_every_sample_of_both_sides(api, show, values):
    for side in ("control", "treatment"):
        api.store(latency(*values, metric="latency_change"), side=side)
    response = show("chart=samples")
    counts = [
        sum(int(text.split()[0]) for text in trace["hovertext"])
        for trace in response.figures[0]["data"]
    ]
    assert counts == [len(values)] * 2
    assert "NaN" not in response.text and "Infinity" not in response.text


def test_downloads_hold_every_page_and_keep_formulas_as_text(api, reader):
    api.store(
        latency(1, 2, net_name="=cmd()"),
        latency(3, net_name="b"),
        latency(4, scope="operator", type="x"),
    )

    assert "Download every page of this table, in stored units." in reader.get(PAGE).text

    def get(form, query):
        return reader.get(f"{PAGE}.{form}?{query}").getvalue().decode()

    rows = list(csv.reader(io.StringIO(get("csv", "limit=1&sort=p50&columns=model,p50"))))
    assert rows == [
        ["model", "p50", "metric", "unit"],
        ["'=cmd()", "1.5", "latency", "us"],
        ["b", "3.0", "latency", "us"],
    ]
    assert [row["net_name"] for row in csv.DictReader(io.StringIO(get("csv", "")))] == [
        "b",
        "'=cmd()",
    ]
    assert [result["values"] for result in json.loads(get("json", "sort=id"))["results"]] == [
        [1, 2],
        [3],
    ]


@pytest.mark.parametrize("path", [PAGE, f"{PAGE}.csv"])
def test_from_elsewhere_reading_takes_a_token_or_a_sign_in(api, client, path):
    assert client.get(path).url == f"/sign-in?next={path}"
    assert client.get(path, headers={"Authorization": "Bearer wrong"}).status_code == 401
    allowed = client.get(path, headers={"Authorization": f"Bearer {api.token('user')}"})
    assert allowed.status_code == 200
    assert "script-src 'self';" in allowed.headers["Content-Security-Policy"]
    client.force_login(User.objects.create_user("ada"))
    assert client.get(path).status_code == 200
