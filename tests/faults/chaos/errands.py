"""What people do to a lab while the faults strike: compare by turns, import, delete and prune."""

import shutil
import time
from collections import Counter
from dataclasses import dataclass, field
from itertools import cycle
from pathlib import Path

from ailab import Batch, plan, plan_comparison
from lab_agent.service.server_api import Refused
from tests.faults.chaos.site import HOST_KIND, PHONE_KIND
from tests.rig.lab import wait_for, write_spec

ITERATIONS = 10
_OPERATORS = 20
_PATIENCE = 240


@dataclass
class ErrandEvidence:
    # Each comparison's job, by its name, with its results.
    comparisons: dict = field(default_factory=dict)
    # Each old import's results, by its identifier.
    imports: dict = field(default_factory=dict)
    # For each deleted submission, how many jobs and batches are left, and whether it is on record.
    deleted: dict = field(default_factory=dict)
    prunes_killed: int = 0


class Errands:
    def __init__(self, site, random):
        self.site, self.random = site, random
        self.compared, self.imported, self.deleted = {}, [], []
        self.prunes_killed = 0
        self.kinds = cycle([PHONE_KIND, HOST_KIND])
        self.folder = site.folder / "errands"
        self.folder.mkdir()
        shutil.copy(Path(__file__).with_name("turns.sh"), self.folder)

    def run_round(self):
        number, kind = len(self.imported), next(self.kinds)
        self._compare(f"turns-{number}", kind)
        self._import(f"old-{number}")
        self.imported.append(f"old-{number}")
        self._run_and_delete(f"doomed-{number}", kind)
        self._prune_and_kill()

    def _insist(self, call):
        return wait_for(call, _PATIENCE, "the server")

    def _compare(self, name, kind):
        model = {"files": {"turns.sh": "turns.sh"}}
        test = {"take_turns": True, "iter": ITERATIONS, "level": 100}
        spec = write_spec(self.folder, "sh turns.sh {level}", name=name, model=model, **test)
        work = plan_comparison(
            spec, control_settings={"level": 100}, treatment_settings={"level": 150}
        )
        client = self.site.client
        self.compared[name] = self._insist(
            lambda: client.submit(work, devices=kind, user_identifier=name, priority=1)
        )

    def _import(self, name):
        rows = [{"metric": "age", "values": [1, 2]}]
        for number in range(_OPERATORS):
            rows.append({"metric": "age", "type": f"Conv{number}", "values": [3, 4]})
        batch = Batch(user_identifier=name, time="2020-01-01T00:00", results=rows)
        self._insist(lambda: self.site.client.store(batch))

    def _run_and_delete(self, name, kind):
        client = self.site.client
        work = plan(write_spec(self.folder, name=name))
        self._insist(lambda: client.submit(work, devices=kind, user_identifier=name, priority=1))
        self._import(name)

        def is_gone():
            """It is refused until its job has ended, and an answer may be lost."""
            try:
                client.delete(name)
            except Refused as refusal:
                time.sleep(0.3)
                return refusal.status == 404
            return True

        self._insist(is_gone)
        self.deleted.append(name)

    def _prune_and_kill(self):
        node = self.random.choice(self.site.nodes)
        pruning = node.start("prune", "prune", "--older-than", "1h")
        give_up = time.monotonic() + self.random.uniform(1, 6)
        while pruning.poll() is None and time.monotonic() < give_up:
            time.sleep(0.05)
        self.prunes_killed += pruning.poll() is None
        node.kill(pruning)

    def evidence(self):
        site = self.site
        site.nodes[0].ailab("prune", "--older-than", "1h")
        found = ErrandEvidence(prunes_killed=self.prunes_killed)
        for name, submission in self.compared.items():
            job = site.client.job(submission.jobs[0].id)
            results = site.client.results(user_identifier=name, metric="latency")
            found.comparisons[name] = job, list(results)
        for name in self.imported:
            found.imports[name] = list(site.client.results(user_identifier=name, sort="id"))
        for name in self.deleted:
            (found.deleted[name],) = site.rows(f"""SELECT
                (SELECT COUNT(*) FROM benchmark_job WHERE name = '{name}'),
                (SELECT COUNT(*) FROM benchmark_batch WHERE user_identifier = '{name}'),
                EXISTS (SELECT 1 FROM benchmark_change WHERE user_identifier = '{name}')""")
        return found


def audit_errands(evidence):
    for name, (job, results) in evidence.comparisons.items():
        if job.status == "DONE":
            yield from (f"{name} {fault}" for fault in _comparison_faults(job, results))
    for name, results in evidence.imports.items():
        found = [(result.scope, result.p50, result.values) for result in results]
        if found != [("net", 1.5, [1, 2]), *[("operator", 3.5, None)] * _OPERATORS]:
            yield f"{name} was pruned to {found}"
    for name, (jobs, batches, is_on_record) in evidence.deleted.items():
        if jobs or batches or not is_on_record:
            yield f"{name} was deleted, but has {jobs} jobs, {batches} batches or no record"


def _comparison_faults(job, results):
    (comparison,) = (found for found in job.outcome.comparisons if found.primary)
    if comparison.verdict != "slower" or not comparison.turns:
        yield f"is {comparison.verdict}. {comparison.turns_note}"
    if sorted(result.side for result in results) != ["control", "treatment"]:
        yield f"has the sides {[result.side for result in results]}"
    for result in results:
        level = 100 if result.side == "control" else 150
        ((_, most_repeats),) = Counter(result.values).most_common(1)
        is_whole = len(result.values) == comparison.pairs * ITERATIONS
        if not is_whole or most_repeats > 1 or {int(value) for value in result.values} != {level}:
            yield f"has {comparison.pairs} pairs, and as its {result.side} {result.values}"
