"""Downloads that outlast a restart of the server."""

import itertools
from collections.abc import Iterator

from benchmark.core.errors import LabError
from lab_agent.deadline import Deadline
from lab_agent.launch.file_cache import Source
from lab_agent.service.server_api import Connection, Refused, Unreachable

_TRIES = 60


def patient_downloads(connection: Connection) -> Source:
    def download(sha256: str, deadline: Deadline) -> Iterator[bytes]:
        given = 0
        for tries in itertools.count(1):
            try:
                # A new try starts from the first byte, and passes over what was given before.
                received = 0
                for chunk in connection.download(sha256):
                    received += len(chunk)
                    new_bytes = received - given
                    if new_bytes > 0:
                        yield chunk[-new_bytes:]
                        given = received
                return
            except Refused as refusal:
                raise LabError(f"A file of the job cannot be downloaded: {refusal}") from None
            except Unreachable:
                if tries == _TRIES:
                    raise
                deadline.sleep(0.5)

    return download
