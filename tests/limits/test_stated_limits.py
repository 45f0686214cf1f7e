"""Commands, pages and downloads at the limits that docs/reference/ states."""

import csv
import hashlib
import io
from urllib.parse import urlencode

import pytest
import requests

from benchmark.core import limits
from benchmark.core.protocol.agent_messages import PROTOCOL
from benchmark.pages.compare.loading import MOST_RESULTS
from benchmark.results.query.columns import COLUMNS
from benchmark.results.query.form import CHARTS, MOST_VALUES, MOST_WORDS
from benchmark.results.query.rules import MOST_DEPTH, MOST_RULES
from tests.rig.api import device, latency, plan

AGENT = {"name": "rack", "session": "s"}


def post(lab, path, body, role="user"):
    headers = {"Authorization": f"Bearer {lab.token(role)}"}
    answer = requests.post(f"{lab.url}/{path}", json=body, headers=headers, timeout=120)
    assert answer.ok, answer.text
    return answer.json() if answer.content else None


def store(lab, results, role="user", **fields):
    post(lab, "benchmark/store-result", {"results": results, **fields}, role)


def get(lab, path, **parameters):
    answer = requests.get(f"{lab.url}/{path}", parameters, timeout=120)
    assert answer.status_code == 200, answer.text[-2000:]
    return answer


def page(lab, path, **parameters):
    return get(lab, f"benchmark/{path}", **parameters).text


def rows(text):
    return list(csv.DictReader(io.StringIO(text)))


def draw_every_chart(lab, **parameters):
    for chart in ("", *CHARTS):
        assert "<table" in page(
            lab, "visualize", **parameters, **({"chart": chart} if chart else {})
        )


def start_job(lab, name, *cells):
    """The job's number and its attempt, on a device of its own."""
    agent = {"name": name, "session": "s"}
    post(
        lab,
        "api/v1/agent/report",
        agent | {"first": True, "protocol": PROTOCOL, "devices": [device(name, name)]},
        "agent",
    )
    post(
        lab,
        "api/v1/submissions",
        {"user_identifier": name, "plans": [{"cells": cells}], "devices": [name]},
    )
    (assignment,) = post(lab, "api/v1/agent/claim", agent, "agent")["assignments"]
    return assignment["job"], assignment["attempt"]


COMMITS = [hashlib.sha1(bytes(n)).hexdigest() for n in range(MOST_VALUES)]
# For each way in which a filter becomes SQL, values of which only the last matches.
VALUES = {
    "commit": COMMITS,
    "model": [f"{commit}-model" for commit in COMMITS],
    "p50": [f"{n}ms" for n in range(MOST_VALUES)],
    "time": [str(10**9 + n) for n in range(MOST_VALUES)],
    "params.size": [str(n) for n in range(MOST_VALUES)],
}


@pytest.fixture(scope="module")
def needle(lab):
    result = latency(499_000, net_name=VALUES["model"][-1], params={"size": 499})
    store(lab, [result], user_identifier="needle", commit=COMMITS[-1], time=10**9 + 499)
    return get(lab, "api/v1/results", user_identifier="needle").json()["results"][0]["id"]


def finds(lab, needle, **filters):
    assert needle in [
        result["id"] for result in get(lab, "api/v1/results", **filters).json()["results"]
    ]
    assert "needle" in page(lab, "visualize.csv", **filters)
    assert "<table" in page(lab, "visualize", **filters, chart="history")


@pytest.mark.parametrize("column", VALUES)
def test_the_most_filter_values(lab, needle, column):
    finds(lab, needle, **{column: VALUES[column]})


def test_the_command_takes_the_most_filter_values_and_refuses_a_longer_address(lab, needle):
    assert (
        VALUES["model"][-1]
        in lab.ailab("results", *(f"commit={commit}" for commit in COMMITS)).stdout
    )
    too_long = [f"model={n:0200}" for n in range(400)]
    assert "64 KiB" in lab.ailab("results", *too_long, status=2).stderr
    untidy = urlencode({"commit": COMMITS, "q": ""}, doseq=True)
    assert "needle" in page(lab, f"visualize?{untidy}")


def test_the_most_rules_nested_deepest_with_the_most_words(lab, needle):
    others = ["p50 between 1ms and 2ms", "time = 2001-01-01", "model not contains model"]
    where = (
        " or ".join(others[n % 3] for n in range(MOST_RULES - MOST_DEPTH)) + " or params.size = 499"
    )
    for level in range(MOST_DEPTH - 1):
        where = (
            f"p90 < 1ms or ({where})" if level % 2 else f"user_identifier = needle and ({where})"
        )
    words = " ".join(COMMITS[-1][:length] for length in range(6, 6 + MOST_WORDS))
    finds(lab, needle, where=where, q=words, sort="-p50", columns=",".join(COLUMNS))


