"""What the benchmarks share: a line for each figure, beside its target."""

import re
import statistics
import time
from pathlib import Path


def report(what, value, unit, target=None, at_least=False):
    verdict = ""
    if target is not None:
        met = value >= target if at_least else value <= target
        verdict = (
            f"  (target {'≥' if at_least else '≤'} {target:,g} {unit}: "
            f"{'met' if met else 'MISSED'})"
        )
    print(f"{what}: {value:,.{0 if value >= 100 else 2}f} {unit}{verdict}", flush=True)


def peak_megabytes(pid):
    return (
        int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) * 1024 / 1e6
    )


def median_seconds(action, times):
    """Of `times` calls, after one that warms the caches."""
    action()
    taken = []
    for _ in range(times):
        start = time.perf_counter()
        action()
        taken.append(time.perf_counter() - start)
    return statistics.median(taken)


def time_page(client, path, rounds):
    """A page's median milliseconds by each clock, after one view that warms the caches."""
    wall = []
    cpu = []
    for _ in range(1 + rounds):
        began = time.perf_counter()
        used = time.process_time()
        response = client.get(f"/benchmark/{path}")
        wall.append((time.perf_counter() - began) * 1000)
        cpu.append((time.process_time() - used) * 1000)
        assert response.status_code == 200, path
    return {
        "wall": statistics.median(wall[1:]),
        "cpu": statistics.median(cpu[1:]),
        "bytes": len(response.content),
    }
