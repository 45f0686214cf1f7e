"""The commands of the gates for GitHub and GitLab, run against a real lab."""

import os
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import parse_qs

import pytest
import yaml

from tests.docs.desk import write_model
from tests.docs.manual import ROOT
from tests.rig.needs import need

# A stand-in for GitHub's command: gh pr comment URL --body-file FILE ...
GH = '#!/bin/sh\n[ "$1 $2 $4" = "pr comment --body-file" ] && cp "$5" comment.md\n'


def gate(name):
    return yaml.safe_load((ROOT / "docs/deploy" / name).read_text())


def git(folder, *arguments):
    who = ["-c", "user.name=ci", "-c", "user.email=ci@example.com"]
    return subprocess.check_output(["git", "-C", folder, *who, *arguments], text=True).strip()


@pytest.fixture
def repository(tmp_path):
    """Its last commit makes its model much slower."""
    need(shutil.which("git"), "git is not installed")
    folder = tmp_path / "treatment"
    (folder / "models").mkdir(parents=True)
    git(folder, "init", "-q")
    for width in (8, 4000):
        write_model(folder / "models/net.onnx", width)
        git(folder, "add", "models")
        git(folder, "commit", "-qm", f"Make it {width} wide")
    return folder


@pytest.fixture
def shell(lab, tmp_path):
    path = os.pathsep.join([str(tmp_path), str(Path(sys.executable).parent), os.environ["PATH"]])
    settings = {"PATH": path, "AILAB_TOKEN": lab.token(), "AILAB_HOME": str(tmp_path / "home")}

    def shell(script, folder, **variables):
        env = lab.env | settings | variables
        return subprocess.run(["bash", "-ec", script], cwd=folder, env=env, timeout=200).returncode

    return shell


def test_the_github_gate_fails_a_slower_model_and_posts_why(repository, shell, tmp_path):
    base = git(repository, "rev-parse", "HEAD~")
    git(repository, "worktree", "add", "-q", "--detach", tmp_path / "control", base)
    (tmp_path / "gh").write_text(GH)
    (tmp_path / "gh").chmod(0o755)
    steps = {step.get("name"): step for step in gate("github-gate.yml")["jobs"]["gate"]["steps"]}

    assert shell(steps["Compare"]["run"], tmp_path, DEVICES="host") == 1
    variables = {"GITHUB_STEP_SUMMARY": "step.md", "PULL_REQUEST": "7"}
    assert shell(steps["Post the summary"]["run"], tmp_path, **variables) == 0
    comment = (tmp_path / "comment.md").read_text()
    assert "slower" in comment and base[:7] in comment
    assert (tmp_path / "step.md").read_text() == comment


def test_the_gitlab_gate_fails_a_slower_model_and_posts_why(repository, shell):
    need(shutil.which("curl"), "curl is not installed")
    notes = {}

    class Notes(BaseHTTPRequestHandler):
        def do_POST(self):
            form = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())
            notes[self.path, self.headers["PRIVATE-TOKEN"]] = form["body"][0]
            self.send_response(201)
            self.end_headers()

    job = gate("gitlab-gate.yml")["performance-gate"]
    variables = {
        "CI_MERGE_REQUEST_DIFF_BASE_SHA": git(repository, "rev-parse", "HEAD~"),
        "CI_COMMIT_SHA": git(repository, "rev-parse", "HEAD"),
        "CI_MERGE_REQUEST_PROJECT_ID": "3",
        "CI_MERGE_REQUEST_IID": "7",
        "AILAB_DEVICES": "host",
        "COMMENT_TOKEN": "secret",
    }
    assert shell("\n".join(job["script"]), repository, **variables) == 1
    assert "<failure" in (repository / job["artifacts"]["reports"]["junit"]).read_text()

    with HTTPServer(("127.0.0.1", 0), Notes) as gitlab:
        threading.Thread(target=gitlab.handle_request, daemon=True).start()
        variables["CI_API_V4_URL"] = f"http://127.0.0.1:{gitlab.server_port}"
        assert shell("\n".join(job["after_script"]), repository, **variables) == 0
    assert "slower" in notes["/projects/3/merge_requests/7/notes", "secret"]
