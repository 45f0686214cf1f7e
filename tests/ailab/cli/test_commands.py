"""The `ailab` command against a real server and agent."""

import csv
import json
import os
import pty
import signal
import socket
import subprocess
import sys

import pytest
import requests
from click.testing import CliRunner

from ailab import Batch, Measurement, plan
from ailab.cli import COMMANDS, cli
from ailab.cli.options.destination import Destination
from ailab.client import credentials
from ailab.client.remote import Client
from benchmark.core.device import DeviceInfo
from benchmark.core.errors import LabError, UserError
from benchmark.core.protocol.agent_messages import PROTOCOL, Orders, Report
from lab_agent.service.server_api import Connection
from tests.rig.lab import AILAB, SAMPLE, free_port, is_running, wait_for, write_spec

RESULT_KEYS = {
    *(
        "identifier",
        "net_name",
        "params",
        "scope",
        "type",
        "metric",
        "unit",
        "num_runs",
        "mean",
        "trimmed_mean",
    ),
    *("stdev", "MAD", "cv", "p0", "p10", "p50", "p90", "p95", "p99", "p100", "values"),
}


def test_every_listed_command_exists():
    for name in (name for section in COMMANDS.values() for name in section):
        assert cli.get_command(None, name).help


def test_help_loads_no_heavy_library():
    script = (
        "import sys, ailab.cli; ailab.cli.cli(['--help'], standalone_mode=False); "
        "print(*sys.modules)"
    )
    loaded = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout.split()
    assert not {"django", "numpy", "pydantic", "requests", "rich"} & set(loaded)


def test_a_run_shows_its_states_its_numbers_and_a_result_url(lab, tmp_path):
    program = tmp_path / "my bench é.sh"
    program.write_text(f"#!/bin/sh\n{SAMPLE}\n# {tmp_path}\n")
    program.chmod(0o755)
    spec = write_spec(tmp_path, "{program}", name="shown")
    done = lab.ailab("run", spec, "--program", program, "--id", "first run")
    assert [line.rpartition(": ")[2] for line in done.stderr.splitlines()[-3:]] == [
        "QUEUE",
        "RUNNING",
        "DONE",
    ]
    assert "Uploading my bench é.sh" in done.stderr
    assert "7 us" in done.stdout
    assert "\x1b" not in done.stdout + done.stderr
    url = done.stdout.rpartition("Result URL => ")[2].strip()
    assert url == f"{lab.url}/benchmark/visualize?user_identifier=first+run"
    assert "shown" in requests.get(url, timeout=30).text
    assert "Uploading" not in lab.ailab("run", spec, "--program", program).stderr


def test_a_job_that_ended_before_its_submission_was_answered_is_first_shown_queued(lab, tmp_path):
    submitted = lab.client.submit(plan(write_spec(tmp_path)))
    lab.client.wait(submitted)
    ended = lab.client.submission(submitted.user_identifier)
    for created, states in ((1, ["QUEUE", "DONE"]), (0, ["DONE"])):
        seen = []
        lab.client.wait(ended.model_copy(update={"created": created}), on_change=seen.append)
        assert [job.status for job in seen] == states


def test_local_and_remote_runs_give_the_same_document(lab, tmp_path):
    spec = write_spec(tmp_path, matrix={"batch": [16]})
    remote, local = (
        lab.json("run", spec, "--commit", "abc"),
        lab.json("run", spec, "--local", "--commit", "abc"),
    )
    (job,), (local_job,) = remote["jobs"], local["jobs"]
    assert (job["status"], job["error"], local["result_url"]) == ("DONE", None, None)
    assert job.keys() == local_job.keys()
    for key in RESULT_KEYS | {"commit", "device"}:
        assert job["results"][0][key] == local_job["results"][0][key]
    assert job["results"][0]["params"] == {"batch": 16}


def test_a_local_run_opens_no_socket(lab, tmp_path):
    guard = (
        "import sys; "
        "sys.addaudithook(lambda e, a: e in ('socket.connect', 'socket.getaddrinfo') and print(e))"
    )
    script = f"{guard}; from ailab.cli import main; main()"
    command = [sys.executable, "-c", script, "run", write_spec(tmp_path), "--local"]
    assert (
        "socket."
        not in subprocess.run(
            command, env=lab.env, capture_output=True, text=True, check=True
        ).stdout
    )


