"""Plans the comparison of one build with itself on each device."""

from collections.abc import Sequence

from ailab.client.remote import Client
from ailab.planning.plans import Work
from benchmark.core.errors import UserError
from benchmark.core.jobs.identifiers import coin_seed, new_identifier
from benchmark.core.jobs.plan import CompareOptions, Plan
from benchmark.core.jobs.selection import Candidate, describe_devices, selects
from benchmark.core.protocol.client_messages import DeviceView, SubmissionView

# So narrow that the comparison seldom ends before its last pair.
_MARGIN = 1e-6


def submit_calibration(
    client: Client, work: Work, selectors: Sequence[str], pairs: int
) -> SubmissionView:
    """One job for each selected device that is online, running the work's first test.

    With no selectors, every device is selected.
    """
    devices = client.devices()
    chosen = [device for device in devices if _is_chosen(device, selectors)]
    if not chosen:
        candidates = [Candidate(device.info, device.status) for device in devices]
        raise UserError(f"No device that is online is selected. {describe_devices(candidates)}")
    cell = work.plans[0].cells[0]
    test = cell.test.model_copy(update={"budget": {}})
    cell = cell.model_copy(update={"test": test})
    options = CompareOptions(
        margin=_MARGIN, max_pairs=pairs, seed=coin_seed(), measure_identical=True
    )
    twice = Work([Plan(control=[cell], cells=[cell], compare=options)], work.paths)
    identifier = new_identifier()
    for device in chosen:
        client.submit(twice, devices=[device.hash], user_identifier=identifier, queue=device.queue)
    return client.submission(identifier)


def _is_chosen(device: DeviceView, selectors: Sequence[str]) -> bool:
    if device.status not in ("idle", "busy"):
        return False
    return not selectors or any(selects(selector, device.info) for selector in selectors)
