"""Real programs on the host, through the executor that agents and local runs share."""

import sys
import threading

import pytest

from ailab.client.local import run_local
from ailab.home import home
from ailab.planning.plans import plan
from benchmark.core import limits
from lab_agent.config.schema import RackConfig
from lab_agent.deadline import Deadline
from lab_agent.devices import open_platform
from lab_agent.devices.lock import lock_device
from tests.rig.lab import SAMPLE, is_running, wait_for, write_spec


def line(value, unit="us", metric="latency"):
    fields = f'"type": "NET", "metric": "{metric}", "unit": "{unit}", "value": {value}'
    return f"echo 'Caffe2Observer {{{fields}}}'"


@pytest.fixture
def run(tmp_path):
    def run(*commands, program=None, out=None, **test):
        return run_local(
            plan(write_spec(tmp_path, *commands, **test), program=program), out=out
        ).jobs[0]

    return run


def values(job, metric="latency"):
    return {result.identifier: result.values for result in job.results if result.metric == metric}


def test_each_launch_adds_its_samples_and_one_peak_of_memory(run):
    job = run(f"{line(1, 'ms')}; {line(2, 'ms')}", launches=2)
    assert values(job) == {"t0": [1000, 2000, 1000, 2000]}
    assert job.results[0].launches == [2, 2]
    assert len(values(job, "peak_memory")["t0"]) == 2


def ncnn_row(name, ms):
    return f"echo '{name}  min = {ms}  max = {ms}  avg = {ms}'"


def means(job):
    return {result.identifier: result.mean for result in job.results if result.metric == "latency"}


def test_the_models_of_one_output_stay_apart(run):
    job = run(
        f"{ncnn_row('squeezenet', 5)}; {ncnn_row('vgg16', 200)}", ncnn_row("vgg16", 200), launches=2
    )
    assert (job.status, means(job)) == (
        "DONE",
        {"t0/squeezenet": 5000, "t0/vgg16": 200_000, "t1": 200_000},
    )


def test_a_part_that_fails_is_the_users_error_and_the_other_parts_are_kept_whole(run):
    job = run(
        f"{ncnn_row('squeezenet', 5)}; {ncnn_row('vgg16', 0)}; {ncnn_row('yolo', 9)}", launches=2
    )
    assert (job.status, job.error.count("vgg16 did not run")) == ("USER_ERROR", 1)
    assert means(job) == {"t0/squeezenet": 5000, "t0/yolo": 9000}
    assert "incomplete" not in job.results[0].conditions


def test_broken_lines_are_counted_in_a_note(run):
    job = run(f"""{SAMPLE}; echo 'PyTorchObserver {{"type": "NET", "met'""", launches=2)
    assert (job.status, values(job)) == ("DONE", {"t0": [7, 7]})
    assert job.results[0].conditions["output_note"].endswith("skipped: 2.")


def test_peak_memory_is_that_of_the_whole_tree_and_not_the_agents(run):
    hog = f"""{sys.executable} -c 'import time; x = b"x" * 60_000_000; time.sleep(1.5)'"""
    peaks = values(run(SAMPLE, f"{hog} & {hog}; wait; {SAMPLE}"), "peak_memory")
    assert peaks["t0"][0] < 20e6
    assert 120e6 < peaks["t1"][0] < 180e6


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("echo no model >&2; exit 3", "ended with exit status 3.\n  no model"),
        (f"{SAMPLE}; kill -SEGV $$", "crashed with SIGSEGV"),
        (
            f"{SAMPLE}; sh -c 'kill -ABRT $$'; true",
            "SIGABRT (abort), although its exit status is 0",
        ),
        ("echo hello", "printed no samples"),
        ("no-such-tool", "exit status 127"),
        (line('"nan"'), "line 1"),
        (line("Infinity"), "line 1"),
        (f"{line(1)}; {line(1, 'ms')}", 'from "us" to "ms"'),
    ],
)
def test_a_failing_program_is_the_users_error_and_stores_nothing(run, command, cause):
    job = run(command)
    assert (job.status, job.results) == ("USER_ERROR", [])
    assert job.error.startswith("tests[0] (t0): ")
    assert cause.lower() in job.error.lower()


def test_a_script_saved_on_windows_is_named_as_such(run, tmp_path):
    program = tmp_path / "bench.sh"
    program.write_bytes(f"#!/bin/sh\r\n{SAMPLE}\r\n".encode())
    program.chmod(0o755)
    assert "Windows line endings" in run("{program}", program=program).error


