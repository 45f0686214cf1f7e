"""The public Python API. Scripts rely on what is pinned here, so it may grow but not change."""

import inspect
import re
import subprocess
import sys
from importlib.metadata import version

import pytest

import ailab
from tests.rig.lab import SAMPLE, write_spec
from tests.rig.paths import ROOT

PAGE = (ROOT / "docs/reference/api.md").read_text()
TYPES = {
    *(
        "AilabError",
        "Batch",
        "Client",
        "Comparison",
        "JobReport",
        "LabError",
        "Measurement",
        "Result",
        "Revision",
    ),
    *("RunReport", "Status", "UserError", "Work"),
}
FUNCTIONS = {
    "check": "target * program settings matrix root",
    "onnx_model": "name",
    "plan": "target * program settings matrix root",
    "plan_comparison": (
        "target * control treatment control_settings treatment_settings control_revision "
        "program settings matrix root margin max_pairs max_time undecided min_similarity metric "
        "seed measure_identical"
    ),
    "read_log": "path * format warmup",
    "run_local": (
        "work * platform devices config out user_identifier revision labels note "
        "on_change on_log on_progress"
    ),
}
METHODS = {
    "acknowledge": "alert",
    "alerts": "* everything",
    "cancel": "user_identifier",
    "cancel_job": "job",
    "delete": "run",
    "describe": "run",
    "devices": "",
    "download": "sha256 to",
    "forget_device": "device_hash",
    "hide": "run * hidden",
    "job": "job",
    "jobs": "filters",
    "label": "run labels * note",
    "logs": "job * follow",
    "record_noise": "job",
    "results": "filters",
    "run": "target * devices program settings matrix user_identifier commit labels note",
    "set_maintenance": "device_hash on reason",
    "store": "batch",
    "submission": "user_identifier",
    "submit": (
        "work * devices user_identifier revision labels note queue priority expect_every again "
        "on_upload on_trouble"
    ),
    "wait": "submission * on_change on_progress on_trouble",
    "whoami": "",
}


def parameters(function):
    """Their names, with a * before those that are given by keyword."""
    found = inspect.signature(function).parameters.values()
    by_keyword = [parameter.name for parameter in found if parameter.kind == parameter.KEYWORD_ONLY]
    return " ".join(
        [parameter.name for parameter in found if parameter.name not in by_keyword]
        + ["*"] * bool(by_keyword)
        + by_keyword
    )


def test_the_public_names_and_their_parameters_stay():
    assert set(ailab.__all__) == set(dir(ailab)) == TYPES | FUNCTIONS.keys()
    assert {getattr(ailab, name).__name__ for name in TYPES} == TYPES
    assert {name: parameters(getattr(ailab, name)) for name in FUNCTIONS} == FUNCTIONS
    client = ailab.Client("http://127.0.0.1:1")
    assert {
        name: parameters(getattr(client, name)) for name in vars(ailab.Client) if name[0] != "_"
    } == METHODS
    assert not hasattr(ailab, "plan_specs")


def test_the_page_has_every_name_and_only_real_parameters():
    assert [
        name
        for name in (*TYPES, *FUNCTIONS, *METHODS)
        if not re.search(rf"`{name}[`(]|## {name}", PAGE)
    ] == []
    for name, listed in re.findall(r"`(\w+)\((.*?)\)`", PAGE):
        assert set(re.findall(r"\w+", listed)) <= set((FUNCTIONS | METHODS)[name].split()), name


def test_a_name_loads_only_what_it_needs():
    script = (
        "import sys, ailab; assert 'pydantic' not in sys.modules; "
        "from ailab import *; print(*sys.modules)"
    )
    assert (
        "django" not in subprocess.check_output([sys.executable, "-c", script], text=True).split()
    )


