"""Folders of the checkout that tests read."""

from pathlib import Path

ROOT = Path(__file__).parents[2]
LOGS = ROOT / "tests/benchmark/parsers/logs"
