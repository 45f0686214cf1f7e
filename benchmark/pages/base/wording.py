"""The words that all pages use for statistics and states, and how they shorten names."""

from collections.abc import Iterable

from benchmark.core.status import Status

# Shown on hover and focus.
MEANINGS = {
    "num_runs": "How many samples were measured. Warm-up iterations are not counted.",
    "mean": "The average of the samples. A few slow ones pull it up.",
    "trimmed_mean": (
        "The average of the middle half of the samples. "
        "For an operator type, the sum of its operators'."
    ),
    "stdev": "Standard deviation: how far samples lie from their mean. Outliers inflate it.",
    "MAD": "Median absolute deviation: half of the samples lie within this distance of the median.",
    "cv": (
        "Coefficient of variation: the standard deviation as a share of the mean. "
        "Lower is steadier."
    ),
    "p0": "The smallest sample.",
    "p10": "10th percentile: one sample in ten is smaller.",
    "p50": "The median: half of the samples are smaller. Outliers hardly move it.",
    "p90": "90th percentile: one sample in ten is larger.",
    "p95": "95th percentile: one sample in twenty is larger.",
    "p99": "99th percentile: one sample in a hundred is larger.",
    "p100": "The largest sample.",
    "items_per_second": "The batch's size divided by its median latency, one batch at a time.",
    "time_per_item": "The median latency divided by the batch's size.",
    "calls": "How often the operator, or operators of this type, ran in one pass of the model.",
}

STATE_NAMES = {
    Status.QUEUE: "queued",
    Status.CLAIMED: "starting",
    Status.RUNNING: "running",
    Status.DONE: "done",
    Status.USER_ERROR: "user error",
    Status.TIMEOUT: "timed out",
    Status.FAILED: "lab error",
    Status.KILLED: "cancelled",
}
# The class that colours each state's badge.
STATE_TONES = {
    Status.QUEUE: "muted",
    Status.CLAIMED: "active",
    Status.RUNNING: "active",
    Status.DONE: "",
    Status.USER_ERROR: "bad",
    Status.TIMEOUT: "bad",
    Status.FAILED: "bad",
    Status.KILLED: "muted",
}


def shorten(text: str, most: int = 60) -> str:
    """Cuts in the middle: names of operators and devices tend to differ at their ends."""
    if len(text) <= most:
        return text
    half = most // 2
    return f"{text[:half]}…{text[1 - half :]}"


def shorten_hash(text: str, most: int = 60) -> str:
    """The start of a hash. A commit may also be named by a tag, which is kept like any name."""
    if len(text) >= 32:
        return text[:8]
    return shorten(text, most)


def join_names(names: Iterable[str]) -> str:
    """Those that are not empty, with dots between them."""
    return " · ".join(name for name in names if name)
