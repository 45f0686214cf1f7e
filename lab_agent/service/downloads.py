"""Downloads that outlast a restart of the server."""

from collections.abc import Iterator

from benchmark.core.errors import LabError
from lab_agent.deadline import Deadline
from lab_agent.launch.file_cache import Source
from lab_agent.service.retries import Backoff
from lab_agent.service.server_api import Connection, Refused, Unreachable

# Seconds with no new byte, after which the job fails and may go to another agent.
_PATIENCE = 30


def patient_downloads(connection: Connection) -> Source:
    def download(sha256: str, deadline: Deadline) -> Iterator[bytes]:
        given = 0
        backoff = Backoff(_PATIENCE)
        while True:
            try:
                # A new try starts from the first byte, and passes over what was given before.
                received = 0
                for chunk in connection.download(sha256):
                    received += len(chunk)
                    new_bytes = received - given
                    if new_bytes > 0:
                        yield chunk[-new_bytes:]
                        given = received
                        backoff.succeeded()
                return
            except Refused as refusal:
                raise LabError(f"A file of the job cannot be downloaded: {refusal}") from None
            except Unreachable as error:
                deadline.sleep(backoff.failed(error))

    return download