def test_a_failing_job_ends_with_2_and_keeps_the_other_tests_results(lab, tmp_path):
    done = lab.ailab("run", write_spec(tmp_path, "echo boom; exit 9", SAMPLE), "--json", status=2)
    (job,) = json.loads(done.stdout)["jobs"]
    assert (job["status"], job["attempts"]) == ("USER_ERROR", 1)
    assert {result["identifier"] for result in job["results"]} == {"t1"}
    assert "exit status 9.\n  boom" in done.stderr
    assert "boom" in lab.ailab("logs", job["id"]).stdout


def test_bad_input_is_one_line_and_status_2(lab, tmp_path):
    assert lab.ailab("run", tmp_path / "gone.json", status=2).stderr.count("\n") == 1
    assert (
        'No device matches "pixel9"'
        in lab.ailab("run", write_spec(tmp_path), "--devices", "pixel9", status=2).stderr
    )
    assert "AILAB_TOKEN" in lab.ailab("jobs", status=2, AILAB_TOKEN="wrong").stderr


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [("--devices=pixel9", "No device matches"), ("--queue=x", "No device serves")],
)
def test_a_wrong_place_to_run_is_refused_before_the_upload(typed, tmp_path, mistake, cause):
    (program := tmp_path / "bench").write_text(f"{SAMPLE} # {tmp_path}")
    line = f"run {write_spec(tmp_path, 'sh {program}')} --program {program} --no-wait"
    with pytest.raises(UserError, match=cause):
        typed(f"{line} {mistake}")
    assert "Uploading bench" in typed(line).stderr
    assert "Uploading" not in typed(line).stderr


def test_an_unreachable_server_is_one_line_and_status_3(lab, tmp_path):
    stderr = lab.ailab(
        "run", write_spec(tmp_path), status=3, AILAB_SERVER=f"http://127.0.0.1:{free_port()}"
    ).stderr
    assert stderr.count("\n") == 1
    assert "ailab serve" in stderr


def test_a_first_run_with_no_server_is_told_of_local(tmp_path, monkeypatch):
    monkeypatch.setattr(credentials, "DEFAULT_SERVER", f"http://127.0.0.1:{free_port()}")
    monkeypatch.setenv("AILAB_HOME", str(tmp_path / "home"))
    monkeypatch.delenv("AILAB_SERVER", raising=False)
    with pytest.raises(LabError, match="add --local"):
        Destination(devices=[]).run(plan(write_spec(tmp_path)))


def test_two_files_to_compare_are_told_their_options():
    assert (
        "--control OLD --treatment NEW"
        in CliRunner().invoke(cli, ["compare", "old.onnx", "new.onnx"]).stderr
    )


def test_an_address_that_is_wrong_is_named_but_not_its_password():
    with pytest.raises(UserError, match='is "lab:8000"'):
        Client("lab:8000")
    with pytest.raises(UserError, match="holds a login") as refusal:
        Client("http://me:hunter2@127.0.0.1:8000")
    assert "hunter2" not in str(refusal.value)


def test_check_takes_the_program_that_it_asks_for(lab, tmp_path):
    spec = write_spec(tmp_path, "{program}")
    (tmp_path / "bench").touch()
    assert "chmod +x" in lab.ailab("check", spec, "--program", tmp_path / "bench", status=2).stderr


@pytest.fixture
def typed(lab, monkeypatch):
    """Runs a command in this process, on a lab that has three results under the ID 770077."""
    measured = [
        Measurement(net_name=f"three-{n}", metric="latency", unit="us", values=[7])
        for n in range(3)
    ]
    lab.client.store(Batch(user_identifier="770077", results=measured))
    monkeypatch.setenv("AILAB_SERVER", lab.url)
    monkeypatch.setenv("AILAB_TOKEN", lab.token())
    return lambda line: CliRunner().invoke(cli, line.split(), catch_exceptions=False)


def test_a_limit_caps_the_results(lab, typed, monkeypatch):
    monkeypatch.setattr("ailab.client.paging._PAGE_ROWS", 1)
    assert [
        len(list(lab.client.results(user_identifier="770077", limit=most))) for most in (2, None)
    ] == [2, 3]
    for words in ("limit=2", "--limit 2", "limit=2 --limit 3", "limit=3 --limit 2"):
        assert len(json.loads(typed(f"results 770077 --json {words}").stdout)["results"]) == 2
    with pytest.raises(UserError, match="limit must be a whole number from 1 up, not '0'"):
        typed("results limit=0")


