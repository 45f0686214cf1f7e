import json
import shutil
import subprocess
import sys

import pytest
import requests
from click.testing import CliRunner

from ailab.cli.run_bench import run_bench
from ailab.cli.run_bench.flags import read_flags
from ailab.cli.run_bench.rack import rack_config
from benchmark.core.errors import UserError
from tests.benchmark.faipep.tools import benchmarks, md5, observer, write_json, write_script
from tests.rig.lab import free_port, wait_for
from tests.rig.needs import need
from tests.rig.rack import rack  # noqa: F401


@pytest.fixture
def bench(home, tmp_path):
    """Runs the command in a folder with a spec and a program that reports its first argument."""
    write_script(tmp_path / "caffe2_benchmark", observer('"${SLOW:-$1}"'))
    test = {"identifier": "{ID}", "metric": "delay", "iter": 50, "commands": ["{program} {iter}"]}
    write_json(
        tmp_path / "shufflenet.json",
        {"model": {"name": "shufflenet", "format": "caffe2"}, "tests": [test]},
    )

    def call(line, *more, status=0):
        ended = CliRunner().invoke(
            run_bench, [*line.split(), *more], standalone_mode=False, catch_exceptions=False
        )
        assert (ended.return_value or 0) == status, ended.output
        return ended.output

    return call


HERE = "-b shufflenet.json --pre_built_binary caffe2_benchmark"


def test_a_run_needs_no_server_and_with_no_phone_says_that_it_uses_the_host(
    bench, monkeypatch, home
):
    monkeypatch.setenv("ANDROID_ADB_SERVER_PORT", str(free_port()))
    printed = bench(HERE)
    assert (
        "ID:0\tNET latency: 50.0\n" in printed
        and "is changed to DONE\n" in printed
        and "on the host" in printed
    )
    assert list(home.iterdir()) == [], "no flags are saved"


def test_the_command_line_outranks_default_args_which_outrank_saved_flags(bench, home, tmp_path):
    (home / ".aibench/git").mkdir(parents=True)
    saved = {
        "--platform": "host",
        "--env": "SLOW=1",
        "--screen_reporter": None,
        "--timeout": 300,
        "--exec_dir": "x",
    }
    (home / ".aibench/git/config.txt").write_text(json.dumps(saved))
    assert "latency: 1.0" in bench(HERE)
    (home / ".aibench/git/config_overrides.txt").write_text('\ufeff{"--env": "SLOW=2"}\r\n')
    assert "latency: 2.0" in bench(HERE)
    spec = tmp_path / "shufflenet.json"
    write_json(spec, json.loads(spec.read_text()) | {"default_args": {"--env": "SLOW=3"}})
    assert "latency: 3.0" in (printed := bench(HERE)) and "Note" not in printed
    assert "latency: 4.0" in bench(f"{HERE} --env SLOW=4")


def test_flags_that_have_no_effect_are_named(bench):
    printed = bench(
        f"{HERE} -p host --model_cache cache --string_mpa x", "--string_map", '{"iter": 9}'
    )
    assert "--model_cache is not used" in printed and 'Did you mean "--string_map"?' in printed
    assert "NET latency: 9.0" in printed


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("-p host", "-b"),
        ("-p host -b shufflenet.json", "Give it with --pre_built_binary"),
        (f"{HERE} -p host --string_map {{", "--string_map"),
        (f"{HERE} -p host --timeout soon", "--timeout"),
        (f"{HERE} -p host --env A", "NAME=VALUE"),
        (f"{HERE} -p windows", "should begin with"),
    ],
)
def test_a_bad_flag_is_named(bench, line, cause):
    with pytest.raises(UserError, match=cause):
        bench(line)


def test_info_with_a_control_is_a_comparison(bench, tmp_path):
    write_script(tmp_path / "old", observer(10))
    sides = {"treatment": "caffe2_benchmark", "control": "old"}
    info = {side: {"programs": {"program": {"location": path}}} for side, path in sides.items()}
    assert "slower" in bench("-b shufflenet.json -p host --info", json.dumps(info), status=1)


def test_without_a_binary_each_commit_is_built_once_by_the_users_script(bench, tmp_path):
    need(shutil.which("git"), "git is not installed")

    def commit(value):
        write_script(tmp_path / "repo/main.sh", observer(f'$("$(dirname "$0")/beside" {value})'))
        for command in (
            "init -q",
            "add .",
            "-c user.name=t -c user.email=t@example.com commit -qm change",
        ):
            subprocess.run(["git", "-C", tmp_path / "repo", *command.split()], check=True)

    beside = write_script(tmp_path / "beside", "echo $1")
    script = [
        f"echo built >> {tmp_path}/builds",
        'cp "$1/main.sh" "$2"',
        f'cp {beside} "$(dirname "$2")"',
    ]
    write_script(tmp_path / "frameworks/caffe2/host/fast/build.sh", *script)
    line = "-b shufflenet.json -p host/fast --repo_dir repo --frameworks_dir frameworks"
    commit(1)
    assert "latency: 1.0" in bench(line)
    commit(2)
    assert "latency: 2.0" in bench(line)
    assert "latency: 1.0" in bench(f"{line} --commit HEAD~1")
    assert (tmp_path / "builds").read_text() == "built\nbuilt\n"


