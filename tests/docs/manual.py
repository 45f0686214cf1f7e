"""The manual's pages, and the code that they show."""

import re

from tests.rig.paths import ROOT

PAGES = {path: path.read_text() for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}


def blocks(text, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def commands(page):
    """Each line of a page's code that calls `ailab`, in order."""
    text = PAGES[page].replace("\\\n", " ")
    found = re.findall(
        r"^```(?:sh|console)\n(.*?)^```|^    ([^\n]*)", text, re.MULTILINE | re.DOTALL
    )
    return re.findall(
        r"^(?:\$ )?((?:\w+=\S+ )*ailab .*)", "\n".join(map("".join, found)), re.MULTILINE
    )