def test_a_second_word_is_not_taken_for_another_id(typed):
    for words in ("770077 latency", "770077 p50>500ms", "--id 770077 latency"):
        done = typed(f"results {words}")
        assert (done.exit_code, done.stdout) == (2, "")
        assert "COLUMN=VALUE" in done.stderr.partition("Error:")[2]
    assert "three-2" in typed("results user_identifier=other user_identifier=770077").stdout
    assert "No results match" in typed("results 770077 where=p50>500ms").stderr


@pytest.mark.parametrize("form", ["table", "csv", "json"])
def test_no_match_is_said_in_every_format(typed, form):
    done = typed(f"results 770077 metric=energy --format {form}")
    assert (done.exit_code, done.stderr.count("\n")) == (0, 1)
    assert done.stderr.startswith("No results match user_identifier=770077 metric=energy")
    done = typed(f"results 770077 --format {form}")
    assert (done.stdout.count("three-"), done.stderr) == (3, "")


def test_results_can_be_sorted(lab, tmp_path):
    identifier = lab.client.run(
        write_spec(tmp_path, SAMPLE, SAMPLE.replace("7", "9")), devices="host"
    ).user_identifier
    found = lab.json("results", identifier, "--metric", "latency", "--sort", "-p50")["results"]
    assert [result["p50"] for result in found] == [9, 7]


@pytest.mark.parametrize(("title", "column"), [("median", "p50"), ("Max", "p100")])
def test_a_columns_title_leads_to_its_name(lab, title, column):
    with pytest.raises(UserError, match=f'Did you mean "{column}"'):
        list(lab.client.results(sort=title))


def test_ctrl_c_leaves_the_job_running_and_cancel_ends_its_whole_tree(lab, tmp_path):
    pid_file = tmp_path / "pid"
    spec = write_spec(tmp_path, f"setsid sleep 100 & echo $! > {pid_file}; echo live; sleep 100")
    client = lab.start("interrupted", "run", spec, "--id", "long")
    wait_for(lambda: "RUNNING" in lab.log("interrupted"))
    follower = lab.start("follower", "logs", "long", "-f")
    wait_for(lambda: "\nlive\n" in lab.log("follower"))
    client.send_signal(signal.SIGINT)
    assert client.wait(30) == 130
    assert "ailab follow long" in lab.log("interrupted")
    pid = int(pid_file.read_text())
    assert is_running(pid)

    assert lab.json("cancel", "long")["jobs"][0]["status"] == "KILLED"
    wait_for(lambda: not is_running(pid))
    assert follower.wait(30) == 0
    assert "Cancelled by" in lab.ailab("follow", "long", status=3).stderr


def test_ctrl_c_ends_a_local_runs_program(lab, tmp_path):
    pid_file = tmp_path / "pid"
    client = lab.start(
        "local", "run", write_spec(tmp_path, f"echo $$ > {pid_file}; sleep 100"), "--local"
    )
    pid = int(wait_for(lambda: pid_file.exists() and pid_file.read_text()))
    client.send_signal(signal.SIGINT)
    assert client.wait(30) == 130
    assert not is_running(pid)


def test_a_terminal_gets_a_live_line(lab, tmp_path):
    reader, terminal = pty.openpty()
    command = [*AILAB, "run", write_spec(tmp_path)]
    with subprocess.Popen(
        command, env=lab.env | {"TERM": "xterm"}, stdout=subprocess.DEVNULL, stderr=terminal
    ) as run:
        os.close(terminal)
        shown = b""
        while b"1 DONE" not in shown:
            shown += os.read(reader, 4096)
        assert run.wait(30) == 0
    os.close(reader)
    assert b"\x1b[" in shown


def test_text_stays_text_in_csv(lab, tmp_path):
    negative = SAMPLE.replace("7", "-7").replace("latency", "drift")
    identifier = lab.client.run(
        write_spec(tmp_path, negative, name="=1+1", identifier="@x")
    ).user_identifier
    row = next(
        csv.DictReader(
            lab.ailab("results", identifier, "metric=drift", "--csv").stdout.splitlines()
        )
    )
    assert (row["net_name"], row["identifier"], row["p50"]) == ("'=1+1", "'@x", "-7.0")
    assert "-7 us" in lab.ailab("results", identifier).stdout


