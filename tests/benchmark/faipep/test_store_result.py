import json

import pytest

from benchmark.models import Batch
from tests.benchmark.faipep.tools import KIND, benchmarks, logs, row, series

NET = row(values=[0.16, 0.17, 0.15], numbers={"p50": 0, "mean": 0, "num_runs": 3})
CONV = row("ID_0_Conv_y", numbers={"p50": 2, "mean": 2, "cv": 0, "num_runs": 9})
UNTYPED = row(None)


def test_statistics_come_from_the_values_and_the_untyped_row_is_only_counted(pep):
    assert pep.report_rows(NET, CONV, row("model", info_string="cpu"), UNTYPED)["count"] == 4
    net, conv, text = pep.stored("user_identifier=7")
    assert (net["p50"], net["p10"], net["unit"], net["time"]) == (
        160,
        pytest.approx(152),
        "us",
        "2023-11-14T22:13:20Z",
    )
    assert (conv["scope"], conv["op_type"], conv["p50"], conv["num_runs"]) == (
        "operator",
        "Conv",
        2000,
        9,
    )
    assert (conv["p90"], conv["cv"], text["info_string"]) == (None, None, "cpu")
    assert "whole numbers" in conv["conditions"]["precision_note"]


def test_a_failed_jobs_lone_row_stores_nothing(pep):
    assert (pep.report_rows(UNTYPED)["count"], pep.stored()) == (1, [])


def test_a_resent_body_is_stored_once_even_with_no_identifier(pep):
    body = row(values=[1], user_identifier="")
    assert [pep.report_rows(body)["duplicate"] for _ in range(3)] == [False, True, True]
    assert len(pep.stored()) == 1


def test_control_values_are_kept_under_their_own_commit(pep):
    pep.report_rows(
        row(values=[2], control_values=[1], commit="new", control_commit="old", user="ada")
    )
    found = [(r["side"], r["values"], r["commit"], r["user"]) for r in pep.stored()]
    assert found == [("treatment", [2000], "new", "ada"), ("control", [1000], "old", "ada")]


@pytest.mark.parametrize(
    ("body", "named"),
    [
        (logs(NET, row("b", values=["x"])), "logs[1].message.normvector.values[0]"),
        (logs(NET, row("b", values=[float("nan")])), "values[0]"),
        (logs(NET, row("b", numbers={"time": 10**18})), "time"),
        (logs(NET, {"int": {}}), "normal"),
        (logs(NET, row(values=[1e100], unit="s", identifier="1")), "NET latency"),
        ({"logs": "[{"}, "logs"),
        ({"logs": [1]}, "logs"),
    ],
)
def test_a_body_with_one_bad_row_stores_nothing(pep, body, named):
    assert named in pep.post("/benchmark/store-result", body, status=400)["error"]
    assert pep.stored() == []


def test_the_token_may_be_in_the_body_and_is_never_stored(pep):
    token = pep.token("agent")
    sent = row(
        values=[1],
        command=f"run '--remote_access_token' 'older' --x={token} 'http://me:pw@lab.invalid/'",
    )
    pep.post("/benchmark/store-result", logs(sent), who=None, status=401)
    pep.post("/benchmark/store-result", logs(sent, access_token=token), who=None)
    assert (
        Batch.objects.get().command
        == "run '--remote_access_token' 'REDACTED' --x=REDACTED 'http://lab.invalid/'"
    )


@pytest.mark.parametrize("order", ["rd", "dr", "rrdrd"])
def test_a_labs_two_reports_of_a_job_leave_one_copy_at_full_precision(pep, order):
    pep.add(spec=benchmarks(identifier="big cores"))
    job = pep.running()
    rows = [
        row | {"normal": row["normal"] | {"identifier": "big cores"}}
        for row in (NET, CONV, UNTYPED)
    ]
    result = {
        "big-cores": series(values=[0.16, 0.17, 0.15]) | series("ID_0_Conv_y", summary={"p50": 2.9})
    }
    for call in order:
        pep.report_rows(*rows) if call == "r" else pep.done(job, result)
    found = [(r["job"], r["identifier"], r["device"], r["p50"]) for r in pep.stored()]
    assert found == [(job, "big cores", KIND, 160), (job, "big cores", KIND, 2900)]


def test_what_was_reported_before_a_time_out_is_kept(pep):
    pep.add()
    job = pep.running()
    pep.report_rows(NET)
    pep.done(job, status="TIMEOUT")
    assert [result["job"] for result in pep.stored()] == [job]


def test_a_lab_whose_attempt_has_been_given_up_reports_nothing(pep):
    pep.add()
    pep.running()
    pep.lab("update_devices", devices="", reset="true")
    pep.report_rows(NET, status=409)
    assert pep.stored() == []


def test_another_token_adds_nothing_to_a_job(pep):
    pep.add()
    job = pep.running()
    assert pep.report_rows(row(values=[99]), who="agent-2")["duplicate"]
    pep.done(job, {"0": series(values=[1])})
    assert [result["values"] for result in pep.stored()] == [[1000]]


def test_the_text_of_a_generic_test_is_given_back_to_its_client(pep):
    pep.add(spec=benchmarks(metric="generic"))
    job = pep.running()
    pep.done(job, {"net": ["a line", "another"]})
    assert (pep.states(), json.loads(pep.record(job)["result"])) == (
        ["DONE"],
        {"net": ["a line", "another"]},
    )
