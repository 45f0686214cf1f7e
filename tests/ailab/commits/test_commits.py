import shutil
import subprocess
from pathlib import Path

import pytest

from ailab.commits import builds
from ailab.commits.builds import Builder, BuildFailed
from ailab.commits.repository import Repository
from tests.rig.lab import is_running, wait_for
from tests.rig.needs import need
from tests.rig.scripted import script, write_spec

BROKEN = "#!/bin/sh\nif then\n"


class Project:
    """A real repository. Its build checks a script's syntax, and notes each commit it builds."""

    def __init__(self, folder):
        self.folder = folder / "my project"
        self.folder.mkdir()
        self.git("init", "-b", "main")
        self.log = folder / "built"
        self.log.touch()
        self.build = f"git rev-parse HEAD >> {self.log}; sh -n bench.sh && install bench.sh bench"
        self.options = (
            write_spec(folder / "spec.json"),
            "--build",
            self.build,
            "--product",
            "bench",
        )
        self.options += ("--repo", self.folder)

    def git(self, *arguments):
        command = [
            "git",
            "-c",
            "user.name=t",
            "-c",
            "user.email=t@example.org",
            "-c",
            "commit.gpgsign=false",
        ]
        return subprocess.check_output(
            [*command, *map(str, arguments)], cwd=self.folder, text=True
        ).strip()

    def commit(self, level):
        (self.folder / "bench.sh").write_text(level if isinstance(level, str) else script(level))
        self.git("add", "bench.sh")
        self.git("commit", "--allow-empty", "-m", "Change the benchmark")
        return self.git("rev-parse", "HEAD")

    def built(self):
        return self.log.read_text().split()


@pytest.fixture
def project(tmp_path, ailab):
    need(shutil.which("git"), "git is not installed")
    return Project(tmp_path)


def test_bisect_names_the_first_slow_commit_past_one_that_does_not_build(ailab, project):
    commits = [project.commit(level) for level in (1000, 1001, 1200, BROKEN, 1201, 1202)]
    (project.folder / "bench.sh").write_text("unsaved work")
    found = ailab(
        "bisect",
        commits[0],
        "HEAD",
        *project.options,
        "--local",
        "--max-pairs",
        8,
        "--json",
        status=1,
    ).json
    assert (found["first_slow"], found["confirmed"]) == (commits[2], True)
    assert found["comparisons"][0]["change"] == pytest.approx(0.2, abs=0.01)
    assert [step["commit"] for step in found["steps"] if step["mark"] == "skipped"] == [commits[3]]
    assert len(project.built()) == len(set(project.built()))
    assert project.git("status", "--short", "--branch") == "## main\n M bench.sh"
    assert (project.folder / "bench.sh").read_text() == "unsaved work"


def test_bisect_names_the_commit_of_the_first_slow_model_file(ailab, project, tmp_path):
    commits = [project.commit(level) for level in (1000, 1001, 1200, 1201)]
    (tmp_path / "net.weights").write_text(script(1))
    model = {"files": {"weights": "net.weights"}}
    spec = write_spec(
        tmp_path / "model.json", {"command": "sh {files.weights} {INDEX}"}, model=model
    )
    options = (
        "--build",
        "cp bench.sh net.weights",
        "--product",
        "net.weights",
        "--repo",
        project.folder,
    )
    found = ailab("bisect", commits[0], "HEAD", spec, *options, "--local", "--json", status=1).json
    assert (found["first_slow"], found["confirmed"]) == (commits[2], True)


def test_bisect_lists_the_suspects_that_a_crashing_commit_hides(ailab, project):
    commits = [project.commit(level) for level in (1000, "#!/bin/sh\nexit 1\n", 1200)]
    shown = ailab(
        "bisect", "HEAD~2", "HEAD", *project.options, "--local", "--max-pairs", 8, status=1
    ).out
    assert [commit[:7] in shown.partition("is one of these")[2] for commit in commits] == [
        False,
        True,
        True,
    ]


def test_bisect_stops_where_there_is_nothing_to_find(ailab, project):
    for level in (BROKEN, 1000, 1001):
        project.commit(level)
    options = (*project.options, "--local", "--max-pairs", 8)
    assert "nothing to bisect" in ailab("bisect", "HEAD~1", "HEAD", *options).out
    assert "older, good commit first" in ailab("bisect", "HEAD", "HEAD~1", *options, status=2).err
    assert '"mian" is not a commit' in ailab("bisect", "HEAD~1", "mian", *options, status=2).err
    assert (
        "ended with exit status 2. Its log is"
        in ailab("bisect", "HEAD~2", "HEAD", *options, status=2).err
    )


