"""Programs that print seeded numbers, so that no test's verdict depends on timing."""

import json
import random
from pathlib import Path


def report(value, metric="latency", unit="us", type="NET"):
    """Shell text that prints one sample. `value` may be a shell expression."""
    line = json.dumps({"type": type, "metric": metric, "unit": unit, "value": "@"}).replace(
        '"@"', f"'\"{value}\"'"
    )
    return f"echo 'PyTorchObserver {line}'"


def script(level=1000, noise=0.002, seed=0, metric="latency", unit="us", then=""):
    """Prints the sample of the launch whose number is its first argument."""
    rng = random.Random(f"{seed} {level}")
    values = " ".join(f"{level * rng.lognormvariate(0, noise):.6g}" for _ in range(60))
    return (
        f'#!/bin/sh\nlaunch=$1\nset -- {values}\nshift "$launch"\n'
        f"{report('$1', metric, unit)}\n{then}\n"
    )


def write_program(path, *arguments, **options):
    Path(path).write_text(script(*arguments, **options))
    Path(path).chmod(0o755)
    return path


def write_spec(path="spec.json", *tests, model=None, **fields):
    tests = [{"command": "{program} {INDEX}", **test} for test in tests or [{}]]
    Path(path).write_text(
        json.dumps({"model": {"name": "net", **(model or {})}, "tests": tests, **fields})
    )
    return path


def write_turn_taker(path, value=1000, before="", each_turn=""):
    """A program that follows the protocol of turns.

    Its samples are the shell expression `value`, of `run`, which counts its iterations, and of
    `step`, which counts them within a turn.
    """
    Path(path).write_text(
        f"""#!/bin/sh
run=0
measure() {{
  step=0
  while [ $step -lt $1 ]; do
    {report(f"$(({value}))")}
    step=$((step + 1)) run=$((run + 1))
  done
}}
{before}
[ -n "$AILAB_TURNS" ] || {{ measure 20; exit; }}
while echo ready >&3 && read -r count; do
  {each_turn or ":"}
  measure "$count"
done
"""
    )
    Path(path).chmod(0o755)
    return path
