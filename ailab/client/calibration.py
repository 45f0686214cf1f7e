"""Plans the comparison of one build with itself on each device."""

from collections.abc import Sequence

from ailab.client.remote import Client
from ailab.planning.plans import Work
from benchmark.core.errors import UserError
from benchmark.core.jobs.identifiers import coin_seed, new_identifier
from benchmark.core.jobs.plan import CompareOptions, Plan
from benchmark.core.jobs.selection import Candidate, describe_devices, selects
from benchmark.core.protocol.client_messages import SubmissionView

# So narrow that the comparison seldom ends before its last pair.
_MARGIN = 1e-6


def submit_calibration(
    client: Client, work: Work, selectors: Sequence[str], pairs: int
) -> SubmissionView:
    """One job for each selected device that is online, all of them by default, running the work's first test."""
    devices = client.devices()
    chosen = [
        device
        for device in devices
        if device.status in ("idle", "busy")
        and (not selectors or any(selects(one, device.info) for one in selectors))
    ]
    if not chosen:
        candidates = [Candidate(device.info, device.status) for device in devices]
        raise UserError(f"No device that is online is selected. {describe_devices(candidates)}")
    cell, identifier = work.plans[0].cells[0], new_identifier()
    cell = cell.model_copy(update={"test": cell.test.model_copy(update={"budget": {}})})
    options = CompareOptions(
        margin=_MARGIN, max_pairs=pairs, seed=coin_seed(), measure_identical=True
    )
    twice = Work([Plan(control=[cell], cells=[cell], compare=options)], work.paths)
    for device in chosen:
        client.submit(twice, devices=[device.hash], user_identifier=identifier, queue=device.queue)
    return client.submission(identifier)
