"""One short chaos run, and proof that its audit sees damage."""

import copy
import os
import subprocess
from pathlib import Path

import pytest

from tests.faults.chaos.audit import Line, audit
from tests.faults.chaos.run import run_chaos
from tests.faults.chaos.site import give_clocks, leftovers
from tests.rig.rack import rack  # noqa: F401


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return run_chaos(tmp_path_factory.mktemp("chaos"), jobs=0, seed=1)


def test_the_promises_hold_through_every_kind_of_fault(run):
    struck, evidence = run
    assert len(struck) == 9
    assert audit(evidence) == []
    assert len(evidence.attempts) > len(evidence.jobs)
    done = {attempt.device for attempt in evidence.attempts if attempt.status == "DONE"}
    assert {device.startswith("agent") for device in done} == {True, False}, (
        "hosts and phones both finish jobs"
    )


class Vandal:
    """Damages what a run left of one job that is done."""

    def __init__(self, evidence):
        self.evidence = evidence
        done = [job for job in evidence.jobs if job.status == "DONE"]
        self.job = next(job for job in done if job.name.startswith("job-"))
        self.attempt = [attempt for attempt in evidence.attempts if attempt.job == self.job.id][-1]
        compared = evidence.errands.comparisons.values()
        self.sides = next(results for job, results in compared if job.status == "DONE")
        self.result = [result for result in evidence.results if result.job == self.job.id][-1]
        self.ledger = evidence.ledgers[self.attempt.device]
        self.start = self.ledger.index(Line("start", self.job.name, "t1", self.result.values[0]))

    def change(self, rows, row, **fields):
        rows[rows.index(row)] = row._replace(**fields)

    def lose_a_job(self):
        self.evidence.jobs.remove(self.job)

    def double_a_job(self):
        self.evidence.jobs.append(self.job)

    def leave_a_job_running(self):
        self.change(self.evidence.jobs, self.job, status="RUNNING")

    def blame_the_user(self):
        self.change(self.evidence.jobs, self.job, status="USER_ERROR")

    def lose_a_result(self):
        self.evidence.results.remove(self.result)

    def double_a_result(self):
        self.evidence.results.append(self.result)

    def misdate_a_result(self):
        self.change(self.evidence.results, self.result, timely=False)

    def mix_two_runs(self):
        self.ledger.insert(self.start, Line("start", self.job.name, "t0", 0))

    def keep_two_attempts_batches(self):
        self.evidence.attempts.insert(0, self.attempt._replace(id=0, status="FAILED"))
        self.evidence.batches.append(0)

    def lose_an_artifact(self):
        self.evidence.artifacts[self.attempt.id].pop()

    def double_a_log(self):
        self.evidence.logs[self.attempt.id] *= 2

    def lose_a_side(self):
        self.sides.pop()

    def double_a_turn(self):
        self.sides[0].values[0] = self.sides[0].values[1]

    def prune_a_whole_model(self):
        self.evidence.errands.imports["old-0"].pop(0)

    def leave_a_deleted_batch(self):
        self.evidence.errands.deleted["doomed-0"] = 0, 1, True

    def lease_a_device_twice(self):
        self.evidence.attempts.append(self.attempt._replace(id=10**9, job=0))

    def overlap_two_launches(self):
        self.ledger.insert(self.start + 1, Line("start", "other", "t0", 0))

    def find_the_lock_taken(self):
        self.ledger.insert(self.start + 1, self.ledger[self.start]._replace(event="shared"))


@pytest.mark.parametrize(
    ("damage", "finding"),
    [
        (Vandal.lose_a_job, "queued 0 times"),
        (Vandal.double_a_job, "queued 2 times"),
        (Vandal.leave_a_job_running, "is RUNNING after"),
        (Vandal.blame_the_user, "is USER_ERROR after"),
        (Vandal.lose_a_result, "with the results ('t0',)"),
        (Vandal.double_a_result, "with the results ('t0', 't1', 't1')"),
        (Vandal.misdate_a_result, "server's clock"),
        (Vandal.mix_two_runs, "but its runs on"),
        (Vandal.keep_two_attempts_batches, "results from the attempts"),
        (Vandal.lose_an_artifact, "other artifacts"),
        (Vandal.double_a_log, "each launch once"),
        (Vandal.lose_a_side, "has the sides"),
        (Vandal.double_a_turn, "pairs, and as its"),
        (Vandal.prune_a_whole_model, "was pruned to"),
        (Vandal.leave_a_deleted_batch, "was deleted, but has"),
        (Vandal.lease_a_device_twice, "held the device"),
        (Vandal.overlap_two_launches, "with another launch"),
        (Vandal.find_the_lock_taken, "with another launch"),
    ],
)
def test_the_audit_sees_planted_damage(run, damage, finding):
    evidence = copy.deepcopy(run[1])
    damage(Vandal(evidence))
    assert finding in "\n".join(audit(evidence))


def test_what_is_planted_on_real_devices_is_seen(rack, tmp_path):  # noqa: F811
    phone = rack.phone()
    give_clocks(phone)
    assert not [found for found in leftovers(phone, tmp_path) if "runs" not in found]
    phone.write("data/local/tmp/launch.sh", (Path(__file__).parent / "chaos/launch.sh").read_text())
    phone.write("data/local/tmp/ledger", "")
    phone.write("sys/devices/system/cpu/cpu0/cpufreq/scaling_governor", "performance")
    # No lab ends the first launch's daemon.
    rack.adb.device(phone.serial).shell(
        "cd /data/local/tmp; trap '' HUP; sh launch.sh a t0; sh launch.sh b t0"
    )
    assert "shared b t0" in (phone.root / "data/local/tmp/ledger").read_text()
    with subprocess.Popen(
        ["cat"], stdin=subprocess.PIPE, env=os.environ | {"BENCHMARK_FOLDER": f"{tmp_path}/job"}
    ):
        found = "\n".join(leftovers(phone, tmp_path))
    for planted in ("runs sleep 900", "scaling_governor at performance", "the host runs cat"):
        assert planted in found
