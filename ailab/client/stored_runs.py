"""Fetches the two sides of `ailab compare --stored`."""

from collections.abc import Sequence

from ailab.client.remote import Client
from benchmark.core.device import DeviceInfo
from benchmark.core.errors import UserError
from benchmark.core.jobs.selection import selects
from benchmark.core.protocol.client_messages import JobView
from benchmark.core.results.result import Result
from benchmark.core.status import Status


class StoredRuns:
    """The server's submissions, as far as they ran on the selected devices, or else on any."""

    def __init__(self, selectors: Sequence[str]) -> None:
        self._client = Client()
        self._selectors = selectors
        self._devices: dict[tuple[str, str], DeviceInfo] = {}
        if selectors:
            for device in self._client.devices():
                self._devices[device.kind, device.hash] = device.info

    def results(self, identifier: str) -> list[Result]:
        """In the order measured, since a verdict takes a side's last result for its newest."""
        stored = self._client.results(user_identifier=identifier, scope="net", sort="time")
        results = [result for result in stored if self._is_selected(result)]
        if results:
            return results
        where = f'under the identifier "{identifier}"'
        if self._selectors:
            where += f" on {', '.join(self._selectors)}"
        raise UserError(f"No results are stored {where}. `ailab jobs` lists the runs.")

    def require_done(self, treatment: str) -> None:
        """What a failed job has left is no reason to pass.

        A later job of its model and device replaces it.
        """
        newest = {}
        for job in sorted(self._client.jobs(user_identifier=treatment), key=lambda job: job.id):
            if self._is_selected(job) and not job.hidden:
                newest[job.name, job.device] = job
        for job in newest.values():
            if job.status != Status.DONE:
                raise UserError(
                    f"The treatment's results are not whole: job {job.id}, {job.name} on "
                    f"{job.device}, is {job.status}. Run it again, or leave it out with --devices."
                )

    def _is_selected(self, item: Result | JobView) -> bool:
        if not self._selectors:
            return True
        kind = item.device
        device = self._devices.get((kind, item.device_hash))
        if not device:
            # An imported result's device is known by no more than its names.
            device = DeviceInfo.model_construct(kind=kind, hash=item.device_hash, platform="")
        return any(selects(selector, device) for selector in self._selectors)
