"""Keeps each device's noise reports."""

import hashlib

from benchmark.core.errors import UserError
from benchmark.core.jobs.outcome import Outcome
from benchmark.core.jobs.plan import Plan
from benchmark.core.status import Status
from benchmark.core.verdicts.comparison import Comparison
from benchmark.core.verdicts.noise import NoiseReport, measure_noise
from benchmark.models import Calibration, Device, Job

_REMEMBERED = 20


def record(job: Job) -> NoiseReport:
    """File the noise report that a finished job gives, once."""
    plan = Plan.model_validate(job.plan)
    primary = _first_primary(job)
    if job.status != Status.DONE or not job.ended_at or not primary or plan.cells != plan.control:
        raise UserError(f"Job {job.pk} is not a finished comparison of one build with itself.")
    device = Device.objects.get(kind=job.kind, hash=job.device_hash)
    build = hashlib.sha256(plan.cells[0].model_dump_json(exclude_unset=True).encode()).hexdigest()

    # By hash, so that a device keeps its past when an update of its OS changes its kind.
    earlier = Calibration.objects.filter(device__hash=device.hash, build=build, job__lt=job.pk)
    latest = earlier.order_by("-job")[:_REMEMBERED]
    past = [NoiseReport.model_validate(row.report).typical for row in latest]
    report = measure_noise(primary, past, job.pk, job.ended_at).model_dump(mode="json")
    row, _ = Calibration.objects.get_or_create(
        job=job, defaults={"device": device, "build": build, "report": report}
    )
    return NoiseReport.model_validate(row.report)


def _first_primary(job: Job) -> Comparison | None:
    if not job.outcome:
        return None
    for comparison in Outcome.model_validate(job.outcome).comparisons:
        if comparison.primary:
            return comparison
    return None
