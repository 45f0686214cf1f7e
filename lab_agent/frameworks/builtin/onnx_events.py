"""Finds when each operator ran in the last run of ONNX Runtime's profile."""

import json

from benchmark.core import limits
from lab_agent.frameworks.builtin.own_times import OperatorEvent

_OPERATOR = "_kernel_time"
_RUN = "model_run"
# The rest of a timeline's spans are for its phases and runs.
_MOST_OPERATORS = limits.TIMELINE_SPANS - 1000


def last_run(profile: str) -> list[OperatorEvent]:
    """A profile has an event on each line, and that of a run follows those of its operators."""
    run_start = None
    operators = []
    for line in reversed(profile.split("\n")):
        if _OPERATOR not in line and _RUN not in line:
            continue
        try:
            event = json.loads(line.strip().removesuffix(","), strict=False)
        except ValueError:
            # The runtime does not escape a quote in a node's name.
            continue
        if event["name"] == _RUN and run_start is not None:
            break
        if event["name"] == _RUN:
            run_start = event["ts"]
        elif run_start is not None and event["name"].endswith(_OPERATOR):
            name = event["name"].removesuffix(_OPERATOR)[: limits.NAME_LENGTH]
            operators.append(OperatorEvent(name, event["ts"] - run_start, event["dur"]))
    operators.sort(key=lambda operator: (operator.start, -operator.length))
    return operators[:_MOST_OPERATORS]