def test_the_largest_batch(lab):
    count = limits.ROWS_PER_BATCH
    operators = [
        latency(n, scope="operator", type=f"op{n}", op_type="Add") for n in range(1, count)
    ]
    store(lab, [latency(count), *operators], user_identifier="batch")
    listed = rows(lab.ailab("results", "batch", "--csv").stdout)
    assert [float(row["p50"]) for row in listed] == [count, *range(1, count)]
    store(lab, [latency(0)], user_identifier="batch")
    downloaded = rows(
        page(lab, "visualize.csv", user_identifier="batch", scope="all", sort="p50", columns="p50")
    )
    assert [float(row["p50"]) for row in downloaded] == list(range(count + 1))
    page(lab, "visualize", user_identifier="batch", scope="operator", limit=500)
    whole = get(lab, "api/v1/results", user_identifier="batch", scope="net").json()["results"][-1]
    page(lab, "submission", user_identifier="batch")
    page(lab, f"results/{whole['id']}")
    page(lab, f"results/{whole['id']}/graph")


def test_the_most_samples_and_launches(lab):
    count, launches = limits.SAMPLES_PER_RESULT, limits.LAUNCHES
    result = latency(*range(count), launches=[count // launches] * launches)
    store(lab, [result], user_identifier="samples")
    (stored,) = lab.json("results", "samples")["results"]
    assert (stored["values"], stored["launches"]) == (result["values"], result["launches"])
    assert "2,000,000" in page(lab, f"results/{stored['id']}")
    page(lab, "visualize", user_identifier="samples", chart="samples")
    (downloaded,) = get(lab, "benchmark/visualize.json", user_identifier="samples").json()[
        "results"
    ]
    assert downloaded["values"] == result["values"]


def test_the_most_cells_and_the_longest_log(lab):
    sizes = range(limits.CELLS_PER_JOB)
    (cell,) = plan()["cells"]
    job, attempt = start_job(lab, "matrix", *(cell | {"params": {"size": size}} for size in sizes))
    with requests.Session() as session:
        session.headers["Authorization"] = f"Bearer {lab.token('agent')}"
        for size in sizes:
            batch = {
                "attempt": attempt,
                "results": [latency(size + 1, identifier="t", params={"size": size})],
            }
            assert session.post(f"{lab.url}/benchmark/store-result", json=batch, timeout=60).ok
    piece = "x" * (2**14 - 1) + "\n"
    chunks = [{"sequence": n, "text": piece} for n in range(limits.LOG_BYTES // len(piece))]
    cells = [{"identifier": "t", "params": {"size": size}, "status": "DONE"} for size in sizes]
    post(lab, f"api/v1/attempts/{attempt}", {"logs": chunks[:1000]}, "agent")
    last = {"logs": chunks[1000:], "outcome": {"status": "DONE", "cells": cells}}
    post(lab, f"api/v1/attempts/{attempt}", last, "agent")

    junit = lab.folder / "matrix.xml"
    (report,) = lab.json("follow", "matrix", "--junit", junit)["jobs"]
    assert [result["p50"] for result in report["results"]] == [size + 1 for size in sizes]
    assert junit.read_text().count("<testcase") == len(sizes)
    assert lab.ailab("results", "matrix").stdout.count("latency") == len(sizes)
    assert (
        len(lab.ailab("logs", "matrix").stdout)
        == len(page(lab, f"jobs/{job}/log"))
        == limits.LOG_BYTES
    )
    assert (
        len(rows(page(lab, "visualize.csv", job=job, where="params.size >= 1"))) == len(sizes) - 1
    )
    draw_every_chart(lab, job=job)
    page(lab, f"jobs/{job}")
    page(lab, "submission", user_identifier="matrix")


def test_the_most_jobs_and_devices(lab):
    count = limits.JOBS_PER_SUBMISSION
    devices = [device(f"phone{n}", "phone", facts={"tags": ["shelf"]}) for n in range(1000)]
    post(
        lab,
        "api/v1/agent/report",
        AGENT | {"first": True, "protocol": PROTOCOL, "devices": devices},
        "agent",
    )
    plans = [plan(f"model{n}") for n in range(count)]
    post(
        lab,
        "api/v1/submissions",
        {"user_identifier": "suite", "plans": plans, "devices": ["phone"]},
    )
    narrowed = {
        "user_identifier": "shelf",
        "plans": [plan()],
        "devices": [one["hash"] for one in devices],
    }
    post(lab, "api/v1/submissions", narrowed)
    assert sum(one["kind"] == "phone" for one in lab.json("devices")["devices"]) == len(devices)
    assert len(lab.json("jobs", "suite")["jobs"]) == count
    for path in (
        "queue",
        "devices",
        "submission?user_identifier=shelf",
        "visualize?user_identifier=suite",
    ):
        page(lab, path)
    assert "5,000" in page(lab, "submission", user_identifier="suite", page=100)
    get(lab, "metrics")
    assert [job["status"] for job in lab.json("cancel", "suite")["jobs"]] == ["KILLED"] * count
    assert len(lab.json("follow", "suite", status=3)["jobs"]) == count


def test_the_largest_stored_comparison(lab):
    for name, value in (("old", 100), ("new", 200)):
        store(
            lab,
            [latency(value, identifier=f"t{n}") for n in range(MOST_RESULTS)],
            user_identifier=name,
        )
    report = lab.json("compare", "--stored", "--control", "old", "--treatment", "new", status=None)
    assert [one["change"] for one in report["comparisons"]] == [pytest.approx(1)] * MOST_RESULTS
    assert "+100" in page(lab, "compare", control="old", treatment="new")
