"""The server's time for the pages of results, in labs of several shapes and sizes.

Run from the project's root: python -m tests.load.bench_pages [--keep FOLDER] [--postgres] [PART...]
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from contextlib import nullcontext
from pathlib import Path
from urllib.parse import urlencode

from tests.load.figures import report, time_page

SMALL, LARGE = 10_000, 1_000_000
# The arguments of `seed`.
SHAPES = {
    "operators": ("1 row in 200 is a whole model's", {"operators": 199}),
    "models": ("every row is a whole model's", {}),
    "metrics": ("each report has 100 whole-model metrics", {"metrics": 100}),
    "tests": ("1,000 tests report 3 metrics", {"metrics": 3, "variants": 10}),
    "phones": ("1,000 devices report 3 metrics", {"metrics": 3, "phones": 200}),
}
PAGE_MS = 150
# As FAI-PEP's client prints it. It shows operators too.
_RULES = {
    "condition": "AND",
    "valid": True,
    "rules": [{"id": "user_identifier", "operator": "equal", "value": "RUN"}],
}
_FORM = [{"name": "graph-type-dropdown", "value": "bar-graph"}, {"name": "columns", "value": "p50"}]
_FAIPEP = urlencode(
    {"sort": "-p10", "filters": json.dumps(_RULES), "selection_form": json.dumps(_FORM)}
)
LANDINGS = {
    "default page": "",
    "Result URL": "user_identifier={user_identifier}",
    "FAI-PEP's Result URL": _FAIPEP.replace("RUN", "{user_identifier}"),
}
FILTERS = [
    *(
        "model=resnet50",
        "model=absent",
        "device=rpi5",
        "framework=onnx",
        "metric=latency",
        "threads=4",
    ),
    *(
        "scope=operator",
        "scope=all",
        "type=block0/Conv_0",
        "user=ci",
        "user=absent",
        "commit={commit}",
        "job=1",
    ),
    *(
        "branch=absent",
        "side=control",
        "info_string=absent",
        "since=7d",
        "since={day}",
        "until={day}",
        "time={day}",
    ),
    *("q=resnet", "q=nightly", "q=absent", "where=p50>500ms", "where=p50>500s", "where=cv>50%25"),
    "where=command+contains+absent",
]
SORTS = [
    *(
        "id",
        "-p50",
        "p50",
        "cv",
        "num_runs",
        "-time",
        "time",
        "model",
        "-device",
        "framework",
        "metric",
        "commit",
    ),
    *("user", "user_identifier", "job", "branch", "-commit_time"),
]
CHARTS = [
    "chart=history",
    "chart=history&x=commit",
    "series=1&chart=history",
    "chart=samples",
    "chart=heatmap",
]
OVERVIEWS = ["", "branch=main", "branch=topic-6", "metric=peak_memory", "device=rpi5&q=mobilenet"]


def visualize(queries):
    return [f"visualize?{query}" for query in queries]


def measure(results, shape, paths, rounds):
    """In a process of its own, whose settings name the database. Prints each page's figures."""
    import django

    django.setup()
    from django.core.management import call_command
    from django.test import Client

    from benchmark import models
    from tests.load.seeding import middle, seed

    call_command("migrate", verbosity=0)
    if not models.Result.objects.exists():
        _, arguments = SHAPES[shape]
        seed(results, **arguments)
    client = Client(headers={"Host": "127.0.0.1"})
    values = vars(middle())
    figures = {path: time_page(client, path.format(**values), rounds) for path in paths}
    print(json.dumps(figures))


class Labs:
    """Each lab is seeded when it is first measured."""

    def __init__(self, folder, postgres, clock):
        self._folder = folder
        self._postgres = postgres
        self._clock = clock
        self.largest_page = 0

    def times(self, results, shape, paths, rounds):
        """The milliseconds of each page."""
        name = f"{shape}_{results}"
        env = os.environ | {
            "DJANGO_SETTINGS_MODULE": "ailab.settings",
            "AILAB_HOME": f"{self._folder}/{name}",
            "AILAB_PUBLIC_URL": "",
            "DATABASE_URL": self._postgres.database(name) if self._postgres else "",
        }
        arguments = (results, shape, paths, rounds)
        code = f"from tests.load.bench_pages import measure; measure{arguments!r}"
        figures = json.loads(subprocess.check_output([sys.executable, "-c", code], env=env))
        for figure in figures.values():
            self.largest_page = max(self.largest_page, figure["bytes"])
        return {path: figure[self._clock] for path, figure in figures.items()}


def show_growth(labs):
    """The two sizes take turns, since a machine's speed wanders."""
    print("The default page, where each report has 100 whole-model metrics:", flush=True)
    (path,) = paths = visualize([""])
    turns = {3_000: [], 300_000: []}
    for _ in range(5):
        for results, taken in turns.items():
            taken.append(labs.times(results, "metrics", paths, 15)[path])
    for results, taken in turns.items():
        report(f"  {results:,} results", statistics.median(taken), "ms")
    ratios = [large / small for small, large in zip(*turns.values(), strict=True)]
    report("  the second against the first", statistics.median(ratios), "×", 1.5)


def show_shape(labs, shape):
    description, _ = SHAPES[shape]
    print(f"{LARGE:,} results, where {description}:", flush=True)
    landings = visualize(LANDINGS.values())
    small = labs.times(SMALL, shape, landings, 15)
    large = labs.times(LARGE, shape, landings, 15)
    for name, path in zip(LANDINGS, landings, strict=True):
        report(f"  {name}", large[path], "ms", 100)
        report(f"  {name}, against {SMALL:,} results", large[path] / small[path], "×", 2)

    overviews = [f"overview?{query}" for query in OVERVIEWS]
    for path, taken in labs.times(LARGE, shape, overviews + visualize(CHARTS), 5).items():
        report(f"  {path}", taken, "ms", PAGE_MS)

    narrowed = visualize([*FILTERS, *(f"sort={name}" for name in SORTS)])
    times = labs.times(LARGE, shape, narrowed, 3)
    slowest_first = sorted(narrowed, key=times.get, reverse=True)
    slow = [path for path in slowest_first if times[path] > PAGE_MS]
    print(f"  {len(slow)} of {len(narrowed)} filters and sorts take over {PAGE_MS} ms")
    for path in slow or slowest_first[:1]:
        report(f"  {path}", times[path], "ms", PAGE_MS)


def main():
    parts = ["growth", *SHAPES]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"Some of: {', '.join(parts)}")
    parser.add_argument(
        "--keep", type=Path, help="Keep the databases (3 GB) here, for the next run"
    )
    parser.add_argument("--postgres", action="store_true", help="Use a PostgreSQL of its own")
    parser.add_argument(
        "--cpu", action="store_true", help="Report processor time, for SQLite on a busy machine"
    )
    asked = parser.parse_args()
    if not set(asked.parts) <= set(parts):
        parser.error(f"The parts are {', '.join(parts)}.")
    from tests.rig.postgres import Postgres

    kept_data = asked.keep and asked.keep / "postgres"
    with (
        tempfile.TemporaryDirectory() as scratch,
        Postgres(kept_data) if asked.postgres else nullcontext() as postgres,
    ):
        labs = Labs(asked.keep or scratch, postgres, "cpu" if asked.cpu else "wall")
        for part in asked.parts or parts:
            if part == "growth":
                show_growth(labs)
            else:
                show_shape(labs, part)
        report("The largest page", labs.largest_page / 1000, "kB", 300)


if __name__ == "__main__":
    main()
