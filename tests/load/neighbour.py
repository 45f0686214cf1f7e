"""A process that is busy half the time, in bursts of 0.2 to 2 s."""

import multiprocessing
import random
import time
from contextlib import contextmanager


def _burst(seed):
    lengths = random.Random(seed)
    while True:
        end = time.monotonic() + lengths.uniform(0.2, 2)
        while time.monotonic() < end:
            pass
        time.sleep(lengths.uniform(0.2, 2))


@contextmanager
def busy_neighbour(seed=0):
    process = multiprocessing.Process(target=_burst, args=(seed,), daemon=True)
    process.start()
    try:
        yield
    finally:
        process.kill()
        process.join()
