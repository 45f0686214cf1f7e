"""FAI-PEP's own client and lab against this server, with each other and with ours."""

import hashlib
import json
import re

import pytest
import requests

from tests.rig import faipep
from tests.rig.lab import Lab, wait_for

WEIGHTS = b"42\n"
# It reports the number in its model's file, which shows that both files arrived.
PROGRAM = """#!/bin/sh
sleep "$2"
sample='{"type": "NET", "metric": "latency", "unit": "us", "value": %s}'
printf "PyTorchObserver $sample\\n" "$(cat "$1")"
"""
THEIR_LAB = "theirs"
OUR_AGENT = "ours"


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    faipep.checkout()
    with Lab(tmp_path_factory.mktemp("lab")) as lab:
        # With a public URL, reading needs a token too.
        lab.start_server(AILAB_PUBLIC_URL=lab.url)
        config = lab.folder / "lab.toml"
        config.write_text(f'[host]\nkind = "{OUR_AGENT}"\nhash = "our-host"\n')
        lab.start_agent("agent", "--platform", "host", "--config", config)
        yield lab


@pytest.fixture(scope="module")
def rack(lab, tmp_path_factory):
    with faipep.Machine(tmp_path_factory.mktemp("rack"), lab.url, lab.token("agent")) as rack:
        flags = f"--lab --claimer_id rack --platform_sig {THEIR_LAB} --cooldown 0 --rt_logging"
        process = rack.start(*flags.split(), "--monsoon_map", "{}")

        def serves():
            assert process.poll() is None, rack.printed
            return THEIR_LAB in [device.kind for device in lab.client.devices()]

        wait_for(serves, what="FAI-PEP's lab")
        yield rack


@pytest.fixture
def desk(lab, tmp_path):
    with faipep.Machine(tmp_path, lab.url, lab.token()) as desk:
        yield desk


def write_work(folder, seconds=0):
    (folder / "program").write_text(PROGRAM)
    (folder / "program").chmod(0o755)
    (folder / "weights.txt").write_bytes(WEIGHTS)
    md5 = hashlib.md5(WEIGHTS).hexdigest()
    weights = {"filename": "weights.txt", "location": "weights.txt", "md5": md5}
    model = {"name": "tiny", "format": "pytorch", "files": {"model": weights}}
    test = {"identifier": "only", "metric": "delay", "iter": 1, "warmup": 0, "cpu-list": 0}
    test["commands"] = [f"{{program}} {{files.model}} {seconds}"]
    (folder / "tiny.json").write_text(json.dumps({"model": model, "tests": [test]}))


def submit(desk, kind, identifier, how):
    flags = f"--remote -b tiny.json --pre_built_binary /tmp/program --devices {kind} {how}"
    desk.run(*flags.split(), "--user_identifier", identifier)


def status(lab, identifier):
    (job,) = lab.client.submission(str(identifier)).jobs
    return job.status


def assert_no_token_is_shown(lab, *machines):
    kept = [path for path in lab.home.rglob("*") if path.is_file() and path.suffix != ".token"]
    shown = [path.read_bytes() for path in kept]
    shown.append(lab.log("server").encode())
    shown += [machine.printed.encode() for machine in machines]
    for role in ("user", "agent"):
        assert not any(lab.token(role).encode() in text for text in shown)


@pytest.mark.parametrize(("kind", "identifier"), [(THEIR_LAB, 101), (OUR_AGENT, 102)])
def test_its_client_uploads_submits_and_reads_the_result(lab, rack, desk, kind, identifier):
    write_work(desk.folder)
    submit(desk, kind, identifier, "--screen_reporter")
    assert f"Job status for {kind} is changed to DONE" in desk.printed, rack.printed
    assert "ID:only\tNET latency: 42.0" in desk.printed

    results = lab.client.results(user_identifier=identifier, metric="latency")
    assert [result.p50 for result in results] == [42]
    url = re.search(r"Result URL => (\S+)", desk.printed)[1]
    page = requests.get(url, auth=("", lab.token()), timeout=30)
    assert page.status_code == 200 and "42" in page.text
    assert_no_token_is_shown(lab, rack, desk)
    assert "Post request failed" not in rack.printed and "DB post failed" not in rack.printed


def test_its_lab_runs_a_job_of_our_client(lab, rack, tmp_path):
    write_work(tmp_path)
    work = [tmp_path / "tiny.json", "--program", tmp_path / "program"]
    (job,) = lab.json("run", *work, "--devices", THEIR_LAB)["jobs"]
    assert [result["p50"] for result in job["results"] if result["metric"] == "latency"] == [42]
    assert_no_token_is_shown(lab, rack)


def start_long_job(lab, desk, kind, identifier, seconds):
    write_work(desk.folder, seconds)
    submit(desk, kind, identifier, "--async_submit")
    wait_for(lambda: status(lab, identifier) == "RUNNING")


def assert_another_job_runs(lab, desk, kind, identifier):
    write_work(desk.folder)
    submit(desk, kind, identifier, "--screen_reporter")
    assert status(lab, identifier) == "DONE"


def test_its_client_kills_a_job_on_our_agent(lab, desk):
    start_long_job(lab, desk, OUR_AGENT, 201, seconds=1000)
    desk.run("--remote", "--kill", "--user_identifier", 201)
    assert_another_job_runs(lab, desk, OUR_AGENT, 202)
    assert status(lab, 201) == "KILLED"


@pytest.mark.parametrize(("client", "identifier"), [("its own", 301), ("ours", 401)])
def test_its_lab_hears_of_a_kill(lab, rack, desk, client, identifier):
    """It asks every 15 s, and lets the command in hand run to its end."""
    earlier = len(rack.printed)
    start_long_job(lab, desk, THEIR_LAB, identifier, seconds=35)
    if client == "ours":
        lab.ailab("cancel", identifier)
    else:
        desk.run("--remote", "--kill", "--user_identifier", identifier)
    assert_another_job_runs(lab, desk, THEIR_LAB, identifier + 1)
    assert "Process was killed at user request" in rack.printed[earlier:]
    assert status(lab, identifier) == "KILLED"
    # What that command measured is whole, and so it is kept.
    assert [result.p50 for result in lab.client.results(user_identifier=identifier)] == [42]


def test_its_client_is_refused_without_a_token(lab, tmp_path):
    with faipep.Machine(tmp_path, lab.url, token=None) as stranger:
        write_work(tmp_path)
        flags = f"--remote -b tiny.json --pre_built_binary /tmp/program --devices {OUR_AGENT}"
        stranger.start(*flags.split())
        wait_for(lambda: "Post request failed, receiving code 401" in stranger.printed)
