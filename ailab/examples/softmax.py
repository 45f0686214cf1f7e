"""Times a softmax over a batch of logits.

Usage: softmax.py DTYPE ITERATIONS
"""

import json
import sys
import timeit

import numpy as np


def main(dtype: str, iterations: int) -> None:
    logits = np.random.default_rng(0).normal(size=(64, 4096)).astype(dtype)

    def softmax() -> object:
        powers = np.exp(logits - logits.max(axis=1, keepdims=True))
        return powers / powers.sum(axis=1, keepdims=True)

    softmax()
    seconds = timeit.repeat(softmax, number=1, repeat=iterations)
    samples = {"type": "NET", "metric": "latency", "unit": "s", "values": seconds}
    print("PyTorchObserver", json.dumps(samples))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