def test_a_labs_flags_become_its_configuration(home, tmp_path):
    given = {
        "lab": True,
        "claimer_id": "1",
        "job_queue": "aibench_interactive",
        "platform_sig": "box",
        "devices": "s1",
    }
    given |= {"android_dir": "/data/x/", "monsoon_map": '{"s1": "12"}', "timeout": "5"}
    given["hash_platform_mapping"] = write_json(tmp_path / "kinds.json", {"s1": "Phone"})
    config = rack_config(read_flags(given, [], notes := []))
    settings = config.settings_for("android", "s1")
    assert (config.name, config.queue, config.host.kind, config.only) == (
        "1",
        "default",
        "box",
        ["s1"],
    )
    assert (settings.kind, settings.folder, settings.monsoon.serial) == ("Phone", "/data/x/", 12)
    assert (
        not config.host_commands
        and rack_config(read_flags({"host_commands": True}, [], [])).host_commands
    )
    assert notes == ["--timeout is not used by a lab: give it when submitting."]


def test_a_submission_is_followed_fetched_and_authenticated_by_netrc(bench, lab, home, tmp_path):
    (home / ".netrc").write_text(f"machine 127.0.0.1 login me password {lab.token()}\n")
    kind = next(device.kind for device in lab.client.devices() if device.agent == "agent")
    write_json(tmp_path / "kinds.json", {kind: {"name": kind, "abbr": ["mine"]}})
    server = f"--remote --server_addr {lab.url}/ --devices_config kinds.json --user_identifier 4401"
    printed = bench(f"{HERE} {server} --devices mine --log_output_dir logs")
    assert f"Result URL => {lab.url}/benchmark/visualize?user_identifier=4401\n" in printed
    assert (
        f"Job status for {kind} is changed to RUNNING\n" in printed
        and "ID:0\tNET latency: 50.0\n" in printed
    )
    assert "Caffe2Observer" in next((tmp_path / "logs").iterdir()).read_text()
    assert [job["status"] for job in json.loads(bench(f"{server} --fetch_status"))] == ["DONE"]
    (record,) = json.loads(bench(f"{server} --fetch_result"))
    assert json.loads(record["result"])["0"]["NET latency"]["values"] == [50]
    assert f"\t{kind}\t" in bench(f"{server} --list_devices")
    assert "aibench_interactive" in bench(f"{server} --list_job_queues")
    assert int(bench(f"{server} --query_num_devices mine")) >= 1


def test_a_run_here_is_stored_where_remote_reporter_says(bench, lab):
    reporter = f"{lab.url}/benchmark/store-result|oss"
    printed = bench(
        f"{HERE} -p host --user_identifier 4402 --remote_reporter {reporter} "
        f"--remote_access_token {lab.token()}"
    )
    assert "Result URL => " in printed
    assert [
        result.p50 for result in lab.client.results(user_identifier=4402, metric="latency")
    ] == [50]


def test_our_agent_runs_what_its_client_uploads_and_links_to(lab, web, home):
    def post(path, **options):
        answer = requests.post(f"{lab.url}/{path}", auth=("me", lab.token()), timeout=30, **options)
        assert answer.ok, answer.text
        return answer.json()

    (web.folder / "net.pb").write_text("77")
    files = {"net": {"filename": "net.pb", "location": f"{web.url}/net.pb", "md5": md5(b"77")}}
    script = "#!/bin/sh\n" + observer('$(cat "$1")')
    program = {
        "location": f"{lab.url}/" + post("upload/", files={"file": ("bench", script)})["path"]
    }
    spec = benchmarks(
        model={"files": files},
        commands=["{program} {files.net}"],
        info={"treatment": {"programs": {"program": program}}},
    )
    kind = next(device.kind for device in lab.client.devices() if device.agent == "agent")
    post(
        "benchmark/",
        data={"action": "add", "identifier": 4403, "devices": kind, "benchmarks": spec},
    )
    (job,) = lab.client.wait(lab.client.submission("4403")).jobs
    assert job.status == "DONE", job.error
    (record,) = post("benchmark/", data={"action": "get", "ids": job.id})["values"]
    assert json.loads(record["result"])["0"]["NET latency"]["summary"]["p50"] == 77
    assert web.seen == [("/net.pb", None)]


def test_its_three_documented_commands_work_on_a_phone(rack, own_lab, bench, tmp_path):  # noqa: F811
    phone, spare = rack.phone(model="PBDM00"), rack.phone(model="Spare")
    kind, program = phone.device().info.kind, tmp_path / "caffe2_benchmark"
    program.write_text(program.read_text().replace("/bin/sh", "/system/bin/sh"))
    assert f"Job status for {kind} is changed to DONE" in bench(f"{HERE} --hashes {phone.serial}")

    own_lab.start_server()
    line = (
        f"--lab --claimer_id 1 --server_addr {own_lab.url} --platform android "
        f"--devices {kind} --status_file status"
    )
    command = [sys.executable, "-m", "ailab.cli.run_bench", *line.split()]
    with subprocess.Popen(
        [*command, "--remote_reporter", f"{own_lab.url}/benchmark/store-result|oss"],
        env=own_lab.env,
    ) as lab:
        try:
            wait_for(
                lambda: [device for device in own_lab.client.devices() if device.status == "idle"]
            )
            printed = bench(
                f"{HERE} --remote --devices {kind} --server_addr {own_lab.url} "
                f"--remote_access_token {own_lab.token()}"
            )
            assert "ID:0\tNET latency: 50.0\n" in printed
            assert spare.serial not in [device.hash for device in own_lab.client.devices()]
            (tmp_path / "status").write_text("0\n")
            assert lab.wait(60) == 0
        finally:
            lab.kill()