def test_paths_may_be_text_and_settings_numbers(tmp_path, monkeypatch):
    monkeypatch.setenv("AILAB_HOME", str(tmp_path / "home"))
    (tmp_path / "lab.toml").write_text('[host]\nkind = "desk"\n')
    spec = str(write_spec(tmp_path, f"test {{fast}} = true && test -d {{data}} && {SAMPLE}"))
    work = ailab.plan(
        spec, settings={"fast": True, "launches": 2, "data": tmp_path}, root=str(tmp_path)
    )
    (job,) = ailab.run_local(
        work, devices="desk, host", config=f"{tmp_path}/lab.toml", out=f"{tmp_path}/out"
    ).jobs
    assert (job.status, job.device, job.results[0].values) == (ailab.Status.DONE, "desk", [7, 7])
    assert (tmp_path / "out/report.json").exists()


def test_a_comparison_gives_its_verdict(tmp_path, monkeypatch):
    monkeypatch.setenv("AILAB_HOME", str(tmp_path / "home"))
    spec = write_spec(tmp_path, SAMPLE.replace("7", "{us}"))
    report = ailab.run_local(
        ailab.plan_comparison(spec, control_settings={"us": 10}, treatment_settings={"us": 12})
    )
    found = report.jobs[0].outcome.comparisons[0]
    assert (report.exit_status, found.verdict, found.change) == (1, "slower", pytest.approx(0.2))
    with pytest.raises(ailab.UserError, match="margin"):
        ailab.plan_comparison(spec, margin=0)


def test_a_download_that_fails_leaves_the_file_as_it_was(lab, tmp_path, monkeypatch):
    client, kept = lab.client, tmp_path / "kept"
    kept.write_text("mine")
    with pytest.raises(ailab.UserError):
        client.download("0" * 64, kept)
    with pytest.raises(ailab.UserError, match="not a regular file"):
        client.download("0" * 64, tmp_path)
    monkeypatch.setattr(client.connection, "download", lambda sha256: [b"damaged"])
    with pytest.raises(ailab.LabError, match="another hash"):
        client.download("0" * 64, kept)
    assert (list(tmp_path.iterdir()), kept.read_text()) == ([kept], "mine")


@pytest.mark.parametrize("value", [[3, 4], None])
def test_a_setting_is_one_plain_value(tmp_path, value):
    with pytest.raises(ailab.UserError, match=r'"size" is .*text, a number or a boolean'):
        ailab.plan(write_spec(tmp_path, "echo {size}"), settings={"size": value})


def test_each_way_to_run_takes_a_path_or_work(lab, tmp_path, monkeypatch):
    monkeypatch.setenv("AILAB_HOME", str(tmp_path / "home"))
    client, spec = lab.client, write_spec(tmp_path)
    work = ailab.plan(spec)
    reports = (
        client.run(work, devices="host"),
        client.wait(client.submit(spec, devices="host")),
        ailab.run_local(spec),
    )
    assert [report.jobs[0].status for report in reports] == ["DONE"] * 3
    for options in ({"program": spec}, {"settings": {"iter": 1}}):
        with pytest.raises(ailab.UserError, match="cannot change a Work"):
            client.run(work, **options)


@pytest.mark.parametrize("method", ["job", "logs", "cancel_job", "record_noise", "acknowledge"])
def test_a_number_that_is_no_integer_is_refused_before_any_request(method):
    client = ailab.Client("http://127.0.0.1:1")
    client.connection._request = None
    report = ailab.JobReport(id=1, name="tiny", device="box", status=ailab.Status.DONE)
    for given, shown in (("a1", "'a1'"), (1.5, "1.5"), (-1, "-1"), (report, "a JobReport")):
        with pytest.raises(ailab.UserError, match=f"`id`, must be a whole number, not {shown}"):
            getattr(client, method)(given)


def test_the_version_is_the_installed_one():
    assert ailab.__version__ == version("ailab")


def test_a_local_run_does_not_write_into_an_earlier_ones_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("AILAB_HOME", str(tmp_path / "home"))
    out = tmp_path / "out"
    for commands in ([SAMPLE, SAMPLE], [SAMPLE]):
        ailab.run_local(write_spec(tmp_path, *commands), out=out, user_identifier="n")
    assert sorted(path.parent.name for path in out.rglob("batch-*.json")) == ["n-1", "n-1", "n-2"]
