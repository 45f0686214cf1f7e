#!/usr/bin/env python3
"""Times a sum of square roots, and takes turns with another version of itself in a comparison.

ailab compare take_turns.yaml --local --control-set terms=20000 --treatment-set terms=22000
"""

import json
import math
import os
import sys
import time

TERMS = int(sys.argv[1])


def infer() -> float:
    return sum(map(math.sqrt, range(TERMS)))


def measure(iterations: int) -> None:
    for _ in range(iterations):
        start = time.perf_counter()
        infer()
        seconds = time.perf_counter() - start
        sample = {"type": "NET", "metric": "latency", "unit": "s", "value": seconds}
        print("PyTorchObserver", json.dumps(sample))


# Warm up before the first turn.
infer()
if "AILAB_TURNS" not in os.environ:
    measure(50)
    sys.exit()
# Say "ready" on descriptor 3, and sleep until a line gives the length of the next turn.
os.write(3, b"ready\n")
for line in sys.stdin:
    measure(int(line))
    os.write(3, b"ready\n")
