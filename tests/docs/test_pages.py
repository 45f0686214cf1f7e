"""The manual's commands, code and links, held against the product."""

import re
import shlex
import shutil
import subprocess
import sys

import click
import pytest

from ailab.cli import cli
from tests.docs.desk import write_model
from tests.docs.manual import PAGES, ROOT, blocks, commands, name_of
from tests.rig.needs import need

each_page = pytest.mark.parametrize("page", PAGES, ids=name_of)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", PAGES[page], re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", PAGES[page]):
        target = (page.parent / path).resolve() if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


@each_page
def test_commands_name_real_options(page):
    for line in commands(page):
        command, words = cli, shlex.split(line.partition("ailab ")[2], comments=True)
        while isinstance(command, click.Group) and words and not words[0].startswith("-"):
            command = command.get_command(click.Context(command), words.pop(0))
        command.make_parser(click.Context(command)).parse_args(words)


def test_the_api_pages_examples_run(lab):
    text = PAGES[ROOT / "docs/reference/api.md"]
    env = lab.env | {"AILAB_TOKEN": lab.token()}
    assert "latency" in subprocess.check_output(
        [sys.executable, "-c", blocks(text, "python")[0]], env=env, text=True
    )
    need(shutil.which("curl"), "curl is not installed")
    subprocess.run(["sh", "-c", blocks(text, "sh")[0]], env=env, check=True, capture_output=True)
    assert next(lab.client.results(user_identifier="nightly-42")).p50 == 12_100


def test_the_api_pages_comparison_runs(tmp_path):
    write_model(tmp_path / "old.onnx", 100_000)
    write_model(tmp_path / "new.onnx", 8)
    example = blocks(PAGES[ROOT / "docs/reference/api.md"], "python")[1]
    assert "latency faster -0." in subprocess.check_output(
        [sys.executable, "-c", example], cwd=tmp_path, text=True
    )
