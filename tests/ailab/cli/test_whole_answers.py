"""Commands give all that was asked for, and say what is not new."""

import re

from ailab import Batch, plan
from ailab.client.stored_runs import StoredRuns
from tests.rig import api
from tests.rig.lab import write_spec


def test_columns_shape_the_csv_and_the_table(lab):
    results = [
        api.latency(1500, net_name="=big", params={"size": 8}),
        api.latency(2, net_name="small"),
    ]
    lab.client.store(Batch(results=results, user_identifier="columns", command="bench --fast"))
    asked = ["results", "columns", "columns=model,p50,params.size,command"]
    assert lab.ailab(*asked, "--csv").stdout.splitlines() == [
        "model,p50,params.size,command,metric,unit",
        "'=big,1500.0,8,bench --fast,latency,us",
        "small,2.0,,bench --fast,latency,us",
    ]
    header, row = lab.ailab(*asked, "--limit", 1).stdout.splitlines()
    assert header.split() == ["model", "p50", "params.size", "command", "metric"]
    assert row.split() == ["=big", "1.5", "ms", "8", "bench", "--fast", "latency"]
    assert "is not a column" in lab.ailab("results", "columns=nonsense", "--csv", status=2).stderr


def test_a_sweep_is_sorted_by_its_rate_and_operators_by_their_mean(lab):
    results = []
    for size, time in ((1, 1000), (8, 2000), (64, 32_000)):
        results.append(api.latency(time, params={"batch": size}))
        results.append(api.latency(scope="operator", type=f"op{size}", summary={"mean": time}))
    lab.client.store(Batch(results=results, user_identifier="sweep"))

    def table(*words):
        _, *rows = lab.ailab("results", "sweep", *words).stdout.splitlines()
        return [" ".join(row.split()) for row in rows]

    assert table("columns=batch,items_per_second", "--sort", "-items_per_second") == [
        "8 4,000 items/s latency",
        "64 2,000 items/s latency",
        "1 1,000 items/s latency",
    ]
    slowest_first = table("--scope", "operator", "--sort", "-p50")
    assert [re.search(r"op\d+", row)[0] for row in slowest_first] == ["op64", "op8", "op1"]


def test_a_stored_side_is_known_by_what_it_measured_last(on_server):
    for day in (2, 3, 1):
        time = f"2020-01-0{day}"
        on_server.client.store(Batch(results=[api.latency(day)], user_identifier="days", time=time))
    assert [result.p50 for result in StoredRuns([]).results("days")] == [1, 2, 3]


def test_jobs_lists_a_whole_submission_and_says_when_it_stops_short(own_lab, tmp_path):
    own_lab.start_server()
    own_lab.kill(own_lab.start_agent())
    work = plan(write_spec(tmp_path))
    work.plans.extend(work.plans * 59)
    own_lab.client.submit(work, user_identifier="sixty")
    whole = own_lab.ailab("jobs", "sixty")
    assert (whole.stdout.count("sixty"), whole.stderr) == (60, "")
    newest = own_lab.ailab("jobs")
    assert newest.stdout.count("sixty") == 50
    assert "the newest 50" in newest.stderr
