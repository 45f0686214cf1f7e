"""Times one update of an evaluation metric, as MXNet's metric benchmark does, with numpy in MXNet's place.

Usage: eval_metrics.py METRIC BATCH OUTPUTS ITERATIONS
"""

import json
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np

WARM_UPS = 3

# Each takes a batch's true classes, and the probability that was predicted for every class.
METRICS: dict[str, Callable[[Any, Any], Any]] = {
    "accuracy": lambda labels, scores: np.mean(scores.argmax(axis=1) == labels),
    "top_5_accuracy": lambda labels, scores: np.mean(
        (np.argsort(scores)[:, -5:] == labels[:, None]).any(axis=1)
    ),
    "cross_entropy": lambda labels, scores: (
        -np.mean(np.log(scores[np.arange(len(labels)), labels]))
    ),
    "mse": lambda labels, scores: np.mean(
        (scores - (np.arange(scores.shape[1]) == labels[:, None])) ** 2
    ),
}


def main(metric: str, batch: int, outputs: int, iterations: int) -> None:
    random = np.random.default_rng(0)
    labels, scores = (
        random.integers(outputs, size=batch),
        random.dirichlet(np.ones(outputs), size=batch),
    )
    times = []
    for _ in range(WARM_UPS + iterations):
        start = time.perf_counter_ns()
        METRICS[metric](labels, scores)
        times.append(time.perf_counter_ns() - start)
    print(
        "PyTorchObserver",
        json.dumps({"type": "NET", "metric": "latency", "unit": "ns", "values": times[WARM_UPS:]}),
    )


if __name__ == "__main__":
    main(sys.argv[1], *map(int, sys.argv[2:]))
