"""A chaos run: jobs are fed to a lab of real processes while faults strike it.

Then the evidence is gathered. The seed fixes each lane's order of faults, their targets and their
lengths. What they meet is up to the scheduler.
"""

import math
import shutil
import threading
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from random import Random

from ailab.planning.plans import plan
from tests.faults.chaos.audit import TESTS, Attempt, Evidence, Job, Line, Result
from tests.faults.chaos.errands import Errands
from tests.faults.chaos.faults import lanes
from tests.faults.chaos.site import HOST_KIND, PHONE_KIND, leftovers, open_site
from tests.rig.lab import wait_for, write_spec

_BATCH = 3
_SETTLING_SECONDS = 120


def run_chaos(
    folder, jobs, seed, agents=2, database="postgresql", lease=2, calm=0, seconds=math.inf
):
    """Go on until every fault has struck, and `jobs` are submitted or `seconds` have passed.

    Returns the faults' counts and the evidence. `calm` is the mean of the seconds between two
    faults of a lane.
    """
    interrupted = threading.Event()

    def run():
        with open_site(folder, agents, database, lease) as site:
            return _Run(site, jobs, calm, seconds, interrupted).go(seed)

    with ThreadPoolExecutor(1) as thread:
        try:
            return thread.submit(run).result()
        finally:
            interrupted.set()


class _Run:
    def __init__(self, site, jobs, calm, seconds, interrupted):
        self.site, self.jobs, self.calm, self.interrupted = site, jobs, calm, interrupted
        self.submitted, self.left = [], []
        self.last_round = time.monotonic() + seconds
        # A long run is fed in advance, and a short one has little to finish after its last fault.
        self.backlog = len(site.stations) + jobs // 200
        self.began = datetime.now(UTC)
        shutil.copy(Path(__file__).with_name("launch.sh"), site.folder)

    def go(self, seed):
        self.errands = Errands(self.site, Random(f"{seed} errands"))
        with ThreadPoolExecutor() as pool:
            striking = [
                pool.submit(self._strike, lane, Random(f"{seed} {n}"))
                for n, lane in enumerate(lanes(self.site))
            ]
            errands = pool.submit(self._run_errands, striking)
            try:
                while not errands.done():
                    self._feed()
            except BaseException:
                self.interrupted.set()
                raise
        errands.result()
        struck = sum((lane.result() for lane in striking), Counter())
        # Whatever has not settled by then is for the audit to name.
        with suppress(AssertionError):
            wait_for(self._settled, _SETTLING_SECONDS)
        return struck, self._evidence()

    def _strike(self, lane, random):
        struck = Counter()
        try:
            while not self.interrupted.is_set() and (not struck or self._wants_more()):
                for fault in random.sample(lane, len(lane)):
                    self.interrupted.wait(random.uniform(0, 2 * self.calm))
                    while not (name := fault(self.site, random)):
                        pass
                    struck[name] += 1
        except BaseException:
            self.interrupted.set()
            raise
        return struck

    def _run_errands(self, striking):
        try:
            while not (self.interrupted.is_set() or all(lane.done() for lane in striking)):
                self.errands.run_round()
        except BaseException:
            self.interrupted.set()
            raise

    def _wants_more(self):
        return len(self.submitted) < self.jobs and time.monotonic() < self.last_round

    def _feed(self):
        """Keep a few jobs waiting for each kind of device, so that no fault finds the lab idle."""
        waiting = dict(
            self.site.rows(
                "SELECT kind, COUNT(*) FROM benchmark_job WHERE status = 'QUEUE' GROUP BY kind"
            )
        )
        short = [kind for kind in (HOST_KIND, PHONE_KIND) if waiting.get(kind, 0) < self.backlog]
        for kind in short:
            self._submit(kind)
        time.sleep(0 if short else 0.2)

    def _submit(self, kind):
        folder, names = self.site.folder, [f"job-{len(self.submitted) + n}" for n in range(_BATCH)]
        # A file that no cache has yet.
        (folder / "weights").write_text(names[0])
        (folder / "out.txt").write_text("\n")
        model = {"files": {name: name for name in ("weights", "launch.sh", "out.txt")}}
        test = {"output_files": {"out": {"filename": "out.txt", "upload": True}}}
        test |= {"fixed_clocks": True} if kind == PHONE_KIND else {}
        works = [
            plan(
                write_spec(
                    folder,
                    *(f"sh launch.sh {name} {t}" for t in TESTS),
                    name=name,
                    model=model,
                    **test,
                )
            )
            for name in names
        ]
        works[0].plans += [work.plans[0] for work in works[1:]]
        wait_for(
            lambda: self.site.client.submit(works[0], devices=[kind], user_identifier=names[0]),
            180,
            "the server",
        )
        self.submitted += names

    def _settled(self):
        unfinished = self.site.rows("SELECT COUNT(*) FROM benchmark_job WHERE ended_at IS NULL")[0][
            0
        ]
        self.left = [
            found
            for station in self.site.stations
            for found in leftovers(station.phone, station.lab.home)
        ]
        return not unfinished and not self.left and self.site.is_idle()

    def _evidence(self):
        site, artifacts, logs = self.site, defaultdict(list), defaultdict(str)
        for attempt, sha256 in site.rows(
            "SELECT attempt_id, file_id FROM benchmark_artifact ORDER BY name"
        ):
            artifacts[attempt].append(sha256)
        for attempt, text in site.rows(
            "SELECT attempt_id, text FROM benchmark_logchunk ORDER BY sequence"
        ):
            logs[attempt] += text
        attempts = site.rows(
            "SELECT a.id, job_id, hash, status, claimed_at, ended_at"
            " FROM benchmark_attempt a JOIN benchmark_device d ON d.id = device_id ORDER BY a.id"
        )
        results = wait_for(lambda: [list(site.client.results(metric="latency", sort="id"))])[0]
        now = datetime.now(UTC)
        return Evidence(
            submitted=[*self.submitted, *self.errands.compared],
            errands=self.errands.evidence(),
            jobs=[
                Job(*row)
                for row in site.rows(
                    "SELECT id, name, status, error FROM benchmark_job ORDER BY id"
                )
            ],
            attempts=[Attempt(*row) for row in attempts],
            results=[
                Result(r.job, r.identifier, r.device_hash, r.values, self.began < r.time < now)
                for r in results
            ],
            batches=[attempt for (attempt,) in site.rows("SELECT attempt_id FROM benchmark_batch")],
            artifacts=artifacts,
            logs=logs,
            ledgers={
                device: _read(path)
                for station in site.stations
                for device, path in station.ledgers.items()
            },
            leftovers=self.left,
            server_errors=[
                f"{request} was answered with 500"
                for status, request in site.proxy.errors
                if status == 500
            ],
        )


def _read(ledger):
    return [
        Line(event, job, test, int(value))
        for event, job, test, value in map(str.split, ledger.open())
    ]
