"""The one name that each metric has across tools, and the direction in which it gets better."""

import json
import re
from typing import Literal

from benchmark.core.errors import UserError
from benchmark.core.units import stored_unit

Better = Literal["higher", "lower"]
# Empty where nobody has said.
MaybeBetter = Literal["", Better]

# Of the runs that are made so as not to be measured.
WARM_UPS = ("warmup_time", "first_inference_time")
# A built-in runner's detail of `load_time` and `peak_memory`, with their units.
PHASE_DETAILS = {
    "later_load_time": "us",
    "load_memory": "B",
    "later_load_memory": "B",
    "first_inference_memory": "B",
    "steady_memory": "B",
}

# Of a sustained run. More is better, although the second is a time.
SUSTAINED_RATIO = "sustained_ratio"
TIME_TO_THROTTLE = "time_to_throttle"

_ALIASES = {
    "delay": "latency",
    "token_per_sec": "tokens_per_second",
    "tokens_per_sec": "tokens_per_second",
}

# Times, sizes, energy and power.
_COST_UNITS = ("us", "B", "J", "W")
# Costs that a program may print with no unit, and what the hardware counters count. A counter's
# name may begin with a kind of core, and ends in "_u" where only user space was counted.
_COST = re.compile(
    r"(?:^|_)(?:latency|time|time_to_first_token|peak_memory|memory_footprint|memory_change"
    r"|energy|power|cpu_usage|cycles|instructions|task_clock|page_faults|context_switches"
    r"|misses|miss_rate|errors?|error_rate|loss)(?:_u)?$"
)
_GAIN = re.compile(
    r"per_sec|throughput|accuracy|similarity|agreement|precision|recall|speedup|bandwidth|flops"
    r"|(?<![a-z])(?:fps|qps|[gt]ops|ipc|score|acc|top[_-]?\d+|f1|m?iou|auc|bleu|psnr|ssim)(?![a-z])"
    r"|^map(?:$|[@_]?\d)"
)
# As in top1_error or accuracy_drop.
_SHORTFALL = re.compile(r"(?<![a-z])(?:errors?|loss|drop)(?![a-z])")


def metric_name(name: str) -> str:
    return _ALIASES.get(name, name)


def direction(metric: str, unit: str = "", declared: MaybeBetter = "") -> MaybeBetter:
    """What was declared, or else what the unit or a documented name says. Nothing is guessed."""
    if declared:
        return declared
    if metric in (SUSTAINED_RATIO, TIME_TO_THROTTLE):
        return "higher"
    unit, _ = stored_unit(unit)
    if unit in _COST_UNITS:
        return "lower"
    name = metric_name(metric).lower()
    if unit.endswith("/s") or _GAIN.search(name):
        if _SHORTFALL.search(name):
            return "lower"
        return "higher"
    if _COST.search(name):
        return "lower"
    return ""


def required_direction(metric: str, unit: str = "", declared: MaybeBetter = "") -> Better:
    """For what cannot do without a direction, and so refuses a metric that has none."""
    better = direction(metric, unit, declared)
    if not better:
        raise UserError(ask_for_direction(metric))
    return better


def ask_for_direction(metric: str) -> str:
    """Ends with the line to paste into a YAML spec."""
    is_plain = re.fullmatch(r"[A-Za-z_][\w.-]*", metric)
    key = metric if is_plain else json.dumps(metric, ensure_ascii=False)
    return (
        f"It is not known whether more {metric} is better or worse. Add this to the test, "
        f'with "lower" if less is better: metrics: {{{key}: {{better: higher}}}}'
    )
