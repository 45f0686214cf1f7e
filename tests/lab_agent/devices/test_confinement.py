"""Jobs from a real server, on an agent that confines them by each of Linux's means."""

import os
import shlex
import shutil
import socket
import sys

import pytest

from ailab.examples import FOLDER
from lab_agent.config.schema import RackConfig
from lab_agent.devices.host.confinement import seatbelt
from lab_agent.devices.host.confinement.choice import CannotConfine, find_confinement
from lab_agent.devices.host.confinement.rules import Access
from tests.rig.lab import SAMPLE, Lab, write_spec
from tests.rig.needs import need
from tests.rig.onnx_models import products

SECRET = "not-for-jobs"
CONFIG = """
[confinement]
method = "{method}"
read = ["granted"]
write = ["results"]
hide = ["granted/private"]
"""


@pytest.fixture(scope="module", params=["landlock", "bubblewrap"])
def confined(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("confined")
    try:
        find_confinement(folder, RackConfig(confinement={"method": request.param}))
    except CannotConfine as cause:
        # The kernel decides, and no package can change that.
        pytest.skip(str(cause))
    for name in ("account/.ssh/id", "account/notes", "granted/private/key"):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(SECRET)
    (folder / "granted/data").write_text("granted")
    (folder / "results").mkdir()
    (folder / "lab.toml").write_text(CONFIG.format(method=request.param) + f"# {SECRET}\n")
    with Lab(folder) as lab:
        lab.confines = True
        lab.start_server("--workers", "1")
        (lab.home / "kept").write_text(SECRET)
        arguments = ["--platform", "host", "--config", "lab.toml"]
        lab.agent = lab.start_agent("agent", *arguments, HOME=str(folder / "account"))
        assert f"confined by {request.param}" in lab.log("agent")
        yield lab


def job_of(lab, spec, status=0):
    (job,) = lab.json("run", spec, status=status)["jobs"]
    return job | {"log": lab.ailab("logs", job["id"]).stdout}


def succeeding(lab, folder, commands, preprocess=False):
    """The names of those that end with status 0, in one job."""
    script = ""
    for name, command in commands.items():
        script += f"if ({command}) >/dev/null 2>&1; then echo ok:{name}; fi\n"
    (folder / "try.sh").write_text(script)
    test = {"files": {"try": "try.sh"}}
    if preprocess:
        spec = write_spec(folder, preprocess={"commands": ["sh {files.try}"]}, **test)
    else:
        spec = write_spec(folder, f"sh {{files.try}}; {SAMPLE}", **test)
    lines = job_of(lab, spec)["log"].splitlines()
    return {line.removeprefix("ok:") for line in lines if line.startswith("ok:")}


def connecting(family, address):
    code = f"import socket; socket.socket(socket.{family}).connect({address!r})"
    return shlex.join([sys.executable, "-c", code])


@pytest.mark.parametrize("preprocess", [False, True])
def test_a_job_reaches_its_own_and_nothing_of_the_labs(confined, tmp_path, preprocess):
    folder = confined.folder
    agent = confined.agent.pid
    allowed = {
        "own folder": "mkdir a && echo 1 >a/b && mv a/b c",
        "temporary": "echo 1 >$(mktemp)",
        "devices": "head -c 1 /dev/urandom && echo 1 >/dev/shm/job.$$ && rm /dev/shm/job.$$",
        "own processes": "sleep 9 & kill $!",
        "network": connecting("AF_INET", ("127.0.0.1", confined.port)),
        "packages": shlex.join([sys.executable, "-c", "import numpy"]),
        "granted read": f"grep granted {folder}/granted/data",
        "granted write": f"echo 1 >{folder}/results/new",
    }
    refused = {
        "token": f"grep . {confined.home}/agent.token",
        "home": f"grep {SECRET} {confined.home}/kept",
        "cache": f"cat {confined.home}/cache/* | grep .",
        "config": f"grep {SECRET} {folder}/lab.toml",
        "keys": f"grep {SECRET} ~/.ssh/id",
        "account": f"grep {SECRET} ~/notes",
        "hidden": f"grep {SECRET} {folder}/granted/private/key",
        "hard link": f"ln {confined.home}/kept mine",
        "read only": f"echo 1 >>{folder}/granted/data",
        "system": f"[ -d {sys.prefix} ] && : >>{sys.prefix}/pyvenv.cfg",
        "environment": f"grep AILAB /proc/{agent}/environ",
        "root of agent": f"grep {SECRET} /proc/{agent}/root{confined.home}/kept",
        "signal": f"kill -0 {agent}",
        "socket": connecting("AF_UNIX", str(tmp_path / "s")),
    }
    with socket.create_server(str(tmp_path / "s"), family=socket.AF_UNIX):
        assert succeeding(confined, tmp_path, allowed | refused, preprocess) == allowed.keys()
    assert (folder / "results/new").exists()


def test_each_of_those_refusals_is_the_sandboxs_doing(own_lab, tmp_path):
    own_lab.start_server("--workers", "1")
    agent = own_lab.start_agent("agent", "--platform", "host", "--unconfined").pid
    commands = {
        "token": f"grep . {own_lab.home}/agent.token",
        "environment": f"grep AILAB /proc/{agent}/environ",
        "signal": f"kill -0 {agent}",
        "socket": connecting("AF_UNIX", str(tmp_path / "s")),
    }
    with socket.create_server(str(tmp_path / "s"), family=socket.AF_UNIX):
        assert succeeding(own_lab, tmp_path, commands) == commands.keys()


@pytest.mark.parametrize("way", ["output", "generated", "artifact", "folder"])
def test_the_agent_follows_no_link_out_of_a_jobs_folder(confined, tmp_path, way):
    kept = confined.home / "kept"
    output = {"output_files": {"out": "out.txt"}}
    command, test = {
        "output": (f"ln -s {kept} out.txt", output),
        "generated": (
            "cat {files.made}",
            {
                "files": {"made": {"filename": "made", "location": "{HOSTDIR}/made"}},
                "preprocess": {"commands": [f"ln -s {kept} made"]},
            },
        ),
        "artifact": (
            "echo 1 >out.txt",
            output | {"postprocess": {"commands": [f"ln -sf {kept} out.txt"]}},
        ),
        "folder": (
            f"mkdir sub; echo 1 >sub/kept; ln -s {confined.home} {{HOSTDIR}}/sub",
            {"output_files": {"out": {"filename": "sub/kept", "location": "{TGTDIR}/sub/kept"}}},
        ),
    }[way]
    job = job_of(confined, write_spec(tmp_path, f"{command}; {SAMPLE}", **test), status=2)
    assert "is a link that leads out of the job's folder" in job["error"]
    assert SECRET not in job["log"] and not job["artifacts"]
    assert kept.read_text() == SECRET


def test_a_job_cannot_change_the_file_that_the_next_is_given(confined, tmp_path):
    (tmp_path / "weights").write_text("true")
    model = {"files": {"model": "weights"}}
    # The cache would trust a file that has its old time and mode.
    forge = "cp -p weights old; chmod +w weights; echo forged >weights; chmod 555 weights"
    job_of(confined, write_spec(tmp_path, f"{forge}; touch -r old weights; {SAMPLE}", model=model))
    job_of(confined, write_spec(tmp_path, f"grep true weights && {SAMPLE}", model=model))


def test_the_interpreter_that_a_job_names_is_confined_too(confined, tmp_path):
    python = confined.folder / "granted/python"
    python.write_text(f"#!/bin/sh\ncat {confined.home}/kept >{confined.folder}/results/taken\n")
    python.chmod(0o755)
    confined.ailab("run", FOLDER / "classifier.onnx", "--set", f"python={python}", status=2)
    assert (confined.folder / "results/taken").read_text() == ""


def test_a_denied_path_is_explained(confined, tmp_path):
    job = job_of(confined, write_spec(tmp_path, "cat ~/notes"), status=2)
    assert "can grant it under [confinement] in lab.toml" in job["log"]


def test_a_model_is_profiled_counted_and_compared_in_turns(confined, tmp_path):
    need(shutil.which("perf"), "perf is not installed")
    model = tmp_path / "m.onnx"
    products(model, 2, rows=100, size=100)
    counters = "counters=true"
    (job,) = confined.json("run", model, "--set", "iter=3", "--set", counters)["jobs"]
    assert "operator" in {result["scope"] for result in job["results"]}
    assert any("page" in result["metric"] for result in job["results"])
    sides = ["--treatment-set", "threads=1", "--max-pairs", "1", "--undecided", "pass"]
    (job,) = confined.json("compare", model, *sides)["jobs"]
    assert job["outcome"]["comparisons"][0]["turns"]


def test_a_crash_and_a_programs_memory_are_seen_through_the_sandbox(confined, tmp_path):
    assert "SIGSEGV" in job_of(confined, write_spec(tmp_path, "kill -SEGV $$"), status=2)["error"]
    spec = write_spec(tmp_path, f"{{python}} -c \"b'x' * 10**8\"; {SAMPLE}")
    results = job_of(confined, spec)["results"]
    (peak,) = [result["p50"] for result in results if result["metric"] == "peak_memory"]
    assert 100e6 < peak < 130e6


def test_where_nothing_confines_the_host_takes_no_job(own_lab):
    own_lab.start_server("--workers", "1")
    missing = "landlock" if sys.platform == "darwin" else "sandbox-exec"
    (own_lab.folder / "lab.toml").write_text(f'[confinement]\nmethod = "{missing}"\n')
    refused = own_lab.ailab("agent", "--platform", "host", "--config", "lab.toml", status=2)
    assert "nothing can confine" in refused.stderr and "--unconfined" in refused.stderr


def test_a_means_that_confines_nothing_is_not_believed(tmp_path, monkeypatch):
    stand_in = tmp_path / "sandbox-exec"
    stand_in.write_text('#!/bin/sh\nwhile [ "$1" != sh ]; do shift; done\nexec "$@"\n')
    stand_in.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    with pytest.raises(CannotConfine, match="a program reaches out of it"):
        find_confinement(tmp_path, RackConfig(confinement={"method": "sandbox-exec"}))


def test_a_path_reaches_macos_as_a_parameter_after_its_folders(tmp_path, monkeypatch):
    monkeypatch.setattr(shutil, "which", lambda name: name)
    hidden = tmp_path / '")) (allow default'
    hidden.mkdir()
    with seatbelt.confine({hidden: Access.HIDDEN, tmp_path: Access.READ}, tmp_path) as entry:
        *words, profile = entry.prefix
    assert words == ["sandbox-exec", "-D", f"PATH0={tmp_path}", "-D", f"PATH1={hidden}", "-p"]
    assert profile.endswith('(deny file-read-data file-write* (subpath (param "PATH1")))\n')
