"""The manual's pages, and the code that they show."""

import re

from tests.rig.paths import ROOT

PAGES = {
    path: path.read_text() for path in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
}
TUTORIAL = ROOT / "docs/tutorial.md"


def name_of(page):
    return str(page.relative_to(ROOT)).removeprefix("docs/")


def blocks(text, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def commands(page):
    """Each line of a page's code that calls `ailab`, in order."""
    text = PAGES[page].replace("\\\n", " ")
    lines = []
    for language, code in re.findall(
        r"^```(sh|console)\n(.*?)^```", text, re.MULTILINE | re.DOTALL
    ):
        prompt = r"\$ " if language == "console" else ""
        lines += re.findall(rf"^{prompt}((?:\w+=\S+ )*ailab .*)", code, re.MULTILINE)
    return lines