def test_watch_runs_each_new_commit_once_and_skips_one_that_does_not_build(ailab, project):
    def watch(*more, status=0):
        found = ailab(
            "watch", "main", *project.options, "--local", "--once", "--json", *more, status=status
        ).json
        return [
            (
                document["commit"],
                document["error"] or round(document["jobs"][0]["results"][0]["p50"], -2),
            )
            for document in found["commits"]
        ]

    first, tip = project.commit(900), project.commit(1000)
    assert watch() == [(tip, 1000)]
    assert watch() == []
    broken, slow = project.commit(BROKEN), project.commit(1500)
    skipped, ran = watch(status=2)
    assert skipped[0] == broken and "exit status 2" in skipped[1] and ran == (slow, 1500)
    assert len(watch("--since", first, status=2)) == 3
    assert project.built() == [tip, broken, slow, broken]


def test_watch_follows_a_remote_branch_and_submits_its_commits(project, lab, tmp_path):
    first = project.commit(1000)
    project.git("clone", "--quiet", ".", tmp_path / "clone")
    options = (*project.options, "--repo", tmp_path / "clone", "--devices", "host", "--interval", 1)
    watcher = lab.start("watch", "watch", "origin/main", *options)

    def stored(commit):
        return wait_for(
            lambda: list(lab.client.results(commit=commit, metric="latency")), what=commit
        )

    try:
        assert [round(result.p50, -2) for result in stored(first)] == [1000]
        [result] = stored(project.commit(1500))
        assert (round(result.p50, -2), result.branch) == (1500, "main")
    finally:
        lab.kill(watcher)


def test_builds_are_incremental_and_never_take_an_old_product_for_a_new_one(project):
    commits = [project.commit(level) for level in (1, 2, 3)]
    command = 'echo x >> objects; [ "$(wc -l < objects)" -eq 3 ] || cp objects bench'
    builder = Builder(Repository.at(project.folder), command, "bench")
    assert [builder.build(commit).read_text() for commit in commits[:2]] == ["x\n", "x\nx\n"]
    with pytest.raises(BuildFailed, match='left no file "bench"'):
        builder.build(commits[2])


def test_a_build_that_hangs_is_ended_with_its_children(project, tmp_path):
    builder = Builder(
        Repository.at(project.folder),
        f"sleep 600 & echo $! > {tmp_path}/pid; wait",
        "bench",
        timeout=1,
    )
    with pytest.raises(BuildFailed, match="did not end within 1 s"):
        builder.build(project.commit(1))
    wait_for(lambda: not is_running(int(Path("pid").read_text())))


def test_a_watch_that_is_told_to_stop_ends_its_build(project, own_lab):
    project.commit(1)
    pid = own_lab.folder / "pid"
    build = f"echo $$ > {pid}.new; mv {pid}.new {pid}; exec sleep 600"
    watcher = own_lab.start("watch", "watch", "main", *project.options, "--local", "--build", build)
    wait_for(pid.exists)
    watcher.terminate()
    assert watcher.wait(60) == 130 and not is_running(int(pid.read_text()))


def test_a_worktree_that_a_killed_git_left_locked_is_made_anew(project):
    first, second = project.commit(1), project.commit(2)
    builder = Builder(Repository.at(project.folder), project.build, "bench")
    builder.build(first)
    (project.folder / ".git/worktrees/tree/index.lock").touch()
    assert builder.build(second).read_text() == script(2)


def test_the_checkout_is_safe_in_a_git_hook_and_from_a_damaged_worktree_inside_it(
    project, monkeypatch
):
    commits = [project.commit(level) for level in (1, 2, 3, 4)]
    monkeypatch.setenv("AILAB_HOME", str(project.folder / ".ailab"))
    monkeypatch.setenv("GIT_DIR", str(project.folder / ".git"))
    monkeypatch.setattr(builds, "KEPT_BUILDS", 2)
    builder = Builder(Repository.at(project.folder), project.build, "bench")
    builder.build(commits[0])
    builder.build(commits[1])
    (builder.folder / "tree/.git").unlink()
    assert builder.build(commits[2]).read_text() == script(3)
    assert project.built() == commits[:3] and len(list((builder.folder / "commits").iterdir())) == 2
    assert project.git("status", "--short", "--branch", "--untracked-files=no") == "## main"
