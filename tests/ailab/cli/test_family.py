"""What all commands have alike."""

import os
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import click
import pytest

from ailab.cli import cli
from tests.rig.lab import AILAB, write_spec
from tests.rig.paths import LOGS, ROOT


def every_option(command=cli):
    context = click.Context(command)
    for option in command.params:
        if isinstance(option, click.Option):
            yield command.name, option
    if isinstance(command, click.Group):
        for name in command.list_commands(context):
            yield from every_option(command.get_command(context, name))


def test_every_option_is_explained_in_sentences():
    unexplained = [
        f"{command} {option.opts[0]}"
        for command, option in every_option()
        if not (option.help or "").endswith(".")
    ]
    assert unexplained == []


def test_the_version_is_the_packages():
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert (
        subprocess.check_output([*AILAB, "--version"], text=True) == f"ailab, version {version}\n"
    )


@pytest.mark.parametrize("option", ["--parser", "--format"])
def test_a_logs_parser_can_be_named(own_lab, option):
    assert own_lab.json("report", LOGS / "tflite.log", option, "tflite")["results"]
    own_lab.ailab("report", LOGS / "tflite.log", option, "ncnn", status=2)


def test_an_id_may_be_a_jobs_number_in_every_command(lab, tmp_path):
    spec = write_spec(tmp_path)
    first, _ = (
        lab.json("run", spec, "--id", "numbered", "--again")["jobs"][0]["id"] for _ in range(2)
    )
    for command in ("jobs", "follow", "cancel"):
        assert [job["id"] for job in lab.json(command, first)["jobs"]] == [first]
    assert {result["job"] for result in lab.json("results", first)["results"]} == {first}


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("ailab comp", "compare completion"),
        ("ailab run --la", "--label"),
        ("ailab token r", "revoke"),
    ],
)
def test_bash_completes_commands_and_options(typed, offered):
    words = typed.split()
    script = f"""eval "$(ailab completion bash)"
        COMP_WORDS=({shlex.join(words)}); COMP_CWORD={len(words) - 1}
        _ailab_completion ailab; echo "${{COMPREPLY[*]}}" """
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    assert subprocess.check_output(["bash", "-c", script], env=env, text=True).strip() == offered


def test_the_examples_are_copied_out_and_run_as_the_command_says(own_lab):
    advice = own_lab.ailab("examples").stderr.partition("Try: ailab ")[2]
    assert "latency" in own_lab.ailab(*advice.split()).stdout
    assert "exists" in own_lab.ailab("examples", status=2).stderr