def test_a_failed_job_has_an_executorch_record(lab, tmp_path):
    identifier = lab.client.run(write_spec(tmp_path, "exit 1")).user_identifier
    (record,) = json.loads(lab.ailab("results", identifier, "--format", "executorch-v3").stdout)
    assert record["metric"]["name"] == "FAILURE_REPORT"


def test_an_artifact_can_be_downloaded(lab, tmp_path):
    (job,) = lab.client.run(
        write_spec(tmp_path, f"echo 42 > y; {SAMPLE}", output_files={"y": "y"})
    ).jobs
    lab.client.download(job.artifacts[0].sha256, tmp_path / "saved")
    assert (job.artifacts[0].name, (tmp_path / "saved").read_text()) == ("t0/y", "42\n")


def test_devices_are_listed(lab):
    (device,) = lab.json("devices")["devices"]
    assert device["hash"] == socket.gethostname()
    assert device["kind"] in lab.ailab("devices").stdout


def test_a_device_that_has_left_is_forgotten(lab):
    rack = Connection(lab.url, lambda: lab.token("agent"))
    for devices in ([DeviceInfo(kind="sold", hash="s1", platform="android")], []):
        report = Report(
            name="former",
            session="s",
            queue="former",
            devices=devices,
            first=bool(devices),
            protocol=PROTOCOL,
        )
        rack.post("/api/v1/agent/report", Orders, report)
    assert "s1" in [device.hash for device in lab.client.devices()]
    assert lab.ailab("devices", "forget", "s1").stderr == "Forgot sold (s1).\n"
    assert "s1" not in [device.hash for device in lab.client.devices()]


def test_a_new_token_is_alone_on_stdout_and_has_its_role(lab, tmp_path):
    made = lab.ailab("token", "create", "rack-2", "--role", "agent")
    (token,) = made.stdout.splitlines()
    assert not made.stderr
    assert "role user" in lab.ailab("run", write_spec(tmp_path), status=2, AILAB_TOKEN=token).stderr


def test_a_token_that_is_made_away_from_the_server_gets_a_note(own_lab):
    assert "No server has run" in own_lab.ailab("token", "create", "rack-2").stderr


def test_the_first_tokens_are_private(lab):
    assert {
        (lab.home / name).stat().st_mode & 0o777 for name in ("user.token", "agent.token", "secret")
    } == {0o600}


def test_an_account_needs_a_fair_password(lab):
    assert "too short" in lab.ailab("user", "create", "reader", input="abc\n", status=2).stderr
    assert (
        "can now sign in"
        in lab.ailab("user", "create", "reader", input="correct horse battery\n").stderr
    )


def test_doctor_says_what_works_and_what_does_not(lab):
    checks = {check["name"]: check for check in lab.json("doctor", "--platform", "host")["checks"]}
    assert checks["server"]["state"] == checks["host"]["state"] == "ok"
    away = lab.ailab(
        "doctor", "--platform", "host", status=3, AILAB_SERVER=f"http://127.0.0.1:{free_port()}"
    )
    assert "Cannot reach the server" in away.stdout


def test_a_busy_port_is_one_line(lab):
    assert (
        "Address already in use"
        in lab.ailab("serve", "--bind", f"127.0.0.1:{lab.port}", status=2).stderr
    )


def test_an_agent_that_starts_before_its_servers_first_start_joins_it(own_lab):
    own_lab.start("agent", "agent", "--platform", "host")
    wait_for(lambda: "goes on trying" in own_lab.log("agent"))
    own_lab.start_server("--workers", "1")
    wait_for(lambda: [device.status for device in own_lab.client.devices()] == ["idle"])


def test_an_agent_runs_no_unconfined_code_beside_a_public_servers_secrets(own_lab):
    own_lab.start_server("--workers", "1", AILAB_PUBLIC_URL="http://lab.example.com")
    refused = own_lab.ailab("agent", "--platform", "host", "--unconfined", status=2)
    assert "--share-home" in refused.stderr
    assert requests.get(f"{own_lab.url}/api/v1/results", timeout=30).status_code == 401
