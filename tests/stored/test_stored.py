"""What users stored with each release opens, whole, with today's code."""

import csv
import hashlib
import json
import re
import shutil
from importlib import resources
from pathlib import Path

import pytest
import requests

from tests.stored.reading import AGENT_TOKEN, PASSWORD, TOKEN, get, load_database, unpack


@pytest.fixture(params=sorted(Path(__file__).parent.glob("v[0-9]*")), ids=lambda path: path.name)
def stored(request):
    return request.param


def as_then(now, then):
    """Today's answer without the keys that have been added since."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: as_then(now[key], then[key]) for key in then if key in now}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(as_then, now, then))
    return now


def check_whole(lab, stored):
    lab.start_server()
    expected = json.loads((stored / "answers.json").read_text())
    for path, then in expected.items():
        assert as_then(get(lab, path, TOKEN).json(), then) == then, path
    files = sorted(stored.glob("files/*/*"))
    contents = [get(lab, f"/api/v1/files/{file.name}").content for file in files]
    assert files and [hashlib.sha256(content).hexdigest() for content in contents] == [
        file.name for file in files
    ]
    return expected["/api/v1/jobs"]["jobs"], expected["/api/v1/results"]["results"]


def test_a_home_opens_and_its_waiting_job_runs(own_lab, stored):
    unpack(stored, own_lab.home)
    jobs, results = check_whole(own_lab, stored)

    by_name = {job["user_identifier"]: job["id"] for job in jobs}
    for job in by_name.values():
        get(own_lab, f"/benchmark/jobs/{job}")
    assert "same" in get(own_lab, f"/benchmark/compare?job={by_name['compared']}").text
    operator = next(
        r for r in results if (r["user_identifier"], r["scope"]) == ("model", "operator")
    )
    assert operator["type"] in get(own_lab, f"/benchmark/results/{operator['id']}/graph").text

    with requests.Session() as browser:
        form = {"csrfmiddlewaretoken": browser.get(f"{own_lab.url}/sign-in").cookies["csrftoken"]}
        browser.post(f"{own_lab.url}/sign-in", form | {"username": "keeper", "password": PASSWORD})
        assert "sessionid" in browser.cookies

    own_lab.start_host("rack-1")
    assert [job["status"] for job in own_lab.json("follow", "waits")["jobs"]] == ["DONE"]


def test_no_table_shows_a_spread_for_one_sample(own_lab, stored):
    unpack(stored, own_lab.home)
    own_lab.start_server()
    (result,) = own_lab.client.results(user_identifier="model", metric="peak_memory")
    assert result.num_runs == 1

    printed = own_lab.ailab("results", "model").stdout
    assert "peak_memory" in printed
    assert not re.search(r"\s0 MB", printed)
    table = f"/benchmark/visualize?id={result.id}&columns=p50,cv&chart=none"
    for path in (table, f"/benchmark/results/{result.id}"):
        page = get(own_lab, path).text
        assert " MB<" in page
        assert ">0.0%<" not in page


def test_a_models_history_goes_on_when_it_is_run_again(own_lab, stored):
    unpack(stored, own_lab.home)
    own_lab.start_server()
    then = own_lab.client.results(user_identifier="model", scope="net", metric="latency")
    old_ids = [result.id for result in then]
    own_lab.start_host("rack-1")
    own_lab.ailab(
        "run",
        resources.files("ailab.examples") / "classifier.onnx",
        "--set",
        "iter=3",
        "--id",
        "again",
    )

    table = get(
        own_lab,
        "/benchmark/visualize.csv?model=classifier&metric=latency&sort=id&columns=id,series",
    )
    before, after = csv.DictReader(table.text.splitlines())
    assert ([int(before["id"])], before["series"]) == (old_ids, after["series"])


def test_what_an_agent_had_spooled_arrives(own_lab, stored):
    spools = (
        own_lab.home / "spool" / hashlib.sha256(f"{own_lab.url} rack-1".encode()).hexdigest()[:16]
    )
    shutil.copytree(stored / "interrupted/spool", spools)
    load_database(stored / "interrupted", own_lab.home)
    own_lab.start_server()
    own_lab.start_agent("rack-1", AILAB_TOKEN=AGENT_TOKEN)

    (job,) = own_lab.client.wait(own_lab.client.submission("interrupted")).jobs
    assert (job.status, job.attempts) == ("DONE", 1)
    assert [result.values for result in job.results if result.metric == "latency"] == [[7]]
    assert "größe" in "".join(own_lab.client.logs(job.id))
    assert [
        get(own_lab, f"/api/v1/files/{kept.sha256}").content.decode() for kept in job.artifacts
    ] == ["größe\n"]


def test_a_backup_is_restored_and_a_local_run_imported(own_lab, stored):
    own_lab.ailab("restore", stored / "backup.zip")
    check_whole(own_lab, stored)

    report = json.loads((stored / "local-run/report.json").read_text())
    own_lab.ailab("import", stored / "local-run")
    imported = own_lab.client.results(user_identifier=report["user_identifier"])
    assert {r.metric: list(r.values) for r in imported} == {
        r["metric"]: r["values"] for r in report["jobs"][0]["results"]
    }
