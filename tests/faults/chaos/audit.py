"""Judges what a chaos run left behind against the lab's promises."""

import hashlib
from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from benchmark.core import limits
from tests.faults.chaos.errands import ErrandEvidence, audit_errands

TESTS = ("t0", "t1")


class Job(NamedTuple):
    id: int
    name: str
    status: str
    error: str


class Attempt(NamedTuple):
    id: int
    job: int
    device: str
    status: str
    claimed_at: object
    ended_at: object


class Result(NamedTuple):
    job: int
    test: str
    device: str
    values: list
    timely: bool


class Line(NamedTuple):
    """Of a device's ledger."""

    event: str
    job: str
    test: str
    value: int


@dataclass
class Evidence:
    submitted: list[str]
    errands: ErrandEvidence
    jobs: list[Job]
    attempts: list[Attempt]
    results: list[Result]
    # The attempt of each stored batch; the hashes of each attempt's artifacts; each attempt's log.
    batches: list[int]
    artifacts: dict[int, list[str]]
    logs: dict[int, str]
    ledgers: dict[str, list[Line]]
    leftovers: list[str]
    server_errors: list[str]


def audit(evidence):
    """A sentence for each broken promise."""
    return [
        *_jobs(evidence),
        *_results(evidence),
        *_holders(evidence),
        *audit_errands(evidence.errands),
        *evidence.leftovers,
        *evidence.server_errors,
    ]


def _grouped(rows, field):
    groups = defaultdict(list)
    for row in rows:
        groups[getattr(row, field)].append(row)
    return groups


def _jobs(evidence):
    made, attempts = Counter(job.name for job in evidence.jobs), _grouped(evidence.attempts, "job")
    yield from (
        f"{name} was queued {made[name]} times" for name in evidence.submitted if made[name] != 1
    )
    for job in evidence.jobs:
        ends = [attempt.status for attempt in attempts[job.id]]
        retried = (
            all(end in ("FAILED", "KILLED") for end in ends[:-1]) and len(ends) <= limits.ATTEMPTS
        )
        done = job.status == "DONE" and ends[-1:] == ["DONE"]
        gave_up = job.status == "FAILED" and len(ends) == limits.ATTEMPTS and "DONE" not in ends
        if not (retried and (done or gave_up)):
            yield f"{job.name} is {job.status} after {ends}: {job.error}"


def _results(evidence):
    results, attempts = _grouped(evidence.results, "job"), _grouped(evidence.attempts, "job")
    stored, runs = Counter(evidence.batches), _runs(evidence)
    for job in evidence.jobs:
        if job.name in evidence.errands.comparisons:
            continue
        found, writers = (
            results[job.id],
            [attempt for attempt in attempts[job.id] if stored[attempt.id]],
        )
        tests, values = (
            tuple(result.test for result in found),
            [value for r in found for value in r.values],
        )
        if tests != (TESTS if job.status == "DONE" else TESTS[: len(tests)]) or len(values) != len(
            tests
        ):
            yield f"{job.name} is {job.status} with the results {tests} and the values {values}"
        elif found and (
            len(writers) != 1 or (job.status == "DONE" and writers[0].status != "DONE")
        ):
            yield f"{job.name} has results from the attempts {[attempt.id for attempt in writers]}"
        elif found:
            yield from (
                f"{job.name} {fault}"
                for fault in _against_device(evidence, job, writers[0], found, runs)
            )


def _against_device(evidence, job, attempt, found, runs):
    values = [result.values[0] for result in found]
    printed = [run[: len(values)] for run in runs[attempt.device, job.name]]
    if values not in printed or any(result.device != attempt.device for result in found):
        yield f"has the values {values}, but its runs on {attempt.device} printed {printed}"
    if not all(result.timely for result in found):
        yield "has results that are not dated by the server's clock"
    if job.status == "DONE":
        if evidence.artifacts.get(attempt.id) != [
            hashlib.sha256(b"%d\n" % value).hexdigest() for value in values
        ]:
            yield "has other artifacts than its launches wrote"
        if any(
            evidence.logs.get(attempt.id, "").count(f'"value": {value:.0f}}}') != 1
            for value in values
        ):
            yield "has a log that does not show each launch once"


def _runs(evidence):
    """By device and job, the values of each unbroken run of its launches."""
    runs = defaultdict(list)
    for device, ledger in evidence.ledgers.items():
        last = None
        for line in (line for line in ledger if line.event == "start"):
            if line.test == TESTS[0] or line.job != last:
                runs[device, line.job].append([])
            runs[device, line.job][-1].append(line.value)
            last = line.job
    return runs


def _holders(evidence):
    for field in ("device", "job"):
        for held, attempts in _grouped(evidence.attempts, field).items():
            for first, second in pairwise(sorted(attempts, key=lambda attempt: attempt.id)):
                if not first.ended_at or first.ended_at > second.claimed_at:
                    yield f"the attempts {first.id} and {second.id} held the {field} {held} at once"
    for device, ledger in evidence.ledgers.items():
        for before, line in pairwise(ledger):
            if line.event == "shared" or (line.event == "end" and before.value != line.value):
                yield f"{line.job} shared {device} with another launch"
