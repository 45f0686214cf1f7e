import re

from tests.rig.paths import ROOT


def test_no_pattern_repeats_a_group_possessively():
    """Debian 12's Python, 3.11.2, matches those wrongly. An atomic group does the same work."""
    possessive = re.compile(r"\)(?:[*+?]|\{+[\d,]+\}+)\+")
    sources = [
        path
        for package in ("ailab", "benchmark", "lab_agent")
        for path in (ROOT / package).rglob("*.py")
    ]
    assert sources and not [path for path in sources if possessive.search(path.read_text())]
