"""The words that all pages use for statistics and states."""

from benchmark.core.status import Status

# Shown on hover and focus.
MEANINGS = {
    "num_runs": "How many samples were measured. Warm-up iterations are not counted.",
    "mean": "The average of the samples. A few slow ones pull it up.",
    "trimmed_mean": "The average of the middle half of the samples. For an operator type, the sum of its operators'.",
    "stdev": "Standard deviation: how far samples lie from their mean. Outliers inflate it.",
    "MAD": "Median absolute deviation: half of the samples lie within this distance of the median.",
    "cv": "Coefficient of variation: the standard deviation as a share of the mean. Lower is steadier.",
    "p0": "The smallest sample.",
    "p10": "10th percentile: one sample in ten is smaller.",
    "p50": "The median: half of the samples are smaller. Outliers hardly move it.",
    "p90": "90th percentile: one sample in ten is larger.",
    "p95": "95th percentile: one sample in twenty is larger.",
    "p99": "99th percentile: one sample in a hundred is larger.",
    "p100": "The largest sample.",
    "calls": "How often the operator, or operators of this type, ran in one pass of the model.",
}

# Each state of a job as pages name it, and its badge's tone.
STATES = {
    Status.QUEUE: ("queued", "muted"),
    Status.CLAIMED: ("starting", "active"),
    Status.RUNNING: ("running", "active"),
    Status.DONE: ("done", ""),
    Status.USER_ERROR: ("user error", "bad"),
    Status.TIMEOUT: ("timed out", "bad"),
    Status.FAILED: ("lab error", "bad"),
    Status.KILLED: ("cancelled", "muted"),
}