def test_a_failed_or_hung_test_loses_no_other_and_the_job_takes_the_worst_state(run, tmp_path):
    hang = f"setsid sleep 100 & echo $! > {tmp_path}/pid; sleep 100"
    job = run("exit 1", hang, SAMPLE, timeout=2)
    assert [cell.status for cell in job.outcome.cells] == ["USER_ERROR", "TIMEOUT", "DONE"]
    assert (job.status, values(job)) == ("TIMEOUT", {"t2": [7]})
    assert not is_running(int((tmp_path / "pid").read_text()))


def test_launches_that_finished_before_a_crash_are_kept(run):
    job = run(f"test {{INDEX}} -lt 2 && {SAMPLE}", launches=5)
    assert (job.status, values(job)) == ("USER_ERROR", {"t0": [7, 7]})
    assert job.results[0].conditions["incomplete"] is True


def test_a_crash_is_still_the_error_if_the_earlier_launches_cannot_be_stored(run):
    launches = f"0) {line(1, 'ms')};; 1) {line(1, 'MB')};; *) kill -SEGV $$;;"
    job = run(f"case {{INDEX}} in {launches} esac", launches=3)
    assert "crashed with SIGSEGV" in job.error


def test_a_line_on_stderr_does_not_split_a_sample(run):
    start, end = SAMPLE.removeprefix("echo ").split("NET")
    assert values(
        run(f"printf {start}'; sleep 0.1; echo noise >&2; sleep 0.1; echo 'NET{end}")
    ) == {"t0": [7]}


def test_endless_output_is_cut_off(run, monkeypatch):
    monkeypatch.setattr(limits, "OUTPUT_BYTES", 2**20)
    assert "printed more than 1 MiB" in run("yes").error


def test_a_program_sees_its_env_and_no_token(run, monkeypatch, tmp_path):
    monkeypatch.setenv("AILAB_TOKEN", "secret-1")
    monkeypatch.setenv("COPY", "ailab_" + "x" * 43)
    run(f"env > {tmp_path}/env; {SAMPLE}", env={"THREADS": 2, "WORDS": "a 'b' {name}"})
    seen = (tmp_path / "env").read_text()
    assert "THREADS=2\n" in seen
    assert "WORDS=a 'b' tiny\n" in seen
    assert "secret-1" not in seen
    assert "ailab_x" not in seen


def test_a_program_that_writes_to_its_input_spoils_no_later_launch(run, tmp_path):
    (tmp_path / "in.txt").write_text("5")
    vandal = f"grep -qx 5 in.txt && chmod u+w in.txt && echo 6 > in.txt && {SAMPLE}"
    job = run(vandal, launches=2, input_files={"x": "in.txt"})
    assert (job.status, (tmp_path / "in.txt").read_text()) == ("DONE", "5")


def test_files_pass_from_preprocess_to_the_device_to_postprocess_and_are_kept(run, tmp_path):
    job = run(
        f"tr 1 9 < {{input_files.x}} > {{output_files.y}}; {SAMPLE}",
        out=tmp_path / "out",
        preprocess={"commands": ["echo 1 > {input_files.x}"]},
        input_files={"x": "{HOSTDIR}/x.txt"},
        output_files={"y": "{TGTDIR}/y.txt"},
        postprocess={"commands": ["grep -q 9 {output_files.y} && " + line(0.5, "", "accuracy")]},
    )
    assert values(job, "accuracy") == {"t0": [0.5]}
    assert [path.read_text() for path in tmp_path.glob("out/*/artifacts/t0/y.txt")] == ["9\n"]


def test_a_missing_output_is_an_error(run):
    assert "did not write output_files.y" in run(SAMPLE, output_files={"y": "y.txt"}).error


def test_a_name_that_leaves_the_folder_once_it_is_filled_is_refused(run):
    assert (
        "inside the job's folder"
        in run(SAMPLE, output_files={"y": {"filename": "{up}/y"}}, up="..").error
    )


def test_a_local_run_waits_for_whoever_holds_the_device(tmp_path):
    said, reports = [], []
    work = plan(write_spec(tmp_path))
    (host,) = open_platform("host", RackConfig(), home()).discover(Deadline(30))
    with lock_device(home(), host):
        local = threading.Thread(target=lambda: reports.append(run_local(work, on_log=said.append)))
        local.start()
        wait_for(lambda: said)
        assert "Waiting" in said[0]
        assert len(said) == 1
    local.join()
    assert reports[0].jobs[0].status == "DONE"


def test_nothing_of_a_job_is_left_on_the_host(run):
    run(f"mkdir -p a/b; chmod 0 a; {SAMPLE}")
    assert list((home() / "devices").iterdir()) == []
