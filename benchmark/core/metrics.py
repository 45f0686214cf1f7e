"""The one name that each metric has across tools, and the direction in which it gets worse."""

import re

# Of the runs that are made so as not to be measured.
WARM_UPS = ("warmup_time", "first_inference_time")

_ALIASES = {"delay": "latency", "token_per_sec": "tokens_per_second", "tokens_per_sec": "tokens_per_second"}

_MORE_IS_BETTER = re.compile(
    r"per_sec|throughput|accuracy|similarity|agreement|precision|recall|speedup|bandwidth|flops"
    r"|(?<![a-z])(?:fps|qps|[gt]ops|ipc|score|acc|top[_-]?\d+|f1|m?iou|auc|bleu|psnr|ssim)(?![a-z])|^map(?:$|[@_]?\d)"
)
# As in top1_error or accuracy_drop.
_SHORTFALL = re.compile(r"(?<![a-z])(?:errors?|loss|drop)(?![a-z])")


def metric_name(name: str) -> str:
    return _ALIASES.get(name, name)


def less_is_better(metric: str, unit: str = "") -> bool:
    """Times, sizes, energy and counts should fall; rates, accuracies and similarities should rise."""
    if unit in ("us", "B", "J", "W"):
        return True
    name = metric.lower()
    return bool(_SHORTFALL.search(name)) or not (unit.endswith("/s") or _MORE_IS_BETTER.search(name))
