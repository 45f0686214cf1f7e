import json
import shutil

import pytest
from click.testing import CliRunner

from ailab.cli.import_ import import_
from ailab.client.importing import faipep
from ailab.client.local import run_local
from ailab.planning.plans import plan
from benchmark.core.errors import UserError
from tests.rig.lab import write_spec
from tests.rig.paths import LOGS


@pytest.fixture
def imported(lab, monkeypatch, tmp_path):
    """The command's document. With `as_json=False`, its text."""
    monkeypatch.setenv("AILAB_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("AILAB_SERVER", lab.url)
    monkeypatch.setenv("AILAB_TOKEN", lab.token())

    def call(*arguments, as_json=True):
        ended = CliRunner().invoke(
            import_, [*map(str, arguments), *["--json"] * as_json], catch_exceptions=False
        )
        return json.loads(ended.stdout) if as_json else ended.output

    return call


def stored(lab, identifier):
    return list(lab.client.results(user_identifier=identifier, scope="all", sort="id"))


def dumped(identifier, name="NET", time=1_600_000_000, **fields):
    names = {
        "user_identifier": identifier,
        "model": "old",
        "identifier": "0",
        "platform": "Pixel",
        "user": "ada",
    }
    series = {
        "type": name,
        "metric": "latency",
        "unit": "us",
        "time": time,
        "p95": None,
        "values": "[1.5, 2.5]",
    }
    return {"model": "benchmark.benchmarkresult", "pk": 1, "fields": names | series | fields}


def test_a_log_is_stored_once_even_renamed_and_saved_on_windows(imported, lab, tmp_path):
    options = ("--device", "imported-kind", "--commit", "abc123")
    first = imported(LOGS / "tflite.log", *options)
    copy = tmp_path / "other name.txt"
    copy.write_bytes(b"\xef\xbb\xbf" + (LOGS / "tflite.log").read_bytes().replace(b"\n", b"\r\n"))
    assert (first["duplicate"], imported(copy, *options)) == (False, first | {"duplicate": True})
    results = stored(lab, first["user_identifier"])
    assert len(results) == first["count"] and {(r.device, r.commit) for r in results} == {
        ("imported-kind", "abc123")
    }
    assert imported(copy, *options, as_json=False).endswith(
        f"Result URL => {first['result_url']}\n"
    )
    assert not imported(copy, "--device", "another")["duplicate"]


def test_the_help_says_when_a_repeat_stores_nothing(imported):
    assert "the same user repeats with the same options" in " ".join(
        imported("--help", as_json=False).split()
    )


def test_a_log_that_names_no_model_can_be_given_one(imported, lab, tmp_path):
    assert "Give --model NAME with later logs" in imported(LOGS / "onnx-mlir.log", as_json=False)
    named = imported(LOGS / "onnx-mlir.log", "--model", "mnist")
    assert not named["duplicate"] and "--model" not in str(named["notes"])
    assert {result.net_name for result in stored(lab, named["user_identifier"])} == {"mnist"}
    (tmp_path / "two.log").write_text((LOGS / "ncnn.log").read_text().replace("tiny", "other", 1))
    with pytest.raises(UserError, match="would merge"):
        imported(tmp_path / "two.log", "--model", "mnist")


def test_an_old_log_is_filed_under_its_own_time(imported, lab, tmp_path):
    log = (LOGS / "onnx-mlir.log", "--model", "backfilled")
    imported(*log, "--commit", "today")
    imported(*log, "--commit", "old", "--time", "2020-01-31T14:00+02:00")
    assert imported(*log, "--commit", "old", "--time", "2020-01-31T12:00")["duplicate"]
    newest, *_, oldest = lab.client.results(model="backfilled")
    assert (newest.commit, oldest.commit) == ("today", "old")
    assert f"{oldest.time:%F %R}" == "2020-01-31 12:00"
    assert "as 2026-01-31 or" in imported(*log, "--time", "yesterday", as_json=False)
    assert "between 1970 and now" in imported(*log, "--time", "2999-01-01", as_json=False)
    with pytest.raises(UserError, match="for a tool's log"):
        imported(tmp_path, "--time", "2020-01-31")


def test_warmup_format_and_id_are_honoured(imported, lab, tmp_path):
    line = 'PyTorchObserver {"type": "NET", "metric": "latency", "unit": "us", "value": %d}\n'
    (tmp_path / "run.log").write_text(
        line % 900 + line % 1 + line % 2 + "PyTorchObserver {broken\n"
    )
    told = imported(
        tmp_path / "run.log", "--warmup", 1, "--format", "observer", "--id", "import-warm"
    )
    assert [result.values for result in stored(lab, "import-warm")] == [[1, 2]]
    assert "1 broken line was skipped." in told["notes"]


def test_a_local_run_is_stored_once_with_its_graph(imported, lab, tmp_path):
    (tmp_path / "net.prototxt").write_text(
        f"# {tmp_path}\n" + (LOGS.parents[1] / "graphs/deploy.prototxt").read_text()
    )
    spec = write_spec(tmp_path, model={"format": "caffe", "files": {"model": "net.prototxt"}})
    work = plan(spec)
    report = run_local(work, out=tmp_path / "out")
    assert imported(tmp_path / "out")["user_identifier"] == report.user_identifier
    shutil.move(tmp_path / "out", tmp_path / "moved")
    batch = next((tmp_path / "moved").rglob("batch-*.json"))
    batch.write_text(batch.read_text(), encoding="utf-8-sig")
    assert imported(tmp_path / "moved")["duplicate"]
    assert [r.values for r in stored(lab, report.user_identifier)] == [
        r.values for r in report.jobs[0].results
    ]
    (graph,) = work.paths
    assert (
        b"".join(lab.client.connection.download(graph)) == (tmp_path / "net.prototxt").read_bytes()
    )


def test_a_dump_keeps_times_users_and_controls_and_loses_only_its_damaged_rows(
    imported, lab, tmp_path
):
    report = [
        dumped("d1", control_values="[1.0]"),
        dumped("d1", "Conv", values=None, p50=7),
        dumped("d1", None),
    ]
    job = {"model": "benchmark.benchmarkinfo", "pk": 1, "fields": {"log": "text"}}
    # Its server stored a report again each time that it was resent.
    (tmp_path / "dump.json").write_text(
        json.dumps([job, *report, *report, dumped("d1", "Bad", values="[oops")])
    )
    assert (
        "1 damaged entry was skipped. The first is entry 8"
        in imported(tmp_path / "dump.json")["notes"][0]
    )
    found = stored(lab, "d1")
    assert [(r.side, r.type, r.p50) for r in found] == [
        ("treatment", "NET", 2),
        ("treatment", "Conv", 7),
        ("control", "NET", 1),
    ]
    assert {(r.net_name, r.device, r.user, r.time.year) for r in found} == {
        ("old", "Pixel", "ada", 2020)
    }


def test_a_later_or_mended_dump_adds_only_what_is_new(imported, lab, tmp_path, monkeypatch):
    monkeypatch.setattr(faipep, "_ROWS_PER_REQUEST", 4)
    rows = [dumped("d2", name, time) for time in range(1, 8) for name in ("NET", "Conv")]
    (tmp_path / "dump.json").write_text(json.dumps(rows)[:-300])
    with pytest.raises(UserError, match="cut short"):
        imported(tmp_path / "dump.json")
    assert len(stored(lab, "d2")) == 8, "it is sent as it is read"
    (tmp_path / "dump.json").write_text("\ufeff" + json.dumps(rows[2:], indent=2), newline="\r\n")
    imported(tmp_path / "dump.json")
    assert len(stored(lab, "d2")) == len(rows)


def test_the_folders_of_its_local_reporters_are_stored_at_full_precision(imported, lab, tmp_path):
    net = {
        "type": "NET",
        "metric": "latency",
        "unit": "us",
        "values": [0.25],
        "summary": {"p50": 0.25},
    }
    conv = {
        "type": "Conv",
        "metric": "latency",
        "unit": "us",
        "num_runs": 4,
        "summary": {"p50": 2.9, "p99.9": 4},
    }
    meta = {
        "net_name": "old",
        "platform": "Pixel",
        "identifier": "0",
        "metric": "delay",
        "time": 1_600_000_000.5,
    }
    meta |= {
        "commit": "abc",
        "commit_time": 1_500_000_000,
        "command": ["run"],
        "command_str": "run",
    }
    files = {
        f"Pixel/caffe2/old/delay/0/2020/9/13/abc/0/{n}": c
        for n, c in (("meta", meta), ("NET-latency", net), ("Conv-latency", conv))
    }
    for name, content in (files | {"simple/big/data": {"NET latency": net, "meta": {}}}).items():
        (path := tmp_path / "reporter" / f"{name}.txt").parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(content))
    assert [imported(tmp_path / "reporter", "--id", "folders")["duplicate"] for _ in range(2)] == [
        False,
        True,
    ]
    found = [(r.identifier, r.type, r.p50, r.commit) for r in stored(lab, "folders")]
    assert found == [("0", "Conv", 2.9, "abc"), ("0", "NET", 0.25, "abc"), ("big", "NET", 0.25, "")]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.log", "nothing to see", "tflite"),
        ("run/batch-0001.json", "{", "batch-0001.json"),
        ("run/batch-0001.json", '{"device": "\xe9"}', "batch-0001.json: should be valid Unicode"),
        ("run/x", "", "no results"),
        ("d.json", '[{"model": "benchmark.benchmarkresult", "fields": {"p50": NaN', "cut short"),
    ],
)
def test_what_cannot_be_imported_says_why(imported, tmp_path, name, content, cause):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text(content, encoding="latin-1")
    with pytest.raises(UserError, match=cause):
        imported(tmp_path / name.partition("/")[0])
