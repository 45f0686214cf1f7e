"""Runs `ailab` with a wall clock that is off by the seconds in a file.

It stands in for a machine whose clock is wrong.

Usage: python skewed.py FILE PYTHON -P -m ailab ARGUMENTS...

It shifts `time.time` and the agent's `datetime.now`. The times of files stay true.
"""

import runpy
import sys
import time
from datetime import datetime
from pathlib import Path

import lab_agent.service.agent  # noqa: F401


class SkewedDatetime(datetime):
    @classmethod
    def now(cls, tz=None):
        return datetime.fromtimestamp(time.time(), tz)


if __name__ == "__main__":
    offset, true_time = Path(sys.argv[1]), time.time
    time.time = lambda: true_time() + int(offset.read_text())
    time.time_ns = lambda: int(time.time() * 1e9)
    for name, module in list(sys.modules.items()):
        if name.startswith("lab_agent.") and vars(module).get("datetime") is datetime:
            module.datetime = SkewedDatetime
    del sys.argv[: sys.argv.index("ailab")]
    runpy.run_module("ailab", run_name="__main__")
