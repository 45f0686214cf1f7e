"""The long chaos run, which needs root.

Usage: python -m tests.load.bench_chaos [--jobs N] [--seed N] [--database sqlite]
"""

import argparse
import shutil
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from tests.faults.chaos.audit import audit
from tests.faults.chaos.run import run_chaos
from tests.load.figures import report


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--agents", type=int, default=3)
    parser.add_argument("--database", choices=["postgresql", "sqlite"], default="postgresql")
    parser.add_argument("--lease", type=float, default=4, help="seconds")
    parser.add_argument(
        "--calm", type=float, default=10, help="mean seconds between two faults of a lane"
    )
    parser.add_argument(
        "--seconds", type=float, default=3600, help="after which no new round of faults begins"
    )
    folder, began = Path(tempfile.mkdtemp(prefix="ailab-chaos-")), time.monotonic()
    print(f"The logs are in {folder}, and stay there if a promise is broken.", flush=True)
    struck, evidence = run_chaos(folder, **vars(parser.parse_args()))
    for name, count in sorted(struck.items()):
        print(f"{name}: {count:,} times")
    for what, rows in (("Jobs", evidence.jobs), ("Attempts", evidence.attempts)):
        print(
            f"{what}:",
            ", ".join(
                f"{n:,} {status}" for status, n in Counter(row.status for row in rows).items()
            ),
        )
    errands = evidence.errands
    print(
        f"Comparisons by turns: {len(errands.comparisons)}. Deletions: {len(errands.deleted)}. "
        f"Prunes: {len(errands.imports)}, of which {errands.prunes_killed} were killed."
    )
    report("The run took", time.monotonic() - began, "s")
    broken = audit(evidence)
    report("Broken promises", len(broken), "found", target=0)
    if broken:
        sys.exit("\n".join(broken))
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
