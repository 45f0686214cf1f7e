import json

import requests

from ailab.examples import FOLDER
from benchmark.core.results.timeline import Curve, Span, Timeline
from benchmark.core.results.trace_events import Traced, trace_file
from tests.rig.iphones import STANDINS
from tests.rig.lab import SAMPLE, write_spec


def events(path, phase):
    return [event for event in json.loads(path.read_text())["traceEvents"] if event["ph"] == phase]


def processes(path):
    named = [event for event in events(path, "M") if event["name"] == "process_name"]
    return [event["args"]["name"].partition(" on ")[0] for event in named]


def test_a_timeline_becomes_slices_counters_and_a_mark():
    timeline = Timeline(
        spans=[Span(lane="Phases", name='a "load"', start=5, length=2.5)],
        curves=[Curve(metric="clock", part="big", unit="MHz", times=[7], values=[3000])],
        throttled_at=6,
    )
    thread = {"pid": 10_000, "tid": 10_001}
    assert json.loads("".join(trace_file([Traced("m", timeline)])))["traceEvents"] == [
        {"ph": "M", "pid": 10_000, "name": "process_name", "args": {"name": "m"}},
        thread | {"ph": "M", "name": "thread_name", "args": {"name": "Phases"}},
        thread | {"ph": "X", "name": 'a "load"', "ts": 5, "dur": 2.5},
        {"ph": "C", "pid": 10_000, "name": "clock of big", "ts": 7, "args": {"(MHz)": 3000}},
        {"ph": "i", "s": "p", "pid": 10_000, "name": "Throttled", "ts": 6},
    ]


def test_a_job_its_submission_and_its_result_give_the_same_file(lab, tmp_path):
    (job,) = lab.json("run", FOLDER / "classifier.onnx", "--id", "traced")["jobs"]
    result = job["results"][0]["id"]
    files = []
    for name in (["traced"], ["--job", job["id"]], ["--result", result]):
        files.append(tmp_path / f"{len(files)}.json")
        lab.ailab("trace", *name, "--out", files[-1])
    linked = requests.get(f"{lab.url}/api/v1/trace", {"result": result}, timeout=60)
    assert {path.read_text() for path in files} == {linked.text}

    assert processes(files[0]) == ["classifier (batch=1)"]
    slices = {event["name"] for event in events(files[0], "X")}
    assert slices >= {"Launch", "Load", "Warm-up", "Timed runs", "Profiled run"}
    assert {event["name"] for event in events(files[0], "C")} >= {"latency", "resident memory"}


def test_a_local_run_needs_no_server_and_keeps_its_timelines_when_imported(lab, tmp_path):
    spec = write_spec(tmp_path, SAMPLE, SAMPLE)
    lab.ailab("run", spec, "--local", "--out", tmp_path / "run", "--id", "traced-locally")
    nowhere = {"AILAB_SERVER": "no server"}
    lab.ailab("trace", tmp_path / "run", "--out", tmp_path / "local.json", **nowhere)
    assert processes(tmp_path / "local.json") == ["t0", "t1"]

    lab.ailab("import", tmp_path / "run")
    lab.ailab("trace", "traced-locally", "--out", tmp_path / "stored.json")
    assert (tmp_path / "stored.json").read_text() == (tmp_path / "local.json").read_text()


def test_what_cannot_be_exported_is_said_and_leaves_the_file_as_it_was(lab, tmp_path):
    out = tmp_path / "kept.json"
    out.write_text("earlier")
    lab.ailab("run", write_spec(tmp_path, "exit 1"), "--id", "untraced", status=2)
    for name, message in [("untraced", "No timeline is stored"), ("absent", "no job or submi")]:
        assert message in lab.ailab("trace", name, "--out", out, status=2).stderr
    assert [path.read_text() for path in tmp_path.glob("*kept*")] == ["earlier"]
    said = lab.ailab("trace", "untraced", "--out", tmp_path / "no/t.json", status=2).stderr
    assert "there is no folder" in said


def test_a_phones_system_trace_is_written_beside_it(rack, own_lab, tmp_path):
    phone = rack.phone()
    phone.tool("perfetto", (STANDINS / "perfetto").read_text())
    (phone.root / "data/misc/perfetto-traces").mkdir(parents=True)
    own_lab.start_server()
    own_lab.start_agent("agent", "--platform", "android")
    own_lab.ailab("run", write_spec(tmp_path), "--set", "perfetto=true", "--devices", "android")
    own_lab.ailab("trace", "1", "--out", tmp_path / "t.json")
    assert "sched_switch" in (tmp_path / "t-1-1.perfetto-trace").read_text()
