"""The pages that are made from the code, and the site that holds all pages."""

import re
import subprocess
import sys
from importlib.util import find_spec

import pytest

from ailab import variables
from docs import generate
from tests.rig.needs import need
from tests.rig.paths import ROOT

GENERATED = generate.pages()


@pytest.mark.parametrize("page", GENERATED, ids=lambda page: page.name)
def test_a_generated_page_is_up_to_date(page):
    assert page.read_text() == GENERATED[page], "Run `make docs`."


def test_every_spec_field_is_explained():
    rows = re.findall(
        r"^\| (`.*?`) \|.*?\| (.*) \|$", GENERATED[generate.FOLDER / "spec-fields.md"], re.M
    )
    assert len(rows) > 80
    assert [name for name, meaning in rows if not meaning.endswith(".")] == []


def test_the_variables_that_are_listed_are_those_that_are_read():
    read = set()
    for package in ("ailab", "lab_agent"):
        for path in (ROOT / package).rglob("*.py"):
            if path.name != "variables.py":
                read.update(re.findall(r'"(AILAB_\w+|DATABASE_URL)"', path.read_text()))
    listed = {name for section in variables.SECTIONS.values() for name in section}
    # The lab itself sets these, for its workers and for a program that takes turns.
    assert read ^ listed == {"AILAB_BOUND_TO_LOOPBACK", "AILAB_THREADS", "AILAB_TURNS"}


def test_the_site_builds_with_every_page_in_its_contents_and_no_broken_link(tmp_path):
    need(find_spec("myst_parser"), "the extra docs is not installed")
    build = [sys.executable, "-m", "sphinx", "--quiet", "--fail-on-warning", "--nitpicky"]
    done = subprocess.run([*build, ROOT / "docs", tmp_path], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    for page in tmp_path.rglob("*.html"):
        assert not re.search(r'<(script|link|img)[^>]*(src|href)="https?:', page.read_text()), page
