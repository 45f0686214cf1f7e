"""Times one update of an evaluation metric, as MXNet's metric benchmark does, but in numpy.

Usage: eval_metrics.py METRIC BATCH OUTPUTS ITERATIONS
"""

import json
import sys
import time
from typing import Any

import numpy as np

WARM_UPS = 3


def accuracy(labels: Any, scores: Any) -> Any:
    return np.mean(scores.argmax(axis=1) == labels)


def top_5_accuracy(labels: Any, scores: Any) -> Any:
    top_5 = np.argsort(scores)[:, -5:]
    return np.mean((top_5 == labels[:, None]).any(axis=1))


def cross_entropy(labels: Any, scores: Any) -> Any:
    of_true_class = scores[np.arange(len(labels)), labels]
    return -np.mean(np.log(of_true_class))


def mse(labels: Any, scores: Any) -> Any:
    one_hot = np.arange(scores.shape[1]) == labels[:, None]
    return np.mean((scores - one_hot) ** 2)


# Each takes a batch's true classes, and the probability that was predicted for every class.
METRICS = {
    "accuracy": accuracy,
    "top_5_accuracy": top_5_accuracy,
    "cross_entropy": cross_entropy,
    "mse": mse,
}


def main(metric: str, batch: int, outputs: int, iterations: int) -> None:
    random = np.random.default_rng(0)
    labels = random.integers(outputs, size=batch)
    scores = random.dirichlet(np.ones(outputs), size=batch)
    times = []
    for _ in range(WARM_UPS + iterations):
        start = time.perf_counter_ns()
        METRICS[metric](labels, scores)
        times.append(time.perf_counter_ns() - start)
    samples = {"type": "NET", "metric": "latency", "unit": "ns", "values": times[WARM_UPS:]}
    print("PyTorchObserver", json.dumps(samples))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]), int(sys.argv[4]))
