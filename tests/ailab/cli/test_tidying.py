from ailab import Batch
from tests.rig.lab import write_spec


def test_a_run_is_labelled_hidden_brought_back_and_deleted(lab, tmp_path):
    said = ["--label", "driver=535", "--note", "new fan", "--set", "group=phones"]
    report = lab.json("run", write_spec(tmp_path), "--id", "tidy", *said)
    result = report["jobs"][0]["results"][0]
    assert (result["labels"], result["note"]) == ({"driver": "535"}, "new fan")
    assert (result["group"], result["params"]) == ("phones", {})

    shown = lab.ailab("label", result["job"], "--label", "rack=b", "--remove", "driver").stdout
    assert shown == f"Job {result['job']}: rack=b\nNote: new fan\n"
    assert "rack=b; new fan" in lab.ailab("jobs", "tidy", COLUMNS="200").stdout

    def found():
        return len(lab.json("results", "tidy", "label.rack=b", "metric=latency")["results"])

    lab.ailab("hide", "tidy")
    assert found() == 0
    assert "It is hidden" in lab.ailab("follow", "tidy").stdout
    lab.ailab("hide", "tidy", "--undo")
    assert "has 1 job, 2 results and 1 log" in lab.ailab("delete", "tidy", status=2).stderr
    assert found() == 1
    assert lab.ailab("delete", "tidy", "--yes").stdout == "Deleted 1 job, 2 results and 1 log.\n"
    assert found() == 0
    assert "was deleted by" in lab.ailab("delete", "tidy", "--yes", status=2).stderr


def test_two_users_each_follow_their_own_nightly(lab, tmp_path):
    token = lab.ailab("token", "create", "second").stdout.strip()
    spec = write_spec(tmp_path)
    jobs = {}
    for who in (lab.token(), token):
        report = lab.json("run", spec, "--id", "shared-name", AILAB_TOKEN=who)
        assert report["user_identifier"] == "shared-name"
        jobs[who] = report["jobs"][0]["id"]
    assert len(set(jobs.values())) == 2
    for who, job in jobs.items():
        (followed,) = lab.json("follow", "shared-name", AILAB_TOKEN=who)["jobs"]
        assert {result["job"] for result in followed["results"]} == {job}


def test_a_local_runs_labels_are_imported_with_it(lab, tmp_path):
    out = tmp_path / "out"
    lab.ailab("run", write_spec(tmp_path), "--local", "--out", out, "--label", "a=1", "--note", "x")
    name = lab.json("import", out, "--label", "b=2")["user_identifier"]
    (result,) = lab.json("results", name, "metric=latency")["results"]
    assert (result["labels"], result["note"]) == ({"a": "1", "b": "2"}, "x")
    assert lab.json("delete", name, "--yes")["results"] == 2


def test_a_wrong_label_is_refused_before_anything_runs(lab, tmp_path):
    for label, message in [("driver", "as KEY=VALUE"), ("a b=1", "should be a label's key")]:
        assert message in lab.ailab("run", write_spec(tmp_path), "--label", label, status=2).stderr


def test_prune_removes_only_what_it_is_asked_to_beside_a_server(own_lab):
    own_lab.start_server()
    rows = [{"metric": "latency", "values": [1, 2]}]
    rows.append({"metric": "latency", "values": [3, 4], "type": "Conv", "scope": "operator"})
    own_lab.client.store(Batch(results=rows, time="2020-01-01T00:00"))
    assert "everything is kept" in own_lab.ailab("prune").stderr
    dry = own_lab.ailab("prune", "--older-than", "90d", "--dry-run").stdout
    assert dry.startswith("Would remove the samples of 1 operator result, 0 logs")
    assert own_lab.json("prune", "--logs", "90d")["samples"] == 0
    assert own_lab.json("prune", AILAB_KEEP_OPERATOR_SAMPLES_DAYS="90")["samples"] == 1
    found = [(result.p50, result.values) for result in own_lab.client.results(sort="id")]
    assert found == [(1.5, [1, 2]), (3.5, None)]
